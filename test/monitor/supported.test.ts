// The monitor gives the figures that the labels support, on simulated payments and tickets.

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BinaryAccumulator, restore } from "../../src/index.js";
import { expectClose, fill } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { payment, sampledPayments, TRUTH } from "../support/labelling.js";
import { call, DAY, HOUR } from "../support/monitor.js";
import { seeded } from "../support/simulate.js";

const { subfolder } = scratch();
const NOW = Date.UTC(2025, 5, 1);
const SETTLED = NOW - 45 * DAY;
const CHARGEBACKS = { by: "country", ttl: "45d", defaultLabel: 0, window: { duration: "1d" } };
const isFlagged = ({ score }) => score >= 0.5;
const truthOf = (events) => fill(new BinaryAccumulator(), events).report();
const repeated = (count, event) => Array.from({ length: count }, () => event);

/** Payments of the last so many days, oldest first. */
function payments(count, days, random = seeded(1)) {
  return Array.from({ length: count }, (_, id) => ({
    ...payment(random),
    id,
    time: Math.floor(NOW - days * DAY * (1 - id / count)),
    country: id % 3 === 0 ? "DE" : "BR",
    luck: random(),
  }));
}

/** A monitor that has had some payments, each changed by `sent`, and the labels of those that `hasLabel`. */
async function monitorOf(config, all, hasLabel, sent = () => {}, options = {}) {
  clockAt(NOW);
  const monitor = await monitorWith(config, options);
  const events = all.map(({ label: _, ...event }, k) => ({ ...event, ...sent(all[k]) }));
  expect((await monitor.post("events", events)).body.rejected).toBe(0);
  await monitor.post(
    "labels",
    all.filter(hasLabel).map(({ id, label }) => ({ id, label })),
  );
  return monitor;
}

describe("chargebacks", () => {
  const all = payments(20_000, 90);
  const [settled, recent] = [all.filter(({ time }) => time < SETTLED), all.filter(({ time }) => time >= SETTLED)];
  const open = (sent) => monitorOf(CHARGEBACKS, all, ({ label }) => label, sent);

  test("a range is answered from its settled part, and the rest is provisional", async () => {
    const { ask, get } = await open();
    const { body, range } = await ask("report");
    const { precision, recall, confusion } = truthOf(settled);
    const labelled = recent.filter(({ label }) => label).length;
    expect(range).toBe(`../${new Date(SETTLED).toISOString()}`);
    expectClose(body.overall, {
      precision,
      recall,
      provisional: { from: SETTLED, predictions: recent.length, labelled, recall: truthOf(recent).recall },
    });
    expectClose(body.slices.DE, { precision: truthOf(settled.filter(({ country }) => country === "DE")).precision });
    expect(restore(await get("snapshot")).report().overall.confusion).toEqual(confusion);
    expect(await get("confusion")).toMatchObject(confusion);
    const { figures, scored, cautions } = await get("view/panels?last=all");
    expect([figures.precision.value, scored.decisions]).toEqual([precision, confusion]);
    expect(cautions.join()).toContain(`leave out ${recent.length} predictions`);
  });

  test("a range with no settled part has recall alone, and no advice on the threshold", async () => {
    const { ask, get } = await open();
    const { body, range } = await ask("report", { from: SETTLED });
    expect([range, body.overall.withheld.code]).toEqual([null, "not-settled"]);
    expect(body.overall).toMatchObject({
      recall: truthOf(recent).recall,
      precision: null,
      accuracy: null,
      auc: { value: null },
    });
    const panels = await get("view/panels?last=30d");
    expect([panels.figures.precision.value, panels.scored]).toEqual([null, undefined]);
  });

  test("a challenger that flags everything is worse, and has no verdict on recent days", async () => {
    const { ask } = await open(() => ({ challengers: { all: { score: 1 } } }));
    expect((await ask("compare", { with: "all" })).body).toMatchObject({
      count: settled.length,
      difference: { accuracy: { verdict: "worse" } },
    });
    expect((await ask("compare", { with: "all", from: SETTLED })).body).toMatchObject({
      withheld: { code: "not-settled" },
      difference: { accuracy: { verdict: "undefined" } },
    });
  });

  test("for many classes, a rule on macro recall waits until its window is settled", async () => {
    const clock = clockAt(NOW);
    const alerts = ["macro.recall", "perClass.spam.recall"].map((metric) => ({ metric, below: 0.8 }));
    const { post, get } = await monitorWith({
      task: "multiclass",
      defaultLabel: "ok",
      ttl: "2d",
      window: { duration: "1h" },
      alerts,
    });
    const time = NOW - 2 * HOUR;
    const caught = ["spam", "scam"].flatMap((label) => [
      ...repeated(190, { label, prediction: label, time }),
      ...repeated(10, { label, prediction: "ok", time }),
    ]);
    const fine = Array.from({ length: 1001 }, (_, id) => ({ id, prediction: "ok", time: id < 1000 ? time : NOW }));
    await post("events", [...caught, { label: "ok", prediction: "spam", time }, ...fine]);
    expect(await get("alerts")).toMatchObject([
      { status: "insufficient-data", reason: expect.stringContaining("still to come") },
      { status: "ok" },
    ]);
    expect((await get("report")).provisional.recall).toEqual({ scam: 0.95, spam: 0.95 });
    clock.pass(3 * DAY);
    expect((await get("alerts"))[0]).toMatchObject({ status: "ok", value: expect.closeTo(0.966, 3) });
  });
});

