// How the monitor's work shares its one thread.

import { setImmediate as nextTurn } from "node:timers/promises";

/** How many milliseconds long work may hold the thread. */
const TURN = 10;

/** Work that nobody waits for starts again only after this many times its own length, so it cannot crowd out requests. */
const REST = 20;

let turnBegan = 0;

/** Await this between the steps of long work. Now and then it lets other requests in. */
export async function pace(): Promise<void> {
  if (performance.now() - turnBegan < TURN) return;
  await nextTurn();
  turnBegan = performance.now();
}

/** Runs jobs one at a time, in the order that they came. */
export class Lock {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(job: () => T | Promise<T>): Promise<T> {
    const result = this.last.then(job);
    this.last = result.catch(() => {});
    return result;
  }
}

/** Work that nobody waits for, with a rest after each run. */
export class Chore {
  private restsUntil = 0;

  /** `inTurn` runs the work once it may. The wait for that earns no rest. */
  constructor(
    private readonly work: () => Promise<void>,
    private readonly onError: (error: unknown) => void,
    private readonly inTurn = (job: () => Promise<void>): Promise<void> => job(),
  ) {}

  /** Starts it, unless it is running or resting. */
  async offerTurn(): Promise<void> {
    let began = performance.now();
    if (began < this.restsUntil) return;
    this.restsUntil = Infinity;
    await this.inTurn(() => {
      began = performance.now();
      return this.work();
    }).catch(this.onError);
    this.restsUntil = began + REST * (performance.now() - began);
  }
}
