// The library as services use it. Each case is timed against the floor in the same rounds.

import {
  BinaryAccumulator,
  decayedMetrics,
  joinLabels,
  MulticlassAccumulator,
  mergedMetrics,
  runningMetrics,
  SlicedAccumulator,
  windowedMetrics,
} from "metricfold";
import { from, Subject } from "rxjs";
import { columns, events, HARD_SHAPES, normal, SHAPES, seeded } from "../test/support/simulate.js";
import { floor } from "./floor.js";
import { compare, row, time } from "./measure.js";

const N = 1_000_000;
const batch = columns(N);
const make = () => new BinaryAccumulator();
const figures = ["accuracy", "precision", "recall", "f1", "auc"];
const through = (all, operator) => () => from(all).pipe(operator).subscribe();

/** Prints the time for each of `count` items, and returns it in floors. */
function measure(name, count, most, run, rounds = 5) {
  const cost = compare({ floor: () => floor(batch), run }, rounds);
  const floors = cost.run / count / (cost.floor / N);
  row(name, time(cost.run / count), floors, { unit: "x floor", most });
  return floors;
}

function shapes() {
  for (const [name, shape] of Object.entries({ ...SHAPES, ...HARD_SHAPES })) {
    const own = columns(N, shape);
    measure(`addBatch, ${name}`, N, name in SHAPES ? 1.5 : 3, () => make().addBatch(own).report());
  }
}

function everyEvent() {
  const some = events(300_000);
  measure(
    "runningMetrics at every event, five figures",
    some.length,
    40,
    through(some, runningMetrics(make, { figures })),
  );
  const clipped = events(some.length, HARD_SHAPES.clipped);
  measure("  on clipped scores", some.length, 40, through(clipped, runningMetrics(make, { figures })));
  const [short, , long] = [1000, 10_000, 100_000].map((count) =>
    measure(
      `  over the last ${count.toLocaleString("en")} events`,
      some.length,
      count === 10_000 ? 60 : undefined,
      through(some, windowedMetrics(make, { count, step: 1, figures })),
    ),
  );
  row("  the longest window against the shortest", "", long / short, { most: 2 });
}

function decay() {
  const timed = events(N).map(({ label, score }, i) => ({ label, score, time: i }));
  const operator = decayedMetrics(make, { halfLife: 100_000, every: 10_000 });
  measure("decayedMetrics, a report every 10,000", N, 6, through(timed, operator));
}

function slices() {
  const random = seeded(1);
  const names = Array.from({ length: 200 }, (_, k) => `shop ${k}`);
  const shop = Array.from(batch.label, () => names[Math.floor(random() * names.length)]);
  const all = events(N).map(({ label, score }, i) => ({ label, score, shop: shop[i] }));
  const sliced = () => new SlicedAccumulator(make, { by: "shop" });
  measure("200 slices and the report, by add", N, 12, () =>
    all.reduce((sum, event) => sum.add(event), sliced()).report(),
  );
  measure("  by addBatch", N, 12, () =>
    sliced()
      .addBatch({ ...batch, shop })
      .report(),
  );
}

function join() {
  const [pairs, lag] = [300_000, 1000];
  const predictions = events(pairs).map(({ score }, i) => ({ id: `event-${i}`, score }));
  const labels = predictions.map(({ id }, i) => ({ id, label: batch.label[i] }));
  measure("joinLabels, a pair whose label is 1,000 events late", pairs, 60, () => {
    const [predicted, labelled] = [new Subject(), new Subject()];
    const joined = predicted.pipe(joinLabels(labelled, { ttl: 3_600_000 })).subscribe();
    for (let i = 0; i < pairs + lag; i++) {
      if (i < pairs) predicted.next(predictions[i]);
      if (i >= lag) labelled.next(labels[i - lag]);
    }
    joined.unsubscribe();
  });
  measure("  a bare Map that pairs them, and remembers each id", pairs, undefined, () => {
    const [known, joined] = [new Map(), { last: undefined }];
    for (let i = 0; i < pairs + lag; i++) {
      if (i < pairs && !known.has(predictions[i].id)) known.set(predictions[i].id, predictions[i]);
      if (i < lag) continue;
      const { id, label } = labels[i - lag];
      joined.last = { label, ...known.get(id) };
      known.set(id, null);
    }
    return joined;
  });
  measure("  all labels after all predictions", pairs, undefined, () =>
    from(predictions)
      .pipe(joinLabels(from(labels), { ttl: 3_600_000 }))
      .subscribe(),
  );
}

function classes() {
  const [rows, random] = [200_000, seeded(1)];
  const names = Array.from({ length: 10 }, (_, k) => `class ${k}`);
  const scores = names.map(() => new Float64Array(rows));
  const label = Array.from({ length: rows }, (_, i) => {
    const actual = Math.floor(random() * names.length);
    const odds = names.map((_, k) => Math.exp(normal(random) + 2 * +(k === actual)));
    const total = odds.reduce((a, b) => a + b);
    for (const [k, each] of odds.entries()) scores[k][i] = each / total;
    return names[actual];
  });
  measure("multiclass addBatch, for each of 10 scores a row", rows * names.length, 3, () =>
    new MulticlassAccumulator({ classes: names }).addBatch({ label, scores }).report(),
  );
}

function shards() {
  const updates = Array.from({ length: 200 }, (_, k) => ({
    shard: `shard ${k}`,
    snapshot: make()
      .addBatch(columns(5000, SHAPES.spread, k))
      .toJSON(),
  }));
  for (const [name, rounds] of [
    ["once", [0]],
    ["twice", [0, 1]],
  ]) {
    const run = (count) =>
      through(
        rounds.flatMap((sequence) => updates.slice(0, count).map((update) => ({ ...update, sequence }))),
        mergedMetrics(),
      );
    const cost = compare({ few: run(20), many: run(200) }, 3);
    row(`mergedMetrics, 200 shards against 20, each sent ${name}`, time(cost.many), cost.many / cost.few, { most: 10 });
  }
}

const ALL = { shapes, everyEvent, decay, slices, join, classes, shards };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ALL)) ALL[name]();