describe("blocked payments", () => {
  const all = payments(40_000, 60);
  const isBlocked = (event) => isFlagged(event) && event.luck >= 0.1;
  const hasLabel = (event) => event.label && !isBlocked(event);
  const marked = (event) => ({ unobserved: isBlocked(event) });
  const alerts = [{ metric: "recall", below: 0.6, lookback: 8 }];

  test("that take the default label withhold every figure, also of a day or a slice, and page nobody", async () => {
    const { ask, get } = await monitorOf({ ...CHARGEBACKS, alerts }, all, hasLabel);
    for (const query of [
      {},
      { from: NOW - 50 * DAY, to: NOW - 49 * DAY },
      { from: NOW - 3 * DAY, "slice.country": "DE" },
    ])
      expect((await ask("report", query)).body.overall).toMatchObject({
        recall: null,
        precision: null,
        withheld: { code: "blocked-predictions", message: expect.stringContaining("unobserved") },
      });
    expect((await get("report")).overall.provisional.recall).toBeNull();
    const { mistakes, details } = await get("view/panels?last=all");
    const tables = [...mistakes, ...details].filter(({ title }) => /matrix|Classes|figures/.test(title));
    expect([tables.length, JSON.stringify(tables).match(/\d%|0\.\d/)]).toEqual([3, null]);
    expect((await get("alerts"))[0].status).not.toBe("firing");
    expect(await ask("snapshot")).toMatchObject({ status: 409, body: { error: expect.stringContaining("blocked") } });
  });

  test("a model that is merely bad still pages", async () => {
    const inverted = all.map((event) => ({ ...event, score: 1 - event.score ** 0.05 }));
    const { get } = await monitorOf({ ...CHARGEBACKS, alerts }, inverted, ({ label }) => label);
    expect([(await get("report")).overall.withheld, (await get("alerts"))[0].status]).toEqual([undefined, "firing"]);
  });

  test("that are unobserved are withheld until labelSampling is set, and then weighted in both parts", async () => {
    const { get, restart } = await monitorOf(CHARGEBACKS, all, hasLabel, marked, { state: subfolder() });
    expect((await get("report")).overall).toMatchObject({
      recall: null,
      provisional: { recall: null },
      withheld: { code: "uneven-labels" },
    });
    await restart({ settings: { ...CHARGEBACKS, labelSampling: "by-prediction", alerts } });
    const weighted = (events) => {
      const weight =
        events.filter(isFlagged).length / events.filter((event) => isFlagged(event) && !isBlocked(event)).length;
      return truthOf(
        events
          .filter((event) => !isBlocked(event))
          .map((event) => ({ ...event, weight: isFlagged(event) ? weight : 1 })),
      );
    };
    const [settled, recent] = [
      weighted(all.filter(({ time }) => time < SETTLED)),
      weighted(all.filter(({ time }) => time >= SETTLED)),
    ];
    const { overall } = await get("report?confidence=0.95");
    expectClose(overall, { confusion: settled.confusion, provisional: { recall: recent.recall } }, 1e-9);
    const { lower, upper } = overall.intervals.recall;
    expect([lower < TRUTH.recall, TRUTH.recall < upper, (await get("alerts"))[0].status]).toEqual([true, true, "ok"]);
    expect((await get()).coverage.waiting.predictions).toBe(
      all.filter((event) => event.time >= SETTLED && !event.label && !isBlocked(event)).length,
    );
  });

  test("an unobserved event needs no id, counts with a label that does come, and cannot be marked afterwards", async () => {
    clockAt(NOW);
    const { post, get } = await monitorWith({ defaultLabel: 0, ttl: "1d", labelSampling: "by-prediction" });
    const event = { score: 0.9, time: NOW - 2 * DAY };
    await post("events", [
      { ...event, unobserved: "TRUE" },
      { ...event, id: 1, unobserved: 1 },
      { ...event, id: 2 },
    ]);
    expect((await get("report")).confusion).toMatchObject({ tp: 0, fp: 3 });
    await post("labels", [{ id: 1, label: 1 }]);
    expect((await get("report")).confusion).toMatchObject({ tp: 1.5, fp: 1.5 });
    const { body } = await post("events", [
      { ...event, id: 2, unobserved: true },
      { ...event, unobserved: "maybe" },
    ]);
    expect(body.errors.map(({ message }) => message).join()).toMatch(
      /another prediction.*"maybe" is not true or false/,
    );
  });

  test.each([
    ["are not sent", []],
    ["take the default label", Array.from({ length: 100 }, (_, id) => ({ id, score: 0.9 }))],
  ])("a hold-out of weight 50 pages nobody in a span where none landed, if the others %s", async (_, blocked) => {
    clockAt(NOW);
    const { post, get } = await monitorWith({
      defaultLabel: 0,
      window: { duration: "1d" },
      alerts: [{ metric: "recall", below: 0.5 }],
    });
    const day = (k, events) => events.map((event) => ({ ...event, time: NOW - k * DAY }));
    const unflagged = [...repeated(30, { label: 1, score: 0.1 }), ...repeated(500, { label: 0, score: 0.1 })];
    await post("events", [
      ...day(5, [...unflagged, { label: 1, score: 0.9, weight: 50 }]),
      ...day(4, [...unflagged, ...blocked]),
      ...day(0, unflagged.slice(-1)),
    ]);
    expect((await get("windows")).map(({ firing }) => firing)).toEqual([[], [], []]);
  });
});

