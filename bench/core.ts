import { BinaryAccumulator, MulticlassAccumulator, runningMetrics, windowedMetrics } from "metricfold";
import { from } from "rxjs";
import { columns, events, SHAPES, seeded } from "../test/support/simulate.js";
import { barePass, floor } from "./floor.js";
import { compare, row, time } from "./measure.js";

const N = 1_000_000;
const batch = columns(N);
const objects = events(N);
const make = () => new BinaryAccumulator();

function addEach(accumulator, all) {
  for (let i = 0; i < all.length; i++) accumulator.add(all[i]);
  return accumulator;
}

function againstTheFloor(targets) {
  const cost = compare(
    {
      floor: () => floor(batch),
      addBatch: () => make().addBatch(batch).report(),
      add: () => addEach(make(), objects).report(),
      window: () =>
        from(objects)
          .pipe(windowedMetrics(make, { count: 500_000, step: 50_000 }))
          .subscribe(),
    },
    21,
  );
  row("the floor, an event", time(cost.floor / N));
  row("addBatch", time(cost.addBatch / N), cost.addBatch / cost.floor, { most: targets?.[0] });
  row("add", time(cost.add / N), cost.add / cost.floor, { most: targets?.[1] });
  row("sliding window of 500,000, step 50,000", time(cost.window / N), cost.window / cost.floor, {
    most: targets?.[2],
  });
}
againstTheFloor([1.5, 2.5, 6]);

// A fold can leave anything from half of maxBins up in use.
for (const length of [300_000, N]) {
  const full = make().addBatch(columns(length));
  const bins = Float64Array.from(full.scoreBins().flatMap(({ negative, positive }) => [negative, positive]));
  let next = 0;
  const reading = compare({
    bare: () => barePass(bins),
    report: () => {
      for (let i = 0; i < 5; i++) full.add(objects[next++ % length]);
      return full.report();
    },
  });
  const name = `report() after 5 more events, ${full.scoreBins().length} of 4096 bins`;
  row(name, time(reading.report), reading.report / reading.bare, { most: 3 });
}

const some = objects.slice(0, 20_000);
const unscored = some.map(({ label, score }) => ({ label, prediction: score >= 0.5 }));
const running = compare(
  {
    "runningMetrics, a report for every event": () => from(some).pipe(runningMetrics(make)).subscribe(),
    "  without scores": () => from(unscored).pipe(runningMetrics(make)).subscribe(),
    "  with every: 1000": () =>
      from(some)
        .pipe(runningMetrics(make, { every: 1000 }))
        .subscribe(),
  },
  3,
);
for (const [name, seconds] of Object.entries(running)) row(name, time(seconds / some.length));

const pairs = [1024, 4096, 16_384].map((maxBins) =>
  [1, 2].map((seed) => new BinaryAccumulator({ maxBins }).addBatch(columns(300_000, SHAPES.spread, seed))),
);
const merging = compare(Object.fromEntries(pairs.map(([a, b]) => [a.scoreBins().length, () => a.clone().merge(b)])));
for (const [size, seconds] of Object.entries(merging))
  row(`clone and merge, ${size} bins`, time(seconds), (seconds / size) * 1e9, { unit: "ns a bin" });

/** Right four times in five. A mistake goes to one of the `confusable` next classes. */
function classified(classes, confusable) {
  const random = seeded(classes);
  const names = Array.from({ length: classes }, (_, k) => `class ${k}`);
  return Array.from({ length: N }, () => {
    const k = Math.floor(random() * classes);
    return {
      label: names[k],
      prediction: names[random() < 0.8 ? k : (k + 1 + Math.floor(random() * confusable)) % classes],
    };
  });
}
const streams = { few: classified(3, 2), many: classified(1000, 10), scattered: classified(1000, 999) };
const classes = compare(
  Object.fromEntries(
    Object.entries(streams).map(([name, all]) => [name, () => addEach(new MulticlassAccumulator(), all)]),
  ),
);
row("multiclass add, 3 classes", time(classes.few / N));
row("  1,000 classes, each confused with 10", time(classes.many / N), classes.many / classes.few, { most: 3 });
row("  1,000 classes, each confused with all", time(classes.scattered / N), classes.scattered / classes.few, {
  most: 3,
});

// Once any ArrayBuffer in a process has been transferred, V8 checks each use of every typed array.
const buffer = new ArrayBuffer(8);
structuredClone(buffer, { transfer: [buffer] });
console.log("  After a buffer has been transferred:");
againstTheFloor();
