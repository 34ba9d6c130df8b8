import { setTimeout as sleep } from "node:timers/promises";
import { DAY } from "../storage/cells/tiers.js";
import { DamageError } from "../storage/checksum.js";
import { scrub } from "../storage/scrub.js";
import type { Keeper } from "./keeper.js";

/** How long a start waits for the check. What is left is done while the monitor runs. */
const AT_START = 1000;
/** While the monitor runs, the check rests this many times as long as it works. */
const REST = 4;

/** Checks every stored value of every model: at the start, and again each day. */
export class Scrubber {
  private readonly stop = new AbortController();

  constructor(private readonly keepers: () => Keeper[]) {}

  /** Throws the damage that it finds soon. Damage that it finds later halts that model. */
  async start(): Promise<void> {
    const pass = this.pass();
    for (const deadline = performance.now() + AT_START; performance.now() < deadline; )
      if ((await pass.next()).done) break;
    const damage = this.keepers().find(({ halted }) => halted)?.halted;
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
    for (let pass = first; ; pass = this.pass()) {
      for (let began = performance.now(); !(await pass.next()).done; began = performance.now())
        await rest(REST * (performance.now() - began));
      await rest(DAY);
    }
  }

  private async *pass(): AsyncGenerator<void> {
    for (const keeper of this.keepers()) {
      try {
        if (!keeper.halted) yield* scrub(keeper.folder.backend);
      } catch (error) {
        // Anything else means that the store was closed meanwhile, and it is left for the next pass.
        if (error instanceof DamageError) keeper.halt(error);
      }
    }
  }
}
