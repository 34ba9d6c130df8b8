import { spawnSync } from "node:child_process";
import { CLI, startFileWorker, startRedis, stopAll } from "../test/support/processes.js";
import { bigCsv, folder, node } from "./big-file.js";
import { compareSlow, row, time } from "./measure.js";

if (spawnSync("redis-server", ["--version"]).error) {
  console.log("  skipped: redis-server is not installed");
} else {
  try {
    const file = bigCsv(10);
    const { url } = await startRedis(folder);
    await Promise.all([startFileWorker(url, "--jobs", "1"), startFileWorker(url, "--jobs", "1")]);
    const cost = await compareSlow(
      {
        threads: () => node(CLI, "eval", file, "--json", "--jobs", "2"),
        cluster: () => node(CLI, "eval", file, "--json", "--redis", url),
      },
      5,
    );
    row("--jobs 2, 10 million rows", time(cost.threads));
    row("two running workers of one thread each", time(cost.cluster), cost.cluster / cost.threads, { most: 1.25 });
  } finally {
    await stopAll();
  }
}
