import { expect, test } from "vitest";
import { formatPath, parsePath } from "../../src/base/path.js";
import { BinaryAccumulator, MulticlassAccumulator } from "../../src/index.js";
import { criticalValue, exactUpper } from "../../src/metrics/binomial.js";
import { expectClose, fill } from "../support/check.js";
import { normal, seeded, sigmoid } from "../support/simulate.js";

const at = (report, path) => {
  const figure = path.split(".").reduce((node, key) => node[key], report);
  return figure.value ?? figure;
};

/** How often each interval holds the figure of two million events. */
function coverage(make, draw, size) {
  const sample = (count) => {
    const accumulator = make();
    for (let i = 0; i < count; i++) accumulator.add(draw());
    return accumulator.report({ confidence: 0.95 });
  };
  const truth = sample(2_000_000);
  const trials = Array.from({ length: 2000 }, () => sample(size).intervals);
  const holds = (path) =>
    trials.filter(({ [path]: { lower, upper } }) => lower <= at(truth, path) && at(truth, path) <= upper);
  return Object.keys(truth.intervals)
    .filter((path) => !Number.isNaN(at(truth, path)))
    .map((path) => [path, holds(path).length / trials.length]);
}

const outside = (rates) => rates.filter(([, rate]) => rate < 0.93 || rate > 0.97);

test.each([
  ["no weights", () => 1],
  ["random weights", (random) => 0.2 + 3 * random()],
  ["negatives that weigh ten", (_random, label) => (label ? 1 : 10)],
])("with %s, a binary report's 0.95 intervals cover 0.93 to 0.97 of the time", (_name, weigh) => {
  const random = seeded(11);
  const draw = () => {
    const label = +(random() < 0.3);
    return { label, score: sigmoid(normal(random) + 1.5 * label - 0.8), weight: weigh(random, label) };
  };
  const rates = coverage(() => new BinaryAccumulator(), draw, 400);
  expect(rates).toHaveLength(10);
  expect(outside(rates)).toEqual([]);
});

test("so do those of a multiclass report, but for averaged AUC, which errs on the wide side", () => {
  const random = seeded(12);
  const draw = () => {
    const label = Math.floor(3 * random() ** 1.5);
    return { label, scores: [0, 1, 2].map((k) => normal(random) + 1.3 * +(k === label)) };
  };
  const rates = coverage(() => new MulticlassAccumulator({ classes: [0, 1, 2], topK: 2 }), draw, 400);
  const averaged = ([path]) => /^(macro|micro|weighted)\.auc/.test(path);
  expect(rates).toHaveLength(30);
  expect(outside(rates.filter((rate) => !averaged(rate)))).toEqual([]);
  expect(rates.filter(averaged).filter(([, rate]) => rate < 0.95)).toEqual([]);
});

test("Wilson's interval has its textbook value, and a perfect small sample still has width", () => {
  const hits = (count, of) => Array.from({ length: of }, (_, i) => ({ label: 1, prediction: +(i < count) }));
  const { intervals } = fill(new BinaryAccumulator(), hits(81, 263)).report({ confidence: 0.95 });
  expectClose(intervals, { recall: { lower: 0.2553, upper: 0.3662 }, auc: { lower: NaN, upper: NaN } }, 1e-4);
  const separable = new BinaryAccumulator().addBatch({ label: [0, 0, 1, 1], score: [1, 2, 3, 4] });
  expect(separable.report({ confidence: 0.95 }).intervals.auc.lower).toBeLessThan(0.5);
});

test.each([
  [0, 10],
  [3, 7],
  [32, 50],
  [999, 1000],
  [5, 100_000],
  [9000, 20_000],
])("the exact bound for %d of %d leaves 1%% in the binomial tail", (hits, size) => {
  const rate = exactUpper(hits / size, size, 0.01);
  let tail = 0;
  for (
    let k = 0, log = size * Math.log1p(-rate);
    k <= hits;
    log += Math.log((((size - k) / (k + 1)) * rate) / (1 - rate)), k++
  )
    tail += Math.exp(log);
  expectClose(tail, 0.01, 1e-8);
});

test("normal critical values are right", () => {
  expectClose([0.025, 0.005, 1e-9].map(criticalValue), [1.959963984540054, 2.5758293035489, 5.9978070150077], 1e-10);
});

test("calibration groups scores in tenths that close on the right", () => {
  const accumulator = new BinaryAccumulator().addBatch({
    label: [0, 1, 1, 1],
    score: [0, 0.1, 0.75, 1],
    weight: [3, 1, 2, 2],
  });
  const point = (lower, weight, meanScore, observedRate) => ({ lower, weight, meanScore, observedRate });
  expectClose(accumulator.reliabilityCurve(), [point(0, 4, 0.025, 0.25), point(0.7, 2, 0.75, 1), point(0.9, 2, 1, 1)]);
  expectClose(accumulator.report().expectedCalibrationError, (4 * 0.225 + 2 * 0.25) / 8);
  accumulator.add({ label: 1, score: 2 });
  expect([accumulator.reliabilityCurve(), accumulator.report().expectedCalibrationError]).toEqual([[], NaN]);
});

test("multiclass calibration is of the confidence in the prediction", () => {
  const accumulator = new MulticlassAccumulator()
    .add({ label: "a", scores: { a: 0.75, b: 0.25 } })
    .add({ label: "a", prediction: "b", score: 0.75 });
  expectClose(accumulator.reliabilityCurve(), [{ weight: 2, meanScore: 0.75, observedRate: 0.5 }]);
});

test.each(["v1.2", 'a"b]', "", "two words", ">=", "cat"])("a path can name the class %j", (name) => {
  expect(parsePath(formatPath(["perClass", name, "recall"]))).toEqual(["perClass", name, "recall"]);
});
