import { setFlagsFromString } from "node:v8";

/**
 * Keeps V8 from making rows in the old heap, on every thread. It decides to when one collection finds most of them alive,
 * as can happen at the start of any shard, and reading is then a third slower to the end. Only the command may set this.
 */
export function keepRowsYoung(): void {
  setFlagsFromString("--no-allocation-site-pretenuring");
}
