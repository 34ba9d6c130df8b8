import { Piscina } from "piscina";
import type { Outcome, Work } from "./work.js";

/** Worker threads that take work. */
export type Pool = Piscina<{ work: Work; module?: string }, Outcome>;

/** A pool of this many threads, of which `atOnce` start before there is work. Ending one as it starts can abort Node. */
export function startPool(threads: number, atOnce: number): Pool {
  return new Piscina({
    filename: new URL("./thread.js", import.meta.url).href,
    minThreads: atOnce,
    idleTimeout: Infinity,
    maxThreads: threads,
    // Rows die young. A small nursery collects them as fast, and each thread has its own.
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
}
