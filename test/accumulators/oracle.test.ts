import fc from "fast-check";
import { expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, MultilabelAccumulator } from "../../src/index.js";
import {
  anyScore,
  anyWeight,
  binaryEvent,
  many,
  multiclassEvent,
  multilabelEvent,
  NAMES,
  probability,
} from "../support/arbitraries.js";
import { expectClose, expectWithin, fill } from "../support/check.js";
import { exactBinary, exactClasses, exactDeLong, exactRanking } from "../support/oracle.js";

const anyEvents = fc.oneof(many(binaryEvent(anyWeight)), many(binaryEvent(anyWeight, anyScore)));
const against = (events, name) =>
  events.map((e) => ({ label: +[e.label].flat().includes(name), score: e.scores?.[name], weight: e.weight }));

test("binary figures equal the oracle's, and are exact while the scores fit the bins", () => {
  fc.assert(
    fc.property(anyEvents, (events) => {
      const report = fill(new BinaryAccumulator(), events).report();
      expectClose(report, exactBinary(events));
      for (const [name, value] of Object.entries(exactRanking(events))) {
        expectClose(report[name], { value });
        expect(report[name].lower).toBe(report[name].upper);
      }
    }),
  );
});

test("the bounds hold the exact AUC and average precision at any size", () => {
  fc.assert(
    fc.property(anyEvents, fc.integer({ min: 4, max: 40 }), (events, maxBins) => {
      const accumulator = fill(new BinaryAccumulator({ maxBins }), events);
      expect(accumulator.scoreBins().length).toBeLessThanOrEqual(maxBins);
      for (const [name, exact] of Object.entries(exactRanking(events))) expectWithin(accumulator.report()[name], exact);
    }),
    { numRuns: 1000 },
  );
});

test("the standard error of AUC is DeLong's", () => {
  fc.assert(
    fc.property(many(fc.record({ label: fc.constantFrom(0, 1), score: probability }), 50), (events) => {
      expectClose(fill(new BinaryAccumulator(), events).report().auc.standardError, exactDeLong(events), 1e-9);
    }),
  );
});

test("curves and thresholds give what counting at that threshold gives", () => {
  fc.assert(
    fc.property(
      many(fc.record({ label: fc.constantFrom(0, 1), score: probability }), 50),
      fc.constantFrom(6, 4096),
      probability,
      (events, maxBins, cut) => {
        const accumulator = fill(new BinaryAccumulator({ maxBins }), events);
        const at = (threshold) => exactBinary(events, threshold);
        for (const { threshold, ...rates } of accumulator.rocCurve()) {
          expectClose(rates, {
            falsePositiveRate: at(threshold).falsePositiveRate,
            truePositiveRate: at(threshold).recall,
          });
        }
        for (const { threshold, ...point } of accumulator.precisionRecallCurve()) expectClose(at(threshold), point);

        const { unplaced, ...placed } = accumulator.confusionAt(cut);
        const shortfalls = Object.entries(at(cut).confusion).map(([cell, count]) => count - placed[cell]);
        expect(Math.min(...shortfalls)).toBeGreaterThanOrEqual(0);
        expect(shortfalls.reduce((a, b) => a + b)).toBe(unplaced);

        if (maxBins < 4096 || new Set(events.map((e) => e.label)).size < 2) return;
        const all = events.map((e) => at(e.score));
        const most = (points, read) => (points.length > 0 ? Math.max(...points.map(read)) : undefined);
        const youden = (point) => point.recall - point.falsePositiveRate;
        expect(unplaced).toBe(0);
        expectClose(
          accumulator.bestThreshold("f1").f1,
          most(all, (p) => p.f1),
        );
        expectClose(youden(accumulator.bestThreshold("youden")), most(all, youden));
        expect(accumulator.bestThreshold({ maxFalsePositiveRate: 0.3 })?.recall).toBe(
          most(
            all.filter((p) => p.falsePositiveRate <= 0.3),
            (p) => p.recall,
          ),
        );
        expectClose(
          accumulator.bestThreshold({ minRecall: 0.6 })?.precision,
          most(
            all.filter((p) => p.recall >= 0.6),
            (p) => p.precision,
          ),
        );
        const costAt = (threshold) =>
          events.reduce(
            (sum, e) => sum + (e.score >= threshold === !!e.label ? 0 : (e.weight ?? 1) * (e.label ? 0.5 : 3)),
            0,
          );
        expectClose(
          costAt(accumulator.bestThreshold({ cost: { fp: 3, fn: 0.5 } }).threshold),
          Math.min(costAt(Infinity), ...events.map((e) => costAt(e.score))),
        );
        expect(accumulator.bestThreshold({ minPrecision: 0.6 })?.recall).toBe(
          most(
            all.filter((p) => p.precision >= 0.6),
            (p) => p.recall,
          ),
        );
      },
    ),
  );
});

/** The oracle's figures, with some classes that are listed even if they are no label and no prediction. */
function withClasses(names, exact) {
  const unseen = names.map((name) => [name, { support: 0 }]);
  return { ...exact, perClass: Object.fromEntries([...unseen, ...Object.entries(exact.perClass)]) };
}

test("multiclass figures equal the oracle's", () => {
  fc.assert(
    fc.property(many(multiclassEvent(anyWeight)), (events) => {
      const report = fill(new MulticlassAccumulator({ maxBins: 8, topK: 2 }), events).report();
      const ranked = (e) => NAMES.toSorted().sort((a, b) => e.scores[b] - e.scores[a]);
      expectClose(
        report,
        withClasses(
          events.some((e) => e.scores) ? NAMES : [],
          exactClasses(events.map((e) => ({ ...e, label: [e.label], prediction: [e.prediction ?? ranked(e)[0]] }))),
        ),
      );
      for (const name of report.classes)
        expectWithin(report.perClass[name].auc, exactRanking(against(events, name)).auc);
      expectWithin(report.micro.auc, exactRanking(NAMES.flatMap((name) => against(events, name))).auc);
      const scored = events.filter((e) => e.scores);
      const truths = scored.map((e) => ({
        label: 1,
        prediction: +ranked(e).slice(0, 2).includes(e.label),
        score: e.scores[e.label],
        weight: e.weight,
      }));
      expectClose(report, { topKAccuracy: exactBinary(truths).recall, logLoss: exactBinary(truths).logLoss });
    }),
  );
});

test("multilabel figures equal the oracle's", () => {
  fc.assert(
    fc.property(many(multilabelEvent(anyWeight)), (events) => {
      const report = fill(new MultilabelAccumulator({ classes: NAMES }), events).report();
      const decided = events.map((e) => ({
        ...e,
        prediction: e.prediction ?? NAMES.filter((name) => e.scores[name] >= 0.5),
      }));
      const cells = NAMES.flatMap((name) =>
        decided.map((e) => ({
          label: +e.label.includes(name),
          prediction: +e.prediction.includes(name),
          score: e.scores?.[name],
          weight: e.weight,
        })),
      );
      const wholes = decided.map((e) => ({
        label: 1,
        prediction: +(`${e.label}` === `${e.prediction}`),
        weight: e.weight,
      }));
      const { accuracy, logLoss } = exactBinary(cells);
      expectClose(report, {
        ...withClasses(NAMES, exactClasses(decided)),
        hammingLoss: 1 - accuracy,
        logLoss,
        subsetAccuracy: exactBinary(wholes).recall,
      });
      for (const name of NAMES) expectWithin(report.perClass[name].auc, exactRanking(against(events, name)).auc);
    }),
  );
});
