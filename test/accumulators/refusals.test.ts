import { expect, test } from "vitest";
import {
  BinaryAccumulator as Binary,
  IncompatibleMergeError,
  InvalidEventError,
  InvalidOptionError,
  MulticlassAccumulator as Multiclass,
  MultilabelAccumulator as Multilabel,
  restore,
  SlicedAccumulator as Sliced,
} from "../../src/index.js";
import { expectClose, throughJson } from "../support/check.js";

const scored = () => new Multiclass().add({ label: "a", scores: { a: 0.6, b: 0.4 } });

test.each([
  [new Binary(), { label: 1, score: NaN }, "score NaN is not a finite number"],
  [new Binary(), { label: 1, prediction: 1, score: -Infinity }, "score -Infinity"],
  [new Binary(), { label: 1, score: "0.3" }, 'score "0.3"'],
  [new Binary(), { label: 1, score: 1, weight: -2 }, "weight -2"],
  [new Binary(), { score: 1 }, "label is missing"],
  [new Binary(), { label: 0.5, score: 1 }, "label 0.5 is not 0 or 1. Name the positive class with the positive option"],
  [new Binary(), { label: 2 ** 32 + 1, score: 1 }, "label 4294967297 is not 0 or 1"],
  [new Binary(), { label: 1 }, "prediction is missing, and so is score"],
  [new Binary(), null, "event null is not an object"],
  [new Binary({ positive: "spam" }), { label: "spam", prediction: 1 }, "prediction 1 is not spelled like"],
  [new Binary({ positive: 1 }), { label: 1, prediction: true }, "prediction true is not spelled like"],
  [new Binary({ positive: "spam", negative: "ham" }), { label: "egg", score: 1 }, 'label "egg" is neither'],
  [new Multiclass({ classes: ["a"] }), { label: "a", prediction: "z" }, 'prediction "z" is not one of the classes'],
  [
    new Multiclass({ maxClasses: 1 }),
    { label: "a", prediction: "z" },
    'prediction "z" is one class more than maxClasses',
  ],
  [new Multiclass(), { label: "a", scores: [1, 0] }, "needs the classes option"],
  [new Multiclass({ classes: [1, 2] }), { label: 1, scores: [1] }, "one score for each of 2 classes"],
  [new Multiclass(), { label: "z", scores: { a: 1 } }, 'label "z" is not one of the classes that the scores cover'],
  [scored(), { label: "a", scores: { a: 1 } }, 'scores["b"] is missing'],
  [scored(), { label: "a", scores: { a: 1, b: 0, c: 0 } }, 'scores key "c"'],
  [new Multilabel(), { label: "a", prediction: [] }, 'label "a" is not an array'],
  [new Multilabel(), { label: [0, 1, 1], prediction: [] }, "looks like a vector"],
  [new Sliced(() => new Binary(), { by: "user" }), { label: 1, score: 1, user: {} }, "user {} cannot name a slice"],
])("a bad event is refused by field and value, and changes nothing: %#", (accumulator, event, message) => {
  const before = JSON.stringify(accumulator);
  expect(() => accumulator.add(event)).toThrow(InvalidEventError);
  expect(() => accumulator.add(event)).toThrow(message);
  expect(JSON.stringify(accumulator)).toBe(before);
});

test("columns of unequal length are refused", () => {
  expect(() => new Binary().addBatch({ label: [1, 0], score: new Float32Array(3) })).toThrow(
    "score has 3 rows, but label has 2",
  );
  expect(() => new Multiclass().addBatch({ label: ["a"], scores: { a: [] } })).toThrow("scores.a has 0 rows");
});

test.each([
  [{ label: Uint8Array.of(1, 0, 2), score: Float64Array.of(1, 0, 1) }, "row 2: label 2"],
  [{ label: Uint8Array.of(1, 0, 1), score: Float64Array.of(1, NaN, 1) }, "row 1: score NaN"],
  [{ label: Int32Array.of(1, 0), score: Float32Array.of(1, Infinity) }, "row 1: score Infinity"],
  [{ label: Uint8Array.of(1), score: Float64Array.of(1), weight: Float64Array.of(-1) }, "row 0: weight -1"],
])("a batch of typed arrays is all or nothing: %#", (batch, message) => {
  const accumulator = new Binary();
  expect(() => accumulator.addBatch(batch)).toThrow(message);
  expect(accumulator.toJSON()).toEqual(new Binary().toJSON());
});

test("every kind of column gives the same result", () => {
  const label = [1, -1, 0, 1];
  const score = [0.75, 0.5, 0.25, 0.125];
  const expected = new Binary().addBatch({ label, score }).toJSON();
  for (const labels of [
    Int8Array.from(label),
    Float64Array.from(label),
    BigInt64Array.from(label, BigInt),
    label.map(String),
    label.map((n) => n === 1),
    Uint8Array.of(1, 0, 0, 1),
  ]) {
    for (const scores of [Float32Array.from(score), Float64Array.from(score)]) {
      expect(new Binary().addBatch({ label: labels, score: scores }).toJSON()).toEqual(expected);
    }
  }
  expect(
    new Binary({ positive: 0 }).addBatch({ label: Uint8Array.of(0, 0, 1), score: Float64Array.of(1, 1, 1) }).report()
      .confusion.tp,
  ).toBe(2);
});

