// The default rules on simulated countries, under fixed seeds. bench/learned.ts has many more runs.

import { expect, test } from "vitest";
import { FORTY, feeder, START } from "../../support/countries.js";
import { clockAt, monitorWith } from "../../support/in-process.js";
import { incidentsIn } from "../../support/judge-counts.js";
import { DAY, HOUR } from "../../support/monitor.js";
import { median, range } from "../../support/thin-slices.js";

test.each([1, 2])("a healthy year of 40 slices has at most 2 pages (seed %d)", (seed) => {
  expect(incidentsIn(365, { sizes: FORTY, seed }).filter(({ isPaged }) => isPaged).length).toBeLessThanOrEqual(2);
});

test("a fall of 0.2 is named within a median of 1, 4 and 10 days, at 2,000, 92 and 14 positives a day", () => {
  const falling = ["c39", "c19", "c7"];
  const runs = range(0, 21).map((seed) => {
    const at = 24 * 60 + 5 * seed;
    const faultAt = (hour, country) => (hour >= at && falling.includes(country) ? { fall: 0.2 } : {});
    const incidents = incidentsIn(80, { sizes: FORTY, seed, only: "recall", faultAt });
    const began = START + at * HOUR;
    const named = (key) => incidents.find((each) => each.key === key && each.detected > began)?.detected ?? Infinity;
    return falling.map((key) => (named(key) - began) / DAY);
  });
  for (const [k, most] of [1, 4, 10].entries()) expect(median(runs.map((days) => days[k]))).toBeLessThanOrEqual(most);
});

test("an incident starts near the hour of its change, whichever span has shown it", () => {
  const errors = range(0, 40).map((seed) => {
    const at = 24 * 24 + ((7 * seed) % 24);
    const faultAt = (hour, country) => (hour >= at && country === "DE" ? { fall: 0.25 } : {});
    const incidents = incidentsIn(30, { sizes: { US: 1000, DE: 1000 }, seed, only: "recall", faultAt });
    return Math.abs((incidents.find(({ key }) => key === "DE").onset - START) / HOUR - at);
  });
  expect(errors.filter((hours) => hours <= 2).length).toBeGreaterThanOrEqual(32);
});

test("a monitor with one-minute windows finds what the counts alone give", async () => {
  const sizes = { a: 400, b: 90, c: 14 };
  const isBroken = (hour, country) => hour >= 24 * 30 && hour < 24 * 33 && country === "b";
  const fault = { fall: 0.5, traffic: 0.3 };
  const expected = incidentsIn(45, { sizes, seed: 3, faultAt: (...at) => (isBroken(...at) ? fault : {}) });
  const clock = clockAt(START);
  const model = await monitorWith({ by: "country" });
  const feed = feeder(model, clock, sizes, 3);
  for (let hour = 0; hour < 24 * 45; hour += 12)
    await feed.send(12, { fault: (country) => (isBroken(hour, country) ? fault : {}), isJudged: true });
  const form = (incidents) =>
    incidents.map(({ rule, key, start, end, value }) => [rule, key, start, end, value.toFixed(6)].join()).sort();
  expect(expected.length).toBeGreaterThanOrEqual(3);
  expect(form(await model.get("incidents"))).toEqual(form(expected.map((each) => ({ ...each, start: each.onset }))));
});
