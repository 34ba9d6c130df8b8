import fc from "fast-check";
import { from, lastValueFrom, Subject, toArray } from "rxjs";
import { expect, test } from "vitest";
import { BinaryAccumulator, OperatorState, windowedMetrics } from "../../../src/index.js";
import { checkedPeriod, gridOf } from "../../../src/stream/windows/period.js";
import { DAY, HOUR } from "../../support/monitor.js";

const make = () => new BinaryAccumulator();
const eventsAt = (times) => times.map((time) => ({ label: 1, score: 0.9, time }));
const windowsOf = (options, times) =>
  lastValueFrom(from(eventsAt(times)).pipe(windowedMetrics(make, options), toArray()));
const iso = ({ start, end }) => [start, end].map((time) => new Date(time).toISOString().slice(0, 16));

// Summer time at midnight, of half an hour and in the south; an offset of 45 minutes; and a day that was skipped.
const ZONES = [
  "Europe/Berlin",
  "America/Sao_Paulo",
  "America/Havana",
  "Australia/Lord_Howe",
  "Asia/Kathmandu",
  "Pacific/Apia",
];
const CHANGES = ["2011-12-30", "2017-10-15", "2018-02-18", "2025-03-30", "2025-10-26", "2025-11-02"].map(Date.parse);

/** The day, week or month that a zone's own calendar gives for a time. */
function nameIn(timeZone, unit, time) {
  const date = new Date(time).toLocaleDateString("sv", { timeZone });
  if (unit !== "1w") return unit === "1d" ? date : date.slice(0, 7);
  return Date.parse(date) - ((new Date(date).getUTCDay() + 6) % 7) * DAY;
}

test("a window holds just the times that its zone's calendar gives one day, week or month", async () => {
  const offsets = fc.array(fc.integer({ min: -200, max: 200 }), { minLength: 1, maxLength: 20 });
  const [zones, units] = [fc.constantFrom(...ZONES), fc.constantFrom("1d", "1w", "1mo")];
  await fc.assert(
    fc.asyncProperty(zones, units, fc.constantFrom(...CHANGES), offsets, async (timeZone, duration, near, quarters) => {
      const times = quarters.map((k) => near + (k * HOUR) / 4).sort((a, b) => a - b);
      const name = (time) => nameIn(timeZone, duration, time);
      const windows = await windowsOf({ duration, timeZone }, times);
      expect(windows.map(({ start }) => name(start))).toEqual([...new Set(times.map(name))]);
      for (const { start, end, report } of windows) {
        expect([start - 1, end - 1, end].map((time) => name(time) === name(start))).toEqual([false, true, false]);
        expect(report.count).toBe(times.filter((time) => name(time) === name(start)).length);
      }
    }),
  );
});

test("windows slide by calendar steps", async () => {
  const windows = await windowsOf({ duration: "3mo", step: "2mo", timeZone: "Europe/Berlin" }, [Date.UTC(2025, 2, 15)]);
  expect(windows.map(iso)).toEqual([
    ["2024-12-31T23:00", "2025-03-31T22:00"],
    ["2025-02-28T23:00", "2025-05-31T22:00"],
  ]);
});

test("a week starts on Monday unless an origin says otherwise, and an hour follows its zone's clock", () => {
  const around = (period) => iso(gridOf(checkedPeriod(period)).pane(Date.UTC(2025, 5, 11, 12)))[0];
  expect([
    around({ duration: "1w" }),
    around({ duration: "1w", origin: 0 }),
    around({ duration: "7d" }),
    around({ duration: "1h", timeZone: "Asia/Kolkata" }),
  ]).toEqual(["2025-06-09T00:00", "2025-06-05T00:00", "2025-06-05T00:00", "2025-06-11T11:30"]);
});

test("a state that was saved with weeks from Thursday goes on with them", async () => {
  const [state, source] = [new OperatorState(), new Subject()];
  const subscription = source.pipe(windowedMetrics(make, { duration: "1w", origin: 0, state })).subscribe();
  source.next(eventsAt([Date.UTC(2025, 5, 6)])[0]);
  subscription.unsubscribe();
  const resumed = { duration: "1w", state: new OperatorState(JSON.stringify(state)) };
  expect(await windowsOf(resumed, [Date.UTC(2025, 5, 10)])).toMatchObject([
    { start: Date.UTC(2025, 5, 5), report: { count: 2 } },
  ]);
});

test.each([
  [{ duration: "1d", timeZone: "Berlin" }, "is not a time zone"],
  [{ duration: "1d", timeZone: "+02:00" }, "is not a time zone"],
  [{ duration: "1d", timeZone: "UTC", origin: 5 }, "origin is not for months or a time zone"],
  [{ duration: "1mo", step: "1d" }, "step must be in months"],
])("%j is refused", (options, message) => {
  expect(() => windowedMetrics(make, options)).toThrow(message);
});
