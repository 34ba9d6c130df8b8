import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withoutDetail } from "../../src/accumulators/shared/identity.js";
import {
  BinaryAccumulator,
  MulticlassAccumulator,
  MultilabelAccumulator,
  PairedAccumulator,
  restore,
  SlicedAccumulator,
  TrafficAccumulator,
} from "../../src/index.js";
import {
  anyScore,
  anyWeight,
  binaryEvent,
  many,
  multiclassEvent,
  multilabelEvent,
  NAMES,
  sparse,
  wholeWeight,
  withJunk,
  withSlice,
} from "../support/arbitraries.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { seeded, shuffled } from "../support/simulate.js";

/** One model's label and weight, with what it and another said. */
const paired = (event) => (weight) =>
  fc
    .tuple(event(weight), event(weight), fc.nat(50))
    .map(([{ label, weight: own, ...baseline }, { prediction, score, scores }, id]) => ({
      label,
      weight: own,
      id,
      baseline,
      candidate: { prediction, score, scores },
    }));

const KINDS = [
  ["binary", () => new BinaryAccumulator(), binaryEvent],
  ["binary with 4 bins", () => new BinaryAccumulator({ maxBins: 4 }), (weight) => binaryEvent(weight, anyScore)],
  ["binary with 40 bins", () => new BinaryAccumulator({ maxBins: 40 }), binaryEvent],
  ["binary, exact", () => new BinaryAccumulator({ maxBins: Infinity }), (weight) => binaryEvent(weight, anyScore)],
  ["multiclass", () => new MulticlassAccumulator({ maxBins: 8, topK: 2 }), multiclassEvent],
  ["multiclass, declared", () => new MulticlassAccumulator({ classes: NAMES, zeroDivision: NaN }), multiclassEvent],
  ["multilabel", () => new MultilabelAccumulator({ maxBins: 8 }), multilabelEvent],
  [
    "multiclass, sparse",
    () => new MulticlassAccumulator({ maxBins: 8, topK: 2, sparseScores: true }),
    (weight) => sparse(multiclassEvent(weight)),
  ],
  [
    "multilabel, sparse",
    () => new MultilabelAccumulator({ maxBins: 8, sparseScores: true }),
    (weight) => sparse(multilabelEvent(weight)),
  ],
  [
    "multiclass with other",
    () => new MulticlassAccumulator({ classes: NAMES, other: "junk" }),
    (weight) => withJunk(multiclassEvent(weight)),
  ],
  [
    "multilabel with other",
    () => new MultilabelAccumulator({ classes: NAMES, other: "junk" }),
    (weight) => withJunk(multilabelEvent(weight)),
  ],
  [
    "sliced",
    () => new SlicedAccumulator(() => new BinaryAccumulator({ maxBins: 8 }), { by: "region" }),
    (weight) => withSlice(binaryEvent(weight)),
  ],
  ["traffic", () => new TrafficAccumulator(), binaryEvent],
  ["traffic with 4 bins", () => new TrafficAccumulator({ maxBins: 4 }), (weight) => binaryEvent(weight, anyScore)],
  ["traffic of many classes", () => new TrafficAccumulator({ maxBins: 8 }), multiclassEvent],
  ["traffic, multilabel", () => new TrafficAccumulator({ task: "multilabel" }), multilabelEvent],
  [
    "traffic, sliced",
    () => new SlicedAccumulator(() => new TrafficAccumulator({ task: "binary", maxBins: 8 }), { by: "region" }),
    (weight) => withSlice(binaryEvent(weight)),
  ],
  [
    "paired",
    () => new PairedAccumulator(() => new BinaryAccumulator({ maxBins: 8 }), { groups: 5 }),
    paired(binaryEvent),
  ],
  [
    "paired multiclass",
    () => new PairedAccumulator(() => new MulticlassAccumulator({ maxBins: 8 }), { groups: 5 }),
    paired(multiclassEvent),
  ],
  [
    "paired multilabel, clustered",
    () => new PairedAccumulator(() => new MultilabelAccumulator({ maxBins: 8 }), { groups: 5, cluster: "region" }),
    (weight) => withSlice(paired(multilabelEvent)(weight)),
  ],
  [
    "paired, sliced",
    () =>
      new SlicedAccumulator(() => new PairedAccumulator(() => new BinaryAccumulator({ maxBins: 8 }), { groups: 5 }), {
        by: "region",
      }),
    (weight) => withSlice(paired(binaryEvent)(weight)),
  ],
];

/** A histogram's detail depends on the order of events. test/histogram/detail.test.ts has the laws that it does keep. */
function orderless(accumulator) {
  const snapshot = accumulator.toJSON();
  return withoutDetail(snapshot) === snapshot ? accumulator : restore(withoutDetail(snapshot));
}

const FLOAT_SUMS = ["logLoss", "squaredError", "calibration", "checksum"];
const countsAndBins = (accumulator) =>
  JSON.stringify(accumulator, (key, value) => (FLOAT_SUMS.includes(key) ? undefined : value));

