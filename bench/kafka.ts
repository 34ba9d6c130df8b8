// One event in each record of a topic with four partitions. The bare client and a monitor read all of it, in turns.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Consumer } from "@platformatic/kafka";
import { startKafka } from "../test/support/kafka.js";
import { modelAt } from "../test/support/monitor.js";
import { serve, stopAll } from "../test/support/processes.js";
import { events } from "../test/support/simulate.js";
import { folder } from "./big-file.js";
import { compareTimes, row } from "./measure.js";

const [COUNT, BATCH, topic] = [2e6, 1000, "events"];

/** The seconds for all the records, from the rate after the first ones. That leaves out starting and connecting. */
const secondsFor = (first, count) => ((performance.now() - first) / 1000 / count) * COUNT;

const kafka = await startKafka(folder);
try {
  await kafka.admin.createTopics({ topics: [topic], partitions: 4, replicas: 1 });
  const producer = kafka.producer();
  const values = events(100 * BATCH).map((event) => JSON.stringify(event));
  for (let k = 0; k < COUNT / BATCH; k++) {
    const some = values.slice((k % 100) * BATCH, ((k % 100) + 1) * BATCH);
    await producer.send({ messages: some.map((value) => ({ topic, value, partition: k % 4 })) });
  }

  const bare = async () => {
    const deserializers = { value: (bytes) => JSON.parse(bytes.toString()) };
    const consumer = new Consumer({ ...kafka.options, groupId: `bare-${Math.random()}`, deserializers });
    const stream = await consumer.consume({ topics: [topic], mode: "earliest", autocommit: false });
    let [first, count] = [0, 0];
    await new Promise((resolve) =>
      stream.on("data", () => {
        first ||= performance.now();
        if (++count === COUNT) resolve();
      }),
    );
    const seconds = secondsFor(first, COUNT);
    await consumer.close(true);
    return seconds;
  };
  const config = join(folder, "kafka.json");
  const sources = [{ kafka: { brokers: kafka.options.bootstrapBrokers }, topic, model: "m", kind: "events" }];
  writeFileSync(config, JSON.stringify({ models: { m: {} }, sources }));
  const ours = async () => {
    const monitor = await serve(["--config", config]);
    const count = async () => (await sleep(100).then(() => modelAt(monitor).get())).count;
    let before = 0;
    while (before === 0) before = await count();
    const first = performance.now();
    while ((await count()) < COUNT);
    const seconds = secondsFor(first, COUNT - before);
    await monitor.stop("SIGTERM");
    return seconds;
  };
  const cost = await compareTimes({ bare, ours }, 5);
  row("the bare client, records parsed a second", Math.round(COUNT / cost.bare).toLocaleString("en"));
  row("the monitor", Math.round(COUNT / cost.ours).toLocaleString("en"), cost.bare / cost.ours, { least: 0.5 });
} finally {
  await kafka.stop();
  await stopAll();
}
