import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, startFileWorker, startRedis, stopAll } from "../test/support/processes.js";
import { bigCsv, folder, node } from "./big-file.js";
import { compareSlow, row, time } from "./measure.js";

if (spawnSync("redis-server", ["--version"]).error) {
  console.log("  skipped: redis-server is not installed");
} else {
  try {
    const file = bigCsv(10);
    const { url } = await startRedis(folder);
    const workers = await Promise.all([startFileWorker(url, "--jobs", "1"), startFileWorker(url, "--jobs", "1")]);
    const cost = await compareSlow(
      {
        threads: () => node(CLI, "eval", file, "--json", "--jobs", "2"),
        cluster: () => node(CLI, "eval", file, "--json", "--redis", url),
      },
      3,
    );
    row("--jobs 2, 10 million rows", time(cost.threads));
    row("two running workers of one thread each", time(cost.cluster), cost.cluster / cost.threads, { most: 1.25 });

    // The worst moment: its shard is the only work left, and waits for the lock to run out.
    const began = performance.now();
    const running = node(CLI, "eval", file, "--json", "--redis", url);
    await sleep(cost.cluster * 750);
    await workers[0].stop();
    await running;
    row("time lost to a worker killed near the end", "", (performance.now() - began) / 1000 - cost.cluster, {
      unit: "s",
      most: 15,
    });
  } finally {
    await stopAll();
  }
}
