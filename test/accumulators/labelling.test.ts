// `report({ traffic, labelSampling })`, on simulated payments and tickets.

import fc from "fast-check";
import { expect, test } from "vitest";
import {
  BinaryAccumulator,
  MulticlassAccumulator,
  PairedAccumulator,
  restore,
  SlicedAccumulator,
  TrafficAccumulator,
} from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { payment, sampledPayments, sampledTickets, TRUTH, ticketsOf, trial, WAYS } from "../support/labelling.js";
import { CROWDED, events, seeded } from "../support/simulate.js";

const repeated = (count, event) => Array.from({ length: count }, () => event);
const SAMPLED = { labelSampling: "by-prediction" };

/** 100 flagged and 1,000 other payments, with so many labels of each kind. */
function queue({ tp = 0, fp = 0, fn = 0, tn = 0 }, more = {}) {
  const [flagged, other] = [0.9, 0.1].map((score) => ({ score, ...more }));
  const labelled = [
    ...repeated(tp, { ...flagged, label: 1 }),
    ...repeated(fp, { ...flagged, label: 0 }),
    ...repeated(fn, { ...other, label: 1 }),
    ...repeated(tn, { ...other, label: 0 }),
  ];
  return { labelled, all: [...repeated(100, flagged), ...repeated(1000, other)] };
}

function reportOf({ labelled, all }, options) {
  return fill(new BinaryAccumulator(), labelled).report({ traffic: fill(new TrafficAccumulator(), all), ...options });
}

const REVIEWED = queue({ tp: 70, fp: 30, fn: 3, tn: 97 });

test("uneven labels withhold all but the precision of flagged events that were all reviewed, and keep the counts", () => {
  expect(reportOf(REVIEWED, { confidence: 0.95 })).toMatchObject({
    precision: 0.7,
    recall: NaN,
    accuracy: NaN,
    baselineAccuracy: NaN,
    auc: { value: NaN, lower: NaN },
    confusion: { tp: 70, fn: 3 },
    intervals: { recall: { lower: NaN }, precision: { lower: expect.closeTo(0.604, 3) } },
    withheld: {
      code: "uneven-labels",
      message: expect.stringMatching(/100% of the flagged.* 10% of the unflagged.*by-prediction/),
    },
  });
  expect(reportOf(queue({ tp: 56, fp: 24, fn: 3, tn: 97 })).precision).toBeNaN();
  expect(reportOf(REVIEWED, { figures: ["recall"] })).toEqual({ recall: NaN, withheld: expect.any(Object) });
});

test("with positive labels alone recall stays, and the message names the default label", () => {
  expect(reportOf(queue({ tp: 60, fn: 20 }))).toMatchObject({
    recall: 0.75,
    precision: NaN,
    withheld: { message: expect.stringContaining("defaultLabel") },
  });
});

test("by-prediction weighs each class up to its predictions, and ignore takes the labels as they are", () => {
  expectClose(reportOf(REVIEWED, SAMPLED), {
    recall: 0.7,
    count: 200,
    weight: 1100,
    classWeights: { negative: 10, positive: 1 },
  });
  expect(reportOf(REVIEWED, { labelSampling: "ignore" })).toEqual(
    fill(new BinaryAccumulator(), REVIEWED.labelled).report(),
  );
});

test("with no label among the flagged, recall is undefined, and the message says that a hold-out would show it", () => {
  for (const options of [{}, SAMPLED])
    expect(reportOf(queue({ fn: 30, tn: 970 }), options)).toMatchObject({
      recall: NaN,
      precision: NaN,
      withheld: { message: expect.stringContaining("hold-out") },
    });
  expect(reportOf(queue({ tp: 7, fp: 3 }), SAMPLED)).toMatchObject({ precision: 0.7, recall: NaN });
});

test("labels that bring their own sampling weights are taken as they are", () => {
  const labelled = REVIEWED.labelled.map((event) => ({ ...event, weight: event.score < 0.5 ? 10 : 1 }));
  const report = reportOf({ ...REVIEWED, labelled });
  expect([report.withheld, report.recall]).toEqual([undefined, 0.7]);
});

test("weighted figures, those from scores too, are the figures of the same events with those weights", () => {
  const property = fc.property(
    fc.nat(),
    fc.constantFrom(0.5, 0.3, 0.07),
    fc.constantFrom(Infinity, 256),
    (seed, threshold, maxBins) => {
      const random = seeded(seed);
      const all = Array.from({ length: 3000 }, () => ({ score: random(), weight: 1 + Math.floor(3 * random()) }));
      const isFlagged = ({ score }) => score >= threshold;
      const labelled = all
        .filter((event) => random() < (isFlagged(event) ? 0.6 : 0.2))
        .map((event) => ({ ...event, label: +(random() < event.score) }));
      const weightIn = (events, side) =>
        events.reduce((sum, event) => sum + (isFlagged(event) === side) * event.weight, 0);
      const [under, over] = [false, true].map((side) => weightIn(all, side) / weightIn(labelled, side));
      const weighted = labelled.map((event) => ({
        ...event,
        weight: event.weight * (isFlagged(event) ? over : under),
      }));
      const { confusion, mcc, auc, averagePrecision, logLoss, brier } = fill(
        new BinaryAccumulator({ threshold, maxBins: Infinity }),
        weighted,
      ).report();
      const traffic = fill(new TrafficAccumulator({ threshold }), all);
      const report = fill(new BinaryAccumulator({ threshold, maxBins }), labelled).report({ traffic, ...SAMPLED });
      expectClose(report, { confusion, mcc }, 1e-9);
      expectClose(report, { logLoss, brier }, maxBins === Infinity ? 1e-9 : 5e-3);
      for (const [name, { value }] of Object.entries({ auc, averagePrecision }))
        expect([report[name].lower - 1e-9 <= value, value <= report[name].upper + 1e-9]).toEqual([true, true]);
    },
  );
  fc.assert(property);
});

