import { setImmediate } from "node:timers/promises";

/** How many milliseconds long work may hold the thread. */
const TIME_SLICE = 10;

let lastYield = 0;

/** Await this between the steps of long work. Now and then it lets other requests in. */
export async function yieldIfBusy(): Promise<void> {
  if (performance.now() - lastYield < TIME_SLICE) return;
  await setImmediate();
  lastYield = performance.now();
}
