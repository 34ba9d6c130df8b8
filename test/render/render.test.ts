import fc from "fast-check";
import { expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, MultilabelAccumulator } from "../../src/index.js";
import { boundsText } from "../../src/render/format.js";
import {
  calibrationPlot,
  confusionPlot,
  precisionRecallPlot,
  renderHtml,
  renderText,
  rocPlot,
  scorePlot,
  timePlot,
} from "../../src/render/index.js";
import { distinctNames } from "../../src/render/names.js";
import { timeTicks } from "../../src/render/time-ticks.js";
import { throughJson } from "../support/check.js";
import { samples } from "../support/samples.js";
import { columns, SHAPES } from "../support/simulate.js";

test("a model that always guesses one class is called that, and its precision reads n/a", () => {
  const text = renderText(
    new BinaryAccumulator().addBatch({ label: [1, ...Array(9).fill(0)], prediction: Array(10).fill(0) }).report(),
  );
  expect(text).toContain("no better than always guessing the commonest class");
  expect(text).toMatch(/^precision +n\/a$/m);
  expect(renderText(samples().binary.report())).not.toContain("no better");
});

test("columns line up under wide characters", () => {
  const text = renderText(
    new MulticlassAccumulator().addBatch({ label: ["猫猫", "dogs"], prediction: ["猫猫", "dogs"] }).report(),
  );
  expect(text).toContain(
    "actual \\ predicted  dogs  猫猫\ndogs                   1     0\n猫猫                   0     1\n",
  );
});

test("an error bound is rounded up", () => {
  expect([0, 0.000121, 0.25].map((error) => boundsText({ value: 0.5, lower: 0.5 - error, upper: 0.5 }))).toEqual([
    "",
    "± 0.00013",
    "± 0.25",
  ]);
});

const EDGES = {
  ...samples(),
  empty: new BinaryAccumulator(),
  "empty multiclass": new MulticlassAccumulator(),
  "empty multilabel": new MultilabelAccumulator(),
  "one event": new BinaryAccumulator().add({ label: 1, score: 7 }),
  "scores at the ends of the doubles": new BinaryAccumulator().addBatch({ label: [0, 1], score: [-1.7e308, 1.7e308] }),
  ...Object.fromEntries(
    Object.entries(SHAPES).map(([name, shape]) => [name, new BinaryAccumulator().addBatch(columns(2000, shape))]),
  ),
};

test.each(Object.entries(EDGES))(
  "%s renders with no stray NaN, the same after a trip through JSON",
  (_name, accumulator) => {
    const report = accumulator.report({ confidence: 0.95 });
    expect(renderText(throughJson(report))).toBe(renderText(report));
    expect(
      renderText(report) + renderHtml(accumulator, { confidence: 0.95, windows: [{ start: 0, end: 1000, report }] }),
    ).not.toMatch(/NaN|undefined|Infinity|null/);
  },
);

test("a perfect model's ROC curve goes through the top left corner, and each plot is a standalone SVG", () => {
  const accumulator = new BinaryAccumulator().addBatch({ label: [0, 1], score: [0.2, 0.8] });
  const report = accumulator.report();
  const [, left, bottom, cornerX, top, right, cornerY] = /d="M(\S+) (\S+)h0L(\S+) (\S+)L(\S+) (\S+)"/.exec(
    rocPlot(accumulator.rocCurve()),
  );
  expect([cornerX, cornerY, +top < +bottom, +left < +right]).toEqual([left, top, true, true]);
  const plots = [
    precisionRecallPlot(accumulator.precisionRecallCurve()),
    calibrationPlot(accumulator.reliabilityCurve()),
    scorePlot(accumulator.scoreBins()),
    confusionPlot(report),
    timePlot([{ start: 0, end: 5, report }], ["auc"]),
  ];
  for (const plot of plots) expect(plot).toMatch(/^<svg xmlns=.*<\/svg>$/s);
});

test("scores that rank well on rare positives are not called guessing", () => {
  const label = Array.from({ length: 1000 }, (_, i) => +(i % 20 === 0));
  const score = label.map((value, i) => (i % 97) / 400 + value * 0.08);
  const text = renderText(new BinaryAccumulator().addBatch({ label, score }).report());
  expect(text).toMatch(/At this threshold, accuracy is no higher than the commonest class's share, 0\.950.*AUC 0\.7/);
  expect(text).not.toContain("no better");
});

test("names that differ are never shortened to the same, and a short one is left alone", () => {
  const name = fc.array(fc.constantFrom("electronics/", "a", "b", "猫", "-".repeat(30)), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(name.map((parts) => parts.join(""))), (names) => {
      const short = distinctNames(names, 14);
      expect(new Set(short).size).toBe(new Set(names).size);
      for (const [k, each] of names.entries()) if (each.length <= 14) expect(short[k]).toBe(each);
    }),
  );
  expect(distinctNames(["electronics/phones/android", "electronics/phones/apple"], 14)).toEqual([
    "elec…s/android",
    "elec…nes/apple",
  ]);
});

test("a phone's time axis has at least two ticks on any range, and they name their day", () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 2e12 }), fc.double({ min: 4.8, max: 12, noNaN: true }), (from, power) => {
      const ticks = timeTicks(from, from + 10 ** power, 268);
      expect(ticks.length).toBeGreaterThanOrEqual(2);
      expect(ticks.length).toBeLessThanOrEqual(7);
      expect(ticks.flatMap(([, ...texts]) => texts).join(" ")).toMatch(/(19|20)\d\d/);
    }),
  );
});

test("a standalone matrix has exact counts however many classes it has", () => {
  const label = Array.from({ length: 16 * 1450 }, (_, i) => `c${i % 16}`);
  const plot = confusionPlot(new MulticlassAccumulator().addBatch({ label, prediction: label }).report());
  expect(plot.match(/>1450</g)).toHaveLength(16);
  expect(Number(/<rect width="(\d+)"/.exec(plot)[1])).toBeGreaterThan(4 * 7.5);
});

test("a model stuck at one probability is drawn on an axis from 0 to 1", () => {
  const plot = scorePlot(new BinaryAccumulator().addBatch({ label: [0, 1], score: [0.7, 0.7] }).scoreBins());
  const ticks = [...plot.matchAll(/text-anchor="middle" opacity="[^"]+">([\d.]+)</g)].map(([, tick]) => Number(tick));
  expect(ticks).toEqual([0, 0.2, 0.4, 0.6, 0.8, 1]);
});
