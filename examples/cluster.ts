// Inference on the workers: each shard names some inputs, and a worker scores them. The model is simulated.
// Usage: npx tsx examples/cluster.ts redis://127.0.0.1:6379

import assert from "node:assert/strict";
import { BinaryAccumulator } from "metricfold";
import { evaluateShards, startWorker } from "metricfold/cluster";
import { simulate } from "./simulate.js";

const redis = process.argv[2];
assert(redis, "Give the URL of a Redis server.");

// In earnest, this part runs on each of many machines.
const worker = await startWorker({
  redis,
  name: "example",
  make: () => new BinaryAccumulator(),
  *events({ from, to }: { from: number; to: number }) {
    for (let i = from; i < to; i++) yield simulate();
  },
});

const shards = Array.from({ length: 12 }, (_, i) => ({ from: i * 10_000, to: (i + 1) * 10_000 }));
const { count, auc } = (await evaluateShards<BinaryAccumulator>({ redis, name: "example", shards })).report();
console.log(`${count} events: AUC ${auc.value.toFixed(4)}`);
assert.equal(count, 120_000);
await worker.close();
