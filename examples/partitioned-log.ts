// Feeds the monitor from a partitioned log, so that each record counts once whichever side crashes. The monitor keeps each
// partition's offset with the counts, and the consumer keeps nothing.
//
// The log is simulated, in arrays. This has not been run against Kafka. There, `read` would seek to the offset and poll,
// with the consumer's own commits turned off.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { startMonitor } from "metricfold/monitor";
import { simulate } from "./simulate.js";

const log = [0, 1, 2].map(() => Array.from({ length: 5000 }, (_, offset) => ({ offset, value: simulate() })));
const read = (partition: number, offset: number) => log[partition].slice(offset, offset + 700);

// It runs in this process only so that the example stands alone.
const { url, close } = await startMonitor({ port: 0, config: { models: { spam: {} } } });

async function ask(route: string, records?: object[]) {
  const response = await fetch(
    `${url}/v1/models/spam${route}`,
    records && { method: "POST", body: JSON.stringify(records) },
  );
  if (!response.ok) throw new Error(`The monitor answered ${response.status}: ${await response.text()}`);
  return response.json();
}

/** Sends one partition from where the monitor has got to. After any failure, call it again. */
async function consume(partition: number, afterBatch: () => void): Promise<void> {
  const source = `outcomes-${partition}`;
  let cursor: number = (await ask("")).sources[source] ?? -1;
  for (let batch = read(partition, cursor + 1); batch.length > 0; batch = read(partition, cursor + 1)) {
    cursor = batch[batch.length - 1].offset;
    const reply = await ask(
      `/events?source=${source}&cursor=${cursor}`,
      batch.map(({ value }) => value),
    );
    if (reply.skipped) throw new Error(`Another consumer has sent ${source} further.`);
    afterBatch();
  }
}

let batches = 0;
function crashNowAndThen(): void {
  if (++batches % 5 === 0) throw new Error("A simulated crash, before the consumer has noted anything.");
}

await Promise.all(
  log.map(async (_, partition) => {
    for (;;) {
      try {
        return await consume(partition, crashNowAndThen);
      } catch (error) {
        console.log(`partition ${partition} starts again. ${(error as Error).message}`);
        await setTimeout(100);
      }
    }
  }),
);

const [{ sources }, { count, auc }] = await Promise.all([ask(""), ask("/report")]);
console.log(sources, `${count} events: AUC ${auc.value.toFixed(4)}`);
assert.equal(count, 15_000);
await close();