describe("a review queue", () => {
  const all = payments(20_000, 10);
  const isReviewed = (event) => isFlagged(event) || event.luck < 0.1;
  const MODEL = { by: "country", ttl: "45d", window: { duration: "1d" } };

  test("has only its precision, and cannot be a reference, until labelSampling is set", async () => {
    const reference = { from: NOW - 10 * DAY, to: NOW - 5 * DAY };
    const { get } = await monitorOf({ ...MODEL, ttl: "1h", reference }, all, isReviewed);
    expect((await get("report")).overall).toMatchObject({ precision: truthOf(all).precision, recall: null });
    expect(await get("traffic")).toMatchObject({
      reason: expect.stringContaining("no fair sample"),
      overall: { estimated: { recall: null } },
    });
  });

  test("compares a challenger on weighted events, in a report and in a rule", async () => {
    const alerts = [{ metric: "difference.accuracy", with: "all", below: -0.9 }];
    const { get } = await monitorOf({ ...MODEL, labelSampling: "by-prediction", alerts }, all, isReviewed, () => ({
      challengers: { all: { score: 1 } },
    }));
    const [{ overall }, compared] = [await get("report"), await get("compare?with=all")];
    const positives = (overall.confusion.tp + overall.confusion.fn) / overall.weight;
    expectClose(compared, { baseline: { recall: overall.recall }, candidate: { accuracy: positives } }, 1e-9);
    expect([compared.difference.accuracy.verdict, (await get("alerts"))[0].status]).toEqual(["worse", "firing"]);
    expect((await get("compare?with=all&by=country")).slices.DE.difference.accuracy.verdict).toBe("worse");
  });

  test("labelled snapshots that come with no traffic are taken as they are", async () => {
    const { post, get, put } = await monitorWith({});
    const { labelled } = sampledPayments(5000, [0.1, 1], seeded(2));
    await post("events", [{ id: 1, score: 0.9 }]);
    await put("a", { snapshot: labelled });
    expect((await get("report")).recall).toBe(labelled.report().recall);
  });
});