test("weighted scores that are crowded around the threshold survive a snapshot", () => {
  const property = fc.property(fc.nat(), fc.constantFrom(16, 64), fc.nat(1999), (seed, maxBins, place) => {
    const all = events(2000, CROWDED, seed);
    const accumulator = fill(new BinaryAccumulator({ maxBins, threshold: all[place].score }), all);
    const weighted = accumulator.reweighted(new Map([["positive", 7.3]]));
    const { auc, weight } = restore(throughJson(weighted)).report();
    expectClose(
      { auc, weight },
      {
        auc: weighted.report().auc,
        weight: weighted.scoreBins().reduce((sum, bin) => sum + bin.positive + bin.negative, 0),
      },
      1e-9,
    );
  });
  fc.assert(property);
});

test("figures from scores are undefined where the predictions do not follow from the threshold, and for many classes", () => {
  const decided = (events) =>
    events.map((event) => ({ ...event, prediction: +(event.score > 0.5), score: event.score / 10 }));
  const report = reportOf({ labelled: decided(REVIEWED.labelled), all: decided(REVIEWED.all) }, SAMPLED);
  expectClose(report, { recall: 0.7, auc: { value: NaN }, logLoss: NaN });

  const [ok, spam] = [{ scores: { ok: 0.9, spam: 0.1 } }, { scores: { ok: 0.2, spam: 0.8 } }];
  const events = [
    ...repeated(8, { ...spam, label: "spam" }),
    ...repeated(9, { ...ok, label: "ok" }),
    { ...ok, label: "spam" },
  ];
  const traffic = fill(new TrafficAccumulator(), [...repeated(8, spam), ...repeated(120, ok)]);
  expectClose(fill(new MulticlassAccumulator(), events).report({ traffic, ...SAMPLED }), {
    perClass: { ok: { recall: 1 }, spam: { recall: 0.4, precision: 1 } },
    macro: { auc: { value: NaN } },
    logLoss: NaN,
    topKAccuracy: NaN,
  });
});

test("each slice is a sample of its own traffic", () => {
  const [de, br] = [
    queue({ tp: 70, fp: 30, fn: 3, tn: 97 }, { country: "DE" }),
    queue({ tp: 35, fp: 15, fn: 15, tn: 485 }, { country: "BR" }),
  ];
  const sliced = (make, field) => fill(new SlicedAccumulator(make, { by: "country" }), [...de[field], ...br[field]]);
  const [labelled, traffic] = [
    sliced(() => new BinaryAccumulator(), "labelled"),
    sliced(() => new TrafficAccumulator(), "all"),
  ];
  expectClose(labelled.report({ traffic }).slices, { DE: { recall: NaN }, BR: { recall: 0.7 } });
  expectClose(labelled.report({ traffic, ...SAMPLED }).slices, { DE: { recall: 0.7 }, BR: { recall: 0.7 } });
  expect(() => labelled.report({ traffic: traffic.overall })).toThrow('must be sliced by "country" too');
});

test("a comparison on uneven labels gives no verdict, and cannot be weighted afterwards", () => {
  const events = REVIEWED.labelled.map(({ label, score }) => ({ label, baseline: { score }, candidate: { score: 1 } }));
  const paired = fill(new PairedAccumulator(() => new BinaryAccumulator()), events);
  const traffic = fill(new TrafficAccumulator(), REVIEWED.all);
  expect(paired.report({ traffic })).toMatchObject({
    candidate: { precision: NaN },
    difference: { accuracy: { value: NaN, verdict: "undefined" } },
    withheld: { code: "uneven-labels" },
  });
  expect(() => paired.report({ traffic, ...SAMPLED })).toThrow("classWeights");
});

test("traffic that cannot be that of the labelled events is refused", () => {
  const labelled = fill(new BinaryAccumulator(), REVIEWED.labelled);
  expect(() => labelled.report(SAMPLED)).toThrow("must be a TrafficAccumulator");
  expect(() => labelled.report({ traffic: new TrafficAccumulator() })).toThrow("fewer than the 200");
  expect(() => labelled.report({ traffic: new TrafficAccumulator({ threshold: 0.8 }) })).toThrow("threshold is 0.8");
  expect(() => labelled.report({ labelSampling: "random" })).toThrow("by-prediction or ignore");
});

test.each([0.02, 0.3, 0.95])(
  "labels that are missing at random, leaving %f, are withheld in under 1% of runs",
  (share) => {
    const random = seeded(share * 100);
    const withheld = Array.from({ length: 300 }, () => {
      const all = Array.from({ length: 1000 }, () => ({ ...payment(random), weight: Math.exp(3 * random()) }));
      return reportOf({ all, labelled: all.filter(() => random() < share) }).withheld;
    });
    expect(withheld.filter(Boolean).length).toBeLessThan(3);
  },
);

// With 400 runs, a true rate of 1% gives 2.5% less than once in a hundred.
const expectHolds = (results) =>
  expect(Object.entries(results).filter(([, { holds, falseAlarms }]) => holds < 0.93 || falseAlarms > 0.025)).toEqual(
    [],
  );

test.each(Object.entries(WAYS).slice(1))("with payments %s, intervals hold and rules keep their rate", (_, chances) => {
  expectHolds(trial((random) => sampledPayments(4000, chances, random), TRUTH, 400));
});

test("the same holds for many classes", () => {
  const tickets = ticketsOf(5);
  expectHolds(trial((random) => sampledTickets(2000, [0.02, 1], random, tickets), tickets.truth, 400));
});
