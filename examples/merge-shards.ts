// Shards of one evaluation, sent as JSON and merged. The events are simulated.

import assert from "node:assert/strict";
import { BinaryAccumulator, ShardMerger } from "metricfold";
import { simulate } from "./simulate.js";

const names = ["part-0", "part-1", "part-2"];
const whole = new BinaryAccumulator();
const messages = names.map((shard) => {
  const part = new BinaryAccumulator();
  for (let i = 0; i < 50_000; i++) {
    const event = simulate();
    part.add(event);
    whole.add(event);
  }
  return JSON.stringify({ shard, final: true, snapshot: part });
});

// They arrive out of order, and one arrives twice.
const merger = new ShardMerger<BinaryAccumulator>({ expect: names });
for (const index of [2, 0, 2, 1]) {
  const { shards, missing } = merger.put(JSON.parse(messages[index])).result();
  console.log(`have ${shards.join(", ")}; missing ${missing.join(", ") || "none"}`);
}

const { count, auc } = merger.result().accumulator.report();
assert.deepEqual(auc, whole.report().auc);
console.log(`${count} events: AUC between ${auc.lower.toFixed(5)} and ${auc.upper.toFixed(5)}, as in one pass`);
