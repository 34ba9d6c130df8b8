// Simulated feeds through a real monitor, under fixed seeds.

import { expect, test } from "vitest";
import { monitorWith } from "../../support/in-process.js";
import { closing, minute } from "../../support/monitor.js";
import { normal, seeded, sigmoid } from "../../support/simulate.js";
import { ANY_SLICE, fallAndRecover, firingRates, median, range, thinWindow } from "../../support/thin-slices.js";

test("with 50 slices all at the limit, a * rule with lookback fires on no more than its rate of judgements", async () => {
  const alerts = [0.01, 0.2].map((falseAlarmRate) => ({ ...ANY_SLICE, name: `${falseAlarmRate}`, falseAlarmRate }));
  const [random, count] = [seeded(1), 400];
  const model = await monitorWith({ by: "country", alerts, window: { history: count + 1 } });
  const events = range(0, count).flatMap((k) => thinWindow(random, k, () => 0.7));
  await model.post("events", [...events, closing(count)]);
  await model.get("alerts");
  const [strict, loose] = await firingRates(model, alerts, 0, count);
  expect(strict).toBeLessThanOrEqual(0.01);
  expect(loose).toBeLessThanOrEqual(0.2);
  expect(loose).toBeGreaterThan(0);
});

test("a thin slice whose recall falls from 0.8 to 0.4 is named after a median of at most 12 windows, and clears", async () => {
  const runs = [];
  for (const seed of range(0, 15)) {
    const alerts = [ANY_SLICE, { ...ANY_SLICE, lookback: undefined, name: "single windows" }];
    const model = await monitorWith({ by: "country", alerts });
    runs.push(await fallAndRecover(model, seeded(seed)));
    expect((await model.get("alerts"))[1].status).toBe("insufficient-data");
    await model.monitor.close();
  }
  expect(median(runs.map(({ named }) => named))).toBeLessThanOrEqual(12);
  expect(Math.max(...runs.map(({ cleared }) => cleared))).toBeLessThanOrEqual(16);
});

test("drift rules hold their rate when the distance sits at the limit, and fire when it is well past it", async () => {
  // Two normals that lie d apart have the distance 2Φ(d / 2) − 1, which is 0.1 here and 0.383 for 1.
  const AT_LIMIT = 0.251323;
  const rule = { above: 0.1, falseAlarmRate: 0.05 };
  const alerts = [
    { ...rule, name: "all", metric: "drift.distance" },
    { ...rule, name: "slices", metric: "slices.*.drift.distance", lookback: 4 },
  ];
  const rates = [];
  for (const seed of range(0, 12)) {
    const random = seeded(seed);
    const drawn = (k, shift, length) =>
      Array.from({ length }, (_, i) => ({
        score: sigmoid(normal(random) + shift),
        country: `c${i % 2}`,
        time: minute(k),
      }));
    const reference = { from: minute(0), to: minute(1) };
    const model = await monitorWith({ by: "country", requireId: false, reference, alerts });
    const live = range(1, 31).flatMap((k) => drawn(k, k <= 25 ? AT_LIMIT : 1, 400));
    await model.post("events", [...drawn(0, 0, 4000), ...live, closing(31)]);
    rates.push(await firingRates(model, alerts, 1, 26));
    expect(await firingRates(model, alerts, 26, 31)).toEqual([1, 1]);
    await model.monitor.close();
  }
  for (const k of [0, 1])
    expect(rates.reduce((sum, each) => sum + each[k], 0) / rates.length).toBeLessThanOrEqual(0.05);
});
