import { gzipSync } from "node:zlib";
import { BinaryAccumulator, MulticlassAccumulator, restore, ShardMerger } from "metricfold";
import { columns, SHAPES, seeded } from "../test/support/simulate.js";
import { compare, compareSlow, liveMegabytes, row, time } from "./measure.js";

const random = seeded(1);
const label = Array.from({ length: 100_000 }, () => Math.floor(random() * 10));
const classes = Array.from({ length: 10 }, (_, k) => k);
const SAMPLES = {
  "binary, no scores": new BinaryAccumulator().addBatch({ label: [0, 1], prediction: [1, 1] }),
  "binary, a million scores": new BinaryAccumulator().addBatch(columns(1_000_000)),
  "10 classes with scores": new MulticlassAccumulator({ classes }).addBatch({
    label,
    scores: classes.map(() => label.map(random)),
  }),
};
for (const [name, accumulator] of Object.entries(SAMPLES)) {
  const text = JSON.stringify(accumulator);
  const sum = accumulator.clone();
  const { take } = compare({ take: () => sum.merge(restore(JSON.parse(text))) }, 5);
  row(`snapshot of ${name}`, `gzipped ${(gzipSync(text).length / 1000).toFixed(1)} kB`, text.length / 1000, {
    unit: "kB",
  });
  row("  parse, check and merge it", time(take));
}

const snapshots = Array.from({ length: 8 }, (_, seed) =>
  new BinaryAccumulator().addBatch(columns(100_000, SHAPES.spread, seed)).toJSON(),
);
function mergeAll(count) {
  const merger = new ShardMerger();
  for (let i = 0; i < count; i++)
    merger.put({ shard: `part-${i}`, final: true, snapshot: snapshots[i % snapshots.length] });
  return merger;
}
const cost = await compareSlow({ few: () => mergeAll(1000).result(), many: () => mergeAll(10_000).result() });
row("merging 10,000 snapshots, against 1,000", time(cost.many), cost.many / cost.few);
const before = liveMegabytes();
const merger = mergeAll(10_000);
row("  memory kept for each", "", ((liveMegabytes() - before) * 1e6) / merger.result().shards.length, { unit: "B" });
