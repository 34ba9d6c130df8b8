import { availableParallelism } from "node:os";
import type { Command } from "commander";
import { whole } from "./arguments.js";
import { keepRowsYoung } from "./heap.js";
import { fail, tell } from "./terminal.js";

/** `metricfold worker`: reads shards for `eval --redis` until it is stopped. */
export function defineWorker(program: Command): void {
  program
    .command("worker")
    .description("read shards for eval --redis")
    .requiredOption("--redis <url>", "such as redis://localhost:6379")
    .option("--jobs <n>", "shards at a time (default: one for each core)", whole(1, 256))
    .addHelpText("after", "\nExample:\n  metricfold worker --redis redis://localhost:6379")
    .action(async ({ redis, jobs = availableParallelism() }: { redis: string; jobs?: number }) => {
      keepRowsYoung();
      const { startFileWorker } = await import("../cluster/files.js");
      const starting = startFileWorker({ redis, concurrency: jobs, onNotice: tell });
      // A signal may come as soon as the worker has said that it listens.
      for (const signal of ["SIGINT", "SIGTERM"])
        process.once(signal, () => starting.then((worker) => worker.close()).then(() => process.exit(0), fail));
      await starting;
    });
}
