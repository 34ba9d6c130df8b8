import { Piscina } from "piscina";
import type { Outcome, Task } from "./work.js";

/** Worker threads that do tasks. */
export type Pool = Piscina<{ task: Task; module?: string }, Outcome>;

/** A pool of this many threads, of which `atOnce` start before there is work. */
export function startPool(threads: number, atOnce = threads): Pool {
  return new Piscina({
    filename: new URL("./thread.js", import.meta.url).href,
    minThreads: atOnce,
    idleTimeout: Infinity,
    maxThreads: threads,
    // Rows die young. A small nursery collects them as fast, and each thread has its own.
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
}
