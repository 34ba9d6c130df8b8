import fc from "fast-check";
import { firstValueFrom, from, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { seal } from "../../src/accumulators/shared/snapshot.js";
import {
  alertOn,
  BinaryAccumulator,
  MulticlassAccumulator,
  MultilabelAccumulator,
  restore,
  SlicedAccumulator,
  TrafficAccumulator,
  windowedMetrics,
} from "../../src/index.js";
import { many, probability } from "../support/arbitraries.js";
import { CENSUS, censusEvents, unlabelled } from "../support/census.js";
import { expectClose, fill, SHARED, throughJson } from "../support/check.js";
import { normal, seeded, sigmoid } from "../support/simulate.js";

const labelled = (events, options = {}) => fill(new BinaryAccumulator(options), events);
const traffic = (events, options = {}) => fill(new TrafficAccumulator(options), unlabelled(events));
const total = (items, term) => items.reduce((sum, item) => sum + term(item), 0);

/** Simulated events whose inputs lie around `centre`. The score ranks them well, and is not calibrated. */
function simulated(random, length, centre = 0) {
  return Array.from({ length }, () => {
    const input = centre + normal(random);
    return { label: +(random() < sigmoid(2 * input - 1)), score: sigmoid(input - 0.2) };
  });
}

describe("against a slow oracle", () => {
  const weight = fc.integer({ min: 1, max: 4 });
  const events = many(fc.record({ label: fc.constantFrom(0, 1), score: probability, weight }), 25).filter(
    (some) => new Set(some.map(({ label }) => label)).size === 2,
  );
  const shareBelow = (some, cut) => total(some, (e) => e.weight * (e.score <= cut)) / total(some, (e) => e.weight);

  test("the distance is the greatest gap between the two shares below any score, and bins only ever lessen it", () => {
    fc.assert(
      fc.property(events, events, (before, after) => {
        const gaps = [...before, ...after].map(({ score }) => shareBelow(before, score) - shareBelow(after, score));
        const exact = Math.max(...gaps.map(Math.abs));
        expectClose(traffic(after).report({ reference: labelled(before) }).drift, { distance: exact });
        const coarse = traffic(after, { maxBins: 4 }).report({ reference: labelled(before), confidence: 1e-9 });
        expect(coarse.drift.distance).toBeLessThanOrEqual(exact + 1e-12);
        expect(coarse.intervals["drift.distance"].upper).toBeGreaterThanOrEqual(exact - 1e-12);
      }),
    );
  });

  test("the estimates are the figures of the labels that isotonic regression expects", () => {
    fc.assert(
      fc.property(events, many(fc.tuple(fc.nat(), weight, fc.boolean()), 25), (before, picks) => {
        // The min-max formula for isotonic regression.
        const cuts = before.map(({ score }) => score);
        const rateIn = (low, high) => {
          const some = before.filter(({ score }) => score >= low && score <= high);
          return total(some, (e) => e.weight * e.label) / total(some, (e) => e.weight);
        };
        const rateAt = (score) =>
          Math.max(
            ...cuts
              .filter((low) => low <= score)
              .map((low) => Math.min(...cuts.filter((high) => high >= score).map((high) => rateIn(low, high)))),
          );
        const after = picks.map(([k, weight, prediction]) => ({ score: cuts[k % cuts.length], weight, prediction }));
        const expected = after.flatMap((event) => [
          { ...event, label: 1, weight: event.weight * rateAt(event.score) },
          { ...event, label: 0, weight: event.weight * (1 - rateAt(event.score)) },
        ]);
        const { accuracy, precision, recall, f1, auc } = labelled(expected).report();
        const { estimated } = traffic(after).report({ reference: labelled(before) });
        expectClose(estimated, { accuracy, precision, recall, f1, auc: auc.value }, 1e-9);
      }),
    );
  });
});

test.skipIf(!SHARED)("the census windows have the known estimates, and a rule fires on the sixth", async () => {
  const events = censusEvents();
  const reference = labelled(events.slice(0, 15_000));
  const windows$ = from(unlabelled(events)).pipe(
    windowedMetrics(() => new TrafficAccumulator(), { count: 5000, reference }),
  );
  const reports = (await firstValueFrom(windows$.pipe(toArray()))).slice(3).map(({ report }) => report);
  for (const name of ["auc", "recall"])
    expectClose(
      reports.map(({ estimated }) => estimated[name]),
      CENSUS[name],
      0.001,
    );
  expectClose(
    reports.map(({ drift }) => drift.distance),
    CENSUS.distance,
    0.001,
  );
  const alerts = await firstValueFrom(windows$.pipe(alertOn({ metric: "estimated.recall", below: 0.7 }), toArray()));
  expect(alerts.map(({ status }) => status).join()).toBe("ok,ok,ok,ok,ok,firing,firing,ok");
});

describe.each([
  ["a large reference", 10_000, 500, -0.7],
  ["a small reference", 300, 4000, 0.7],
  ["a shift to where the reference is thin", 2000, 2000, -2],
  ["rare positives, with one negative in ten kept and weighted", 20_000, 4000, -2.3, -2],
])("under a shift of the inputs alone, with %s", (_name, before, after, centre, home = 0) => {
  test("the 95% intervals hold the figures that the labels later give at least 90% of the time", () => {
    const random = seeded(before);
    const RUNS = 200;
    const covered = { accuracy: 0, precision: 0, recall: 0, f1: 0, auc: 0 };
    const thinned = (events) =>
      home === 0 ? events : events.flatMap((e) => (e.label ? [e] : random() < 0.1 ? [{ ...e, weight: 10 }] : []));
    for (let run = 0; run < RUNS; run++) {
      const reference = labelled(thinned(simulated(random, before, home)));
      const events = simulated(random, after, centre);
      const { intervals } = traffic(events).report({ reference, confidence: 0.95 });
      const truth = labelled(events).report();
      for (const name of Object.keys(covered)) {
        const [value, { lower, upper }] = [truth[name].value ?? truth[name], intervals[`estimated.${name}`]];
        covered[name] += +(lower <= value && value <= upper) / RUNS;
      }
    }
    for (const [name, share] of Object.entries(covered)) expect(share, name).toBeGreaterThanOrEqual(0.9);
  });
});

test("the blind spot: when the labels flip and the scores do not move, neither does the estimate", () => {
  const random = seeded(2);
  const reference = labelled(simulated(random, 20_000));
  const flipped = simulated(random, 20_000).map((event) => ({ ...event, label: 1 - event.label }));
  const { estimated, drift } = traffic(flipped).report({ reference });
  expect(labelled(flipped).report().auc.value).toBeLessThan(0.2);
  expect(estimated.auc).toBeCloseTo(reference.report().auc.value, 1);
  expect(estimated.recall).toBeCloseTo(reference.report().recall, 1);
  expect(drift.distance).toBeLessThan(0.02);
});

test("scores where the reference has no labels get no estimate, and a few such widen the interval", () => {
  const random = seeded(3);
  const reference = labelled(simulated(random, 5000).filter(({ score }) => score < 0.4));
  const events = simulated(random, 5000, 2);
  expect(traffic(events).report({ reference })).toMatchObject({
    withheld: { code: "unlabelled-scores" },
    estimated: { precision: NaN, auc: NaN },
  });
  const few = [...events.filter(({ score }) => score < 0.4), ...events.filter(({ score }) => score > 0.5).slice(0, 15)];
  const { lower, upper } = traffic(few).report({ reference, confidence: 0.95 }).intervals["estimated.precision"];
  expect(upper - lower).toBeGreaterThan(0.4);
});

test.each([30, 200, 3000])("healthy traffic keeps its estimate beside a reference of %d, rounded or not", (size) => {
  for (let seed = 1; seed <= 60; seed++) {
    const random = seeded(seed);
    const rounded = (events, digits) => events.map((event) => ({ ...event, score: +event.score.toFixed(digits) }));
    const reference = labelled([...rounded(simulated(random, size), [2, 9][seed % 2]), ...BOTH]);
    expect(
      traffic(rounded(simulated(random, 1000), [1, 2, 9][seed % 3])).report({ reference }).withheld,
      `${seed}`,
    ).toBeUndefined();
  }
});

test("a multiclass model drifts in its predicted classes, and its accuracy is estimated from the confidence", () => {
  const some = (length, prediction, score, right) =>
    Array.from({ length }, (_, i) => ({ prediction, score, label: i < right * length ? prediction : "bird" }));
  const reference = fill(new MulticlassAccumulator(), [...some(600, "cat", 0.9, 0.95), ...some(400, "dog", 0.6, 0.5)]);
  const events = [...some(100, "cat", 0.9, 0), ...some(200, "dog", 0.6, 0)];
  const fromScores = { scores: { dog: 0.2, cat: 0.2, fox: 0.6 } };
  expectClose(traffic([...events, ...Array(100).fill(fromScores)]).report({ reference }), {
    predicted: { dog: 0.5, cat: 0.25, fox: 0.25 },
    drift: { distance: 0.35 },
    estimated: { accuracy: 0.25 * 0.95 + 0.75 * 0.5, recall: NaN },
  });
});

test("a sliced reference serves each slice with its own, and one that it lacks has no estimate", () => {
  const random = seeded(4);
  const [br, de] = [simulated(random, 2000, 1), simulated(random, 2000, -1)];
  const sliced = (make, slices) =>
    fill(
      new SlicedAccumulator(make, { by: "country" }),
      Object.entries(slices).flatMap(([country, events]) => events.map((event) => ({ ...event, country }))),
    );
  const reference = sliced(() => new BinaryAccumulator(), { BR: br, DE: de, US: [{ label: 0, score: 0.1 }] });
  const now = sliced(() => new TrafficAccumulator(), { BR: de, DE: de, US: de, FR: de });
  expectClose(now.report({ reference }).slices, {
    BR: traffic(de).report({ reference: labelled(br) }),
    DE: { drift: { distance: 0 } },
    US: { estimated: { recall: NaN } },
    FR: { drift: { distance: NaN }, estimated: { recall: NaN } },
  });
  expect(() => now.report({ reference: new SlicedAccumulator(() => new BinaryAccumulator(), { by: "card" }) })).toThrow(
    'reference is sliced by "card", and the traffic by "country"',
  );
});

const BOTH = [
  { label: 0, score: 0.1 },
  { label: 1, score: 0.9 },
];
test.each([
  [labelled([]), "reference has no labelled events"],
  [labelled(BOTH.slice(0, 1)), "reference has one class, only negative labels"],
  [labelled(BOTH, { threshold: 0.3 }), "threshold is 0.3 in it, and 0.5 here"],
  [labelled(BOTH, { positive: 1 }), 'positive is "1" in it, and not set here'],
  [new MultilabelAccumulator(), 'its kind is "multilabel"'],
  [traffic([]), "reference has no events"],
  [labelled(BOTH).toJSON(), "Pass a snapshot through restore first"],
])("a reference that cannot serve is refused, with the cause (%#)", (reference, message) => {
  expect(() => traffic(BOTH).report({ reference })).toThrow(message);
});

test("classes that are not 0 or 1 need the positive option before a binary reference", () => {
  expect(() => traffic([{ prediction: "spam" }]).report({ reference: labelled(BOTH) })).toThrow("Name the positive");
  expect(traffic([{ prediction: "spam" }], { positive: "spam" }).report().predicted).toEqual({
    positive: 1,
    negative: 0,
  });
  expect(() => traffic([{ prediction: "spam" }], { task: "binary" })).toThrow("is not 0 or 1");
  expect(() => traffic([{}])).toThrow("prediction is missing, and so is score");
});

test.each([
  [{ scoredCount: 3 }, "is more than count"],
  [{ predicted: [["cat", 2]] }, "is no decision"],
  [{ predicted: Array(2).fill(["positive", 1]) }, "names a class twice"],
  [{ scores: { shift: 0, bins: [1, 0, 0.9, 0.1] } }, "scores out of order"],
])("a snapshot that no events could have made is refused, though its checksum is right (%#)", (change, message) => {
  const snapshot = throughJson(traffic(BOTH, { task: "binary" }));
  expect(() => restore(seal("traffic", { ...snapshot, ...change }))).toThrow(message);
});
