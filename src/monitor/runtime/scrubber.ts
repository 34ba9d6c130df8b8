import { setTimeout as sleep } from "node:timers/promises";
import { DAY } from "../../base/calendar.js";
import type { DurableModel } from "./durable-model.js";

/** How long a start waits for the check. What is left is done while the monitor runs. */
const AT_START = 1000;
/** While the monitor runs, the check rests this many times as long as it works. */
const REST = 4;

type Stored = Readonly<Pick<DurableModel, "halted" | "scrub">>;

async function* passOver(models: readonly Stored[]): AsyncGenerator<void> {
  for (const model of models) yield* model.scrub();
}

/** Checks every stored value of every model: at the start, and again each day. */
export class Scrubber {
  private readonly stop = new AbortController();

  /** `running` gives the models of each later pass. */
  constructor(private readonly running: () => readonly Stored[]) {}

  /** Throws the damage that it finds soon. Damage that it finds later halts that model. */
  async start(models: readonly Stored[]): Promise<void> {
    const pass = passOver(models);
    for (const deadline = performance.now() + AT_START; performance.now() < deadline; )
      if ((await pass.next()).done) break;
    const damage = models.find(({ halted }) => halted)?.halted;
    if (damage) throw damage;
    // Only `close` ends this, by aborting a sleep.
    this.carryOn(pass).catch(() => {});
  }

  close(): void {
    this.stop.abort();
  }

  private async carryOn(first: AsyncGenerator<void>): Promise<void> {
    const rest = (milliseconds: number): Promise<void> =>
      sleep(milliseconds, undefined, { signal: this.stop.signal, ref: false });
    for (let pass = first; ; pass = passOver(this.running())) {
      for (let began = performance.now(); !(await pass.next()).done; began = performance.now())
        await rest(REST * (performance.now() - began));
      await rest(DAY);
    }
  }
}