test("no route gives a figure that differs from the query's", async () => {
  const world = fc.record({
    seed: fc.nat(),
    labelSampling: fc.constantFrom(undefined, "by-prediction", "ignore"),
    defaultLabel: fc.constantFrom(undefined, 0),
    chances: fc.constantFrom([1, 1], [0.2, 1], [1, 0.2], [1, 0]),
    ttl: fc.constantFrom("1h", "3d", "45d"),
  });
  const property = fc.asyncProperty(world, async ({ seed, chances, ...config }) => {
    const all = payments(1500, 6, seeded(seed)).map((event) => ({ ...event, score: event.score ** 0.1 }));
    const isSeen = (event) => event.luck < chances[+isFlagged(event)];
    const alerts = ["recall", "precision"].map((metric) => ({ metric, below: 0.01 }));
    const sent = (event) => ({ unobserved: !isSeen(event), challengers: { same: { score: event.score } } });
    const hasLabel = (event) => isSeen(event) && (event.label || config.defaultLabel === undefined);
    const { monitor, ask, get, url } = await monitorOf(
      { ...config, by: "country", window: { duration: "1d" }, alerts },
      all,
      hasLabel,
      sent,
    );
    const report = await get("report");
    const windows = await get("windows");
    const closed = windows.findLast(({ partial }) => !partial);
    const [metrics, panels] = [(await call(`${monitor.url}/metrics`)).body, await get("view/panels?last=all")];
    const [snapshot, compared] = [await ask("snapshot"), await get("compare?with=same")];
    const scraped = (name, labels) => {
      const line = metrics
        .split("\n")
        .find(
          (each) =>
            each.startsWith(`metricfold_${name}_ratio{`) && labels.every((label) => each.includes(`"${label}"`)),
        );
      return line ? Number(line.split(" ").at(-1)) : null;
    };
    const expectSame = (given, expected) => expectClose([given ?? NaN], [expected ?? NaN], 1e-9);
    for (const [k, name] of ["recall", "precision"].entries()) {
      const [whole, german] = [report.overall[name], report.slices.DE?.[name]];
      expectSame(scraped(name, ["total"]), whole);
      expectSame(panels.figures[name].value, whole);
      expectSame(compared.baseline[name], report.overall.withheld ? null : whole);
      expectSame(
        snapshot.status === 200 ? restore(snapshot.body).report().overall[name] : null,
        report.overall.withheld ? null : whole,
      );
      expectSame((await get("report?slice.country=DE")).overall[name], german);
      expectSame(scraped(`slice_${name}`, ["total", "DE"]), german);
      expectSame(
        (await get(`view/slices?last=all&metric=${name}`)).slices.find((slice) => slice.name === "DE")?.figure.value,
        german,
      );
      expectSame(scraped(name, ["window"]), closed.report.overall[name]);
      const alert = (await get("alerts"))[k];
      const judged = windows.find(({ end }) => end === alert.end);
      if (alert.value !== null && (judged.settled !== false || judged.report.overall.withheld))
        expectSame(alert.value, judged.report.overall[name]);
      for (const { start, end, report: own } of windows) {
        expectSame((await ask("report", { from: start, to: end })).body.overall[name], own.overall[name]);
        expectSame(panels.series.points.find((point) => point.start === start).figures[name].value, own.overall[name]);
      }
    }
    const { body: text } = await call(url("report?format=markdown"));
    expect(text).toContain(report.overall.recall === null ? "n/a" : report.overall.recall.toFixed(3).slice(0, 4));
    await monitor.close();
  });
  await fc.assert(property, { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 3) });
});