test.each([
  [() => new Binary({ maxBins: 3 }), "maxBins 3"],
  [() => new Binary({ threshold: NaN }), "threshold NaN"],
  [() => new Binary({ treshold: 0.7 }), 'option "treshold"'],
  [() => new Binary({ negative: "ham" }), 'negative "ham"'],
  [() => new Binary().report({ confidence: 95 }), "confidence 95"],
  [() => new Binary().scale(-1), "factor -1"],
  [() => new Binary().bestThreshold({ minPrecision: 90 }), "minPrecision 90"],
  [() => new Multiclass({ classes: [1, "1"] }), "classes [1,"],
  [() => new Multiclass({ topK: 0 }), "topK 0"],
  [() => new Multilabel({ zeroDivision: 2 }), "zeroDivision 2"],
  [() => new Sliced(new Binary(), { by: "a" }), "make must be a function"],
  [() => new Sliced(() => new Binary(), { by: [] }), "by []"],
])("an option that makes no sense is refused: %#", (act, message) => {
  expect(act).toThrow(InvalidOptionError);
  expect(act).toThrow(message);
});

test.each([
  [new Binary(), new Binary({ threshold: 0.7 }), "threshold is 0.5 in one and 0.7 in the other"],
  [new Binary(), new Multiclass(), 'kind is "binary"'],
  [new Multiclass({ classes: [1, 2] }), new Multiclass({ classes: [2, 1] }), "classes is"],
  [
    new Multiclass({ maxClasses: 2 }).add({ label: 1, prediction: 1 }),
    new Multiclass({ maxClasses: 2 }).add({ label: 2, prediction: 3 }),
    'class "3" would pass maxClasses',
  ],
  [scored(), new Multiclass().add({ label: "c", prediction: "a" }), 'do not cover "c"'],
  [new Sliced(() => new Binary(), { by: "a" }), new Sliced(() => new Binary({ maxBins: 9 }), { by: "a" }), "maxBins"],
])("a merge that makes no sense is refused whole: %#", (mine, other, message) => {
  const before = JSON.stringify(mine);
  expect(() => mine.merge(other)).toThrow(IncompatibleMergeError);
  expect(() => mine.merge(other)).toThrow(message);
  expect(JSON.stringify(mine)).toBe(before);
});

test.each([1e-300, 1e18, 1e160, 1e300])("ratios are the same when every weight is %d", (weight) => {
  const batch = { label: [1, 1, 0, 0, 1], score: [0.9, 0.4, 0.6, 0.1, 0.7] };
  const { count, weight: _, confusion, effectiveSampleSize, auc, ...ratios } = new Binary().addBatch(batch).report();
  const heavy = restore(throughJson(new Binary().addBatch({ ...batch, weight: Array(5).fill(weight) })));
  expectClose(heavy.report(), { ...ratios, auc: { value: auc.value } });
});

test("one rare class keeps its correlation beside a huge one, and a constant prediction has none", () => {
  const perfect = new Multiclass().addBatch({ label: ["a", "b"], prediction: ["a", "b"], weight: [1e20, 1] }).report();
  expect([perfect.mcc, perfect.kappa]).toEqual([1, 1]);
  expect(
    new Multiclass().addBatch({ label: ["a", "b", "c"], prediction: ["b", "b", "b"], weight: [0.1, 0.2, 0.7] }).report()
      .mcc,
  ).toBeNaN();
});

test("zeroDivision decides what an undefined ratio counts as, and an undefined AUC is left out", () => {
  const batch = { label: ["a", "b"], prediction: ["a", "a"] };
  const macro = (zeroDivision) => new Multiclass().addBatch(batch).report({ zeroDivision }).macro.precision;
  expect([macro(undefined), macro(1), macro(NaN)]).toEqual([0.25, 0.75, 0.5]);
  expect(new Multiclass({ zeroDivision: 1 }).addBatch(batch).report().macro.precision).toBe(0.75);
  const scores = { a: [0.8, 0.1], b: [0.1, 0.3], c: [0.1, 0.6] };
  expect(new Multiclass().addBatch({ label: batch.label, scores }).report().macro.auc.value).toBe(1);
});

test("above 1,000 classes the matrix is left out and the worst confusions remain", () => {
  const label = Array.from({ length: 1001 }, (_, i) => i);
  const report = new Multiclass().addBatch({ label, prediction: label }).add({ label: 5, prediction: "7" }).report();
  expect(report).toMatchObject({ confusion: null, topConfusions: [{ actual: "5", predicted: "7", weight: 1 }] });
});

test("class lists that will not merge are told apart where they differ", () => {
  const names = Array.from({ length: 50 }, (_, k) => `class ${k}`);
  const merge = (classes) => () => new Multiclass({ classes: names }).merge(new Multiclass({ classes }));
  expect(merge(names.with(40, "odd"))).toThrow('classes[40] is "class 40" in one and "odd" in the other');
  expect(merge([...names, "more"])).toThrow('classes[50] is not set in one and "more" in the other');
});