function toBatch(events) {
  const column = (read) => events.map(read);
  const batch = Object.fromEntries(
    ["label", "prediction", "score", "weight", "region", "id"].map((field) => [field, column((e) => e[field])]),
  );
  if (events[0]?.baseline) for (const side of ["baseline", "candidate"]) batch[side] = toBatch(column((e) => e[side]));
  const scoresFor = (name) => column(({ scores }) => (Object.hasOwn(scores, name) ? scores[name] : undefined));
  const names = Object.keys(events[0]?.scores ?? {});
  return events[0]?.scores
    ? { ...batch, scores: Object.fromEntries(names.map((name) => [name, scoresFor(name)])) }
    : batch;
}

describe.each(KINDS)("%s", (name, make, event) => {
  const faults = name.startsWith("traffic")
    ? [{ prediction: {} }, { prediction: [{}] }]
    : [{ label: undefined }, { label: {} }];
  const of = (events) => fill(make(), events);
  const lists = (weight) => fc.array(many(event(weight), 60), { minLength: 3, maxLength: 3 });
  const expectSame = (...both) => {
    const [a, b] = both.map(orderless);
    expect(countsAndBins(a)).toBe(countsAndBins(b));
    expectClose(a.report({ confidence: 0.9, beta: 2 }), b.report({ confidence: 0.9, beta: 2 }));
  };

  test("any order, split and grouping gives the same counts and bins", () => {
    fc.assert(
      fc.property(lists(wholeWeight), fc.nat(), ([a, b, c], seed) => {
        const whole = of(shuffled([...a, ...b, ...c], seeded(seed)));
        expectSame(of(a).merge(of(b)).merge(of(c)), whole);
        expectSame(
          make()
            .merge(of(c).merge(of(b).merge(of(a))))
            .merge(make()),
          whole,
        );
        expectSame(fill(restore(throughJson(of(a))), b).merge(restore(throughJson(of(c)))), whole);
      }),
    );
  });

  test("with fractional weights the reports agree to 1e-12", () => {
    fc.assert(
      fc.property(lists(anyWeight), ([a, b, c]) => {
        expectClose(orderless(of(c).merge(of(a).merge(of(b)))).report(), orderless(of([...a, ...b, ...c])).report());
      }),
    );
  });

  test("a trip through JSON changes neither the report nor the snapshot", () => {
    fc.assert(
      fc.property(many(event(anyWeight)), (events) => {
        const original = of(events);
        const copy = restore(throughJson(original));
        expect(copy.report()).toEqual(original.report());
        expect(copy.toJSON()).toEqual(throughJson(original));
      }),
    );
  });

  test("a merge, a clone and a report share no state with their source", () => {
    fc.assert(
      fc.property(lists(wholeWeight), ([a, b, c]) => {
        const source = of(a);
        const report = source.report();
        const before = [JSON.stringify(source), JSON.stringify(report)];
        fill(of(b).merge(source), c);
        fill(make().merge(source), c).scale(2);
        fill(source.clone(), c).scale(2);
        expect(JSON.stringify(source)).toBe(before[0]);
        fill(source, c);
        expect(JSON.stringify(report)).toBe(before[1]);
      }),
    );
  });

  test("reading it along the way, or merging it with itself, gives what the events give", () => {
    fc.assert(
      fc.property(lists(wholeWeight), ([a, b]) => {
        const watched = of(a);
        for (const next of b) watched.add(next).toJSON();
        expectSame(watched, of([...a, ...b]));
        expectSame(watched.merge(watched), of([...a, ...b, ...a, ...b]));
      }),
      { numRuns: 40 },
    );
  });

  test("a batch is its events", () => {
    fc.assert(
      fc.property(many(event(wholeWeight)), (events) => {
        const shapeOf = (e) =>
          `${[e, e.baseline, e.candidate].map((part) => `[${Object.keys(part?.scores ?? {}).sort()}]`)}`;
        const batches = [...new Set(events.map(shapeOf))].map((shape) => events.filter((e) => shapeOf(e) === shape));
        expectSame(
          [[], ...batches].reduce((sum, batch) => sum.addBatch(toBatch(batch)), make()),
          of(events),
        );
      }),
    );
  });

  test("scaling is multiplying every weight", () => {
    fc.assert(
      fc.property(many(event(wholeWeight)), fc.constantFrom(0, 0.25, 8), (events, factor) => {
        expectSame(of(events).scale(factor), of(events.map((e) => ({ ...e, weight: (e.weight ?? 1) * factor }))));
      }),
    );
  });

  test("a bad event, alone or in a batch, changes nothing", () => {
    fc.assert(
      fc.property(many(event(wholeWeight), 5), event(wholeWeight), (events, next) => {
        const accumulator = of(events);
        const before = JSON.stringify(accumulator);
        for (const fault of [{ weight: -1 }, { weight: NaN }, ...faults]) {
          expect(() => accumulator.add({ ...next, ...fault })).toThrow(
            expect.objectContaining({ name: "InvalidEventError" }),
          );
          expect(() => accumulator.addBatch(toBatch([next, { ...next, ...fault }]))).toThrow(/^row 1: /);
        }
        expect(JSON.stringify(accumulator)).toBe(before);
      }),
      { numRuns: 40 },
    );
  });
});
