import fc from "fast-check";
import { from, lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { MulticlassAccumulator, SlicedAccumulator, windowedMetrics } from "../../../src/index.js";
import "../../support/check.js";

const make = () => new MulticlassAccumulator();
const scored = (time, ...names) => ({
  time,
  label: names[0],
  scores: Object.fromEntries(names.map((name) => [name, 0.5])),
});

async function run(events, options, maker = make) {
  const refused = [];
  const onInvalid = (event) => refused.push(event);
  const windows = await lastValueFrom(from(events).pipe(windowedMetrics(maker, { ...options, onInvalid }), toArray()));
  return { refused, counts: windows.map(({ report }) => (report.overall ?? report).count) };
}

test.each([make, () => new SlicedAccumulator(make, { by: "time" })])(
  "a sliding window hands an event with an unscored class to onInvalid: %#",
  async (maker) => {
    const events = [scored(0, "a", "b"), { label: "c", prediction: "c" }, scored(2, "b", "a"), scored(3, "a", "b")];
    expect(await run(events, { count: 2, step: 1 }, maker)).toEqual({ refused: [events[1]], counts: [1, 2, 2] });
  },
);

test("other classes are taken once they share no window with the earlier ones", async () => {
  const events = [scored(0, "a", "b"), scored(15, "a", "c"), scored(20, "a", "c"), scored(25, "a", "b")];
  expect(await run(events, { duration: 20, step: 10 })).toEqual({
    refused: [events[1], events[3]],
    counts: [1, 1, 1, 1],
  });
});

test("whatever classes come, in whatever order, the stream never errors and no event is lost in silence", async () => {
  const names = fc.shuffledSubarray(["a", "b", "c"], { minLength: 1 });
  const event = fc
    .tuple(fc.nat(60), names, fc.boolean())
    .map(([time, some, isScored]) =>
      isScored ? scored(time, ...some) : { time, label: some[0], prediction: some.at(-1) },
    );
  await fc.assert(
    fc.asyncProperty(fc.array(event, { maxLength: 20 }), fc.constantFrom(10, 100), async (events, lateness) => {
      const sorted = lateness < 100 ? events.toSorted((a, b) => a.time - b.time) : events;
      const { refused, counts } = await run(sorted, { duration: 12, step: 4, lateness });
      expect(counts.reduce((a, b) => a + b, 0)).toBe(3 * (events.length - refused.length));
    }),
  );
});
