// One monitor with --state takes the same batches from a Redis stream and over HTTP, in turns.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { modelAt } from "../test/support/monitor.js";
import { serve, startRedis, stopAll } from "../test/support/processes.js";
import { folder } from "./big-file.js";
import { compareTimes, row } from "./measure.js";
import { agent, bodies, million } from "./posting.js";

const redis = await startRedis(folder);
const client = new Redis(redis.url);
try {
  const config = join(folder, "streams.json");
  const sources = [{ redis: redis.url, stream: "events", model: "read", kind: "events" }];
  writeFileSync(config, JSON.stringify({ models: { read: {} }, sources }));
  const monitor = await serve(["--state", join(folder, "state"), "--config", config]);
  const seconds = async (work) => {
    const began = performance.now();
    await work();
    return (performance.now() - began) / 1000;
  };
  const stream = async () => {
    // In one transaction, so that the monitor gets no head start.
    const adding = client.multi().xtrim("events", "MAXLEN", 0);
    for (let i = 0; i < 1000; i++) adding.xadd("events", "*", "data", bodies[i % bodies.length]);
    const [, last] = (await adding.exec()).at(-1);
    return seconds(async () => {
      // A status costs the monitor some work, so it is asked for only once its reader waits for more.
      do await sleep(20);
      while (
        !/flags=b.*cmd=xread/.test(await client.client("LIST")) ||
        (await modelAt(monitor, "read").get()).streams[0].cursor !== last
      );
    });
  };
  const cost = await compareTimes({ http: () => seconds(() => million(monitor.url)), stream }, 7);
  if ((await modelAt(monitor, "read").get()).count !== 7e6) throw new Error("The stream's events did not all count.");
  row("over HTTP, events a second", Math.round(1e6 / cost.http).toLocaleString("en"));
  row("from a Redis stream", Math.round(1e6 / cost.stream).toLocaleString("en"), cost.http / cost.stream, { least: 1 });
} finally {
  client.disconnect();
  agent.destroy();
  await stopAll();
}
