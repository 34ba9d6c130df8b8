import fc from "fast-check";
import { expect, test } from "vitest";
import { BinaryAccumulator } from "../../../src/index.js";
import { CountWindows } from "../../../src/stream/windows/count-windows.js";
import { Decay } from "../../../src/stream/windows/decay.js";
import { TimeWindows } from "../../../src/stream/windows/time-windows.js";
import { binaryEvent, many, wholeWeight } from "../../support/arbitraries.js";
import { expectClose, throughJson } from "../../support/check.js";
import { exactBinary, exactRanking } from "../../support/oracle.js";
import { Ids } from "../../support/samples.js";

const make = () => new Ids();
const plain = ({ accumulator, ...window }) => ({ ...window, ids: accumulator.report() });
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const reopened = (fresh, old) => fresh.load(throughJson(old.state()), { restore: Ids.restore });

test("every count window holds exactly its events, across a restore at any point", () => {
  const size = fc.oneof(fc.integer({ min: 1, max: 7 }), fc.integer({ min: 1, max: 120 }));
  fc.assert(
    fc.property(size, size, fc.nat(400), fc.nat(400), (count, step, length, restoreAt) => {
      let windows = new CountWindows(make, { count, step });
      const emitted = range(0, length).flatMap((id) => {
        if (id === restoreAt) windows = reopened(new CountWindows(make, { count, step }), windows);
        windows.add({ id });
        return [...windows.due()];
      });
      const expected = [];
      for (let due = step; due - step < length && due - count < length; due += step) {
        const [start, end] = [Math.max(0, due - count), Math.min(due, length)];
        expected.push({ start, end, partial: end - start < count, revision: 0, late: 0, ids: range(start, end) });
      }
      expect([...emitted, ...windows.flush()].map(plain)).toEqual(expected);
    }),
    { numRuns: 500 },
  );
});

const shape = fc.record({
  duration: fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 40, max: 90 })),
  step: fc.integer({ min: 1, max: 9 }),
  lateness: fc.nat(6),
  retain: fc.constantFrom(0, 0, 3, 25, Infinity),
});
const times = many(
  fc.tuple(fc.oneof({ weight: 20, arbitrary: fc.nat(2) }, fc.nat(200)), fc.oneof(fc.constant(0), fc.nat(60))),
  150,
).map((moves) => {
  let clock = -100;
  return moves.map(([ahead, behind]) => {
    clock += ahead;
    return clock - behind;
  });
});

function runTime(options, all, restoreAt) {
  let windows = new TimeWindows(make, options);
  const log = [];
  for (const [id, time] of all.entries()) {
    if (id === restoreAt) windows = reopened(new TimeWindows(make, options), windows);
    if (!windows.add({ id }, time)) log.push({ tooLate: id });
    log.push(...Array.from(windows.due(), (window) => ({ ...plain(window), after: id })));
  }
  return [...log, ...Array.from(windows.flush(), (window) => ({ ...plain(window), after: all.length }))];
}

test("every time window and revision holds exactly the events that came in time for it", () => {
  fc.assert(
    fc.property(shape, times, (options, all) => {
      const { duration, step, lateness, retain } = options;
      const watermarks = all.map((_, id) => Math.max(...all.slice(0, id + 1)) - lateness);
      const members = new Map();
      const tooLate = [];
      for (const [id, time] of all.entries()) {
        const kept = (start) => (watermarks[id - 1] ?? -Infinity) < start + duration + retain;
        const last = Math.floor(time / step) * step + 0;
        if (!kept(last)) tooLate.push(id);
        for (let start = last; start + duration > time && kept(start); start -= step)
          members.set(start, [...(members.get(start) ?? []), id]);
      }

      const log = runTime(options, all);
      const emitted = log.filter((entry) => entry.ids);
      expect(log.flatMap((entry) => entry.tooLate ?? [])).toEqual(tooLate);
      expect(new Map(emitted.map(({ start, ids }) => [start, ids]))).toEqual(members);
      for (const [start, ids] of members) {
        const versions = emitted.filter((window) => window.start === start);
        const closedAt = watermarks.findIndex((watermark) => watermark >= start + duration);
        expect(versions.map(({ revision }) => revision)).toEqual(range(0, versions.length));
        expect(new Set(versions.map((window) => window.ids.length)).size).toBe(versions.length);
        if (closedAt < 0 || ids[0] < closedAt) expect(versions[0].after).toBe(closedAt < 0 ? all.length : closedAt);
        for (const window of versions) expect(window.ids).toEqual(ids.filter((id) => id <= window.after));
      }
      const lastEmission = log.findLastIndex((entry) => entry.ids);
      expect(emitted.reduce((sum, { late }) => sum + late, 0)).toBe(
        log.slice(0, lastEmission + 1).length - emitted.length,
      );
    }),
    { numRuns: 300 },
  );
});

test("a restore at any point changes no later time window", () => {
  fc.assert(
    fc.property(shape, times, fc.nat(150), (options, all, restoreAt) => {
      expect(runTime(options, all, restoreAt)).toEqual(runTime(options, all));
    }),
  );
});

test.each([10, 100, 1000])("a window of %d panes takes at most four merges, stragglers or not", (panes) => {
  const windows = new TimeWindows(make, { duration: panes, step: 1 });
  Ids.merges = 0;
  let emissions = 0;
  for (let time = 0; time < 4 * panes; time++) {
    windows.add({ id: time }, time);
    windows.add({ id: time }, time - 5);
    emissions += [...windows.due()].length;
  }
  expect(Ids.merges / emissions).toBeLessThanOrEqual(4);
});

test("a gap of millennia is one jump", () => {
  expect(runTime({ duration: 2, step: 1 }, [-1e14, 1e14]).map(({ start }) => start)).toEqual([
    -1e14 - 1,
    -1e14,
    1e14 - 1,
    1e14,
  ]);
});

test("decay weighs each event by its age, in any order and across a restore", () => {
  const makeBinary = () => new BinaryAccumulator();
  fc.assert(
    fc.property(
      many(fc.tuple(binaryEvent(wholeWeight), fc.integer({ min: -100, max: 100 })), 60),
      fc.nat(60),
      (timed, restoreAt) => {
        let decay = new Decay(makeBinary, 10);
        for (const [i, [event, time]] of timed.entries()) {
          if (i === restoreAt) decay = reopened(new Decay(makeBinary, 10), decay);
          decay.add(event, time);
        }
        const newest = Math.max(...timed.map(([, time]) => time));
        const aged = timed.map(([event, time]) => ({
          ...event,
          weight: (event.weight ?? 1) * 0.5 ** ((newest - time) / 10),
        }));
        expectClose(decay.at().report(), { ...exactBinary(aged), auc: { value: exactRanking(aged).auc } }, 1e-8);
      },
    ),
  );
});

test("decay is steady after ten years at a half-life of a minute, and a refused event ages nothing", () => {
  const decay = new Decay(() => new BinaryAccumulator(), 60_000);
  let time = 0;
  for (; time < 10 * 365 * 86_400_000; time += 86_400_000) decay.add({ label: 0, score: (time % 997) / 997 }, time);
  for (let i = 0; i < 200; i++) decay.add({ label: 1, score: 0.9 }, time + i * 60_000);
  expect(() => decay.add({ label: 5, score: 1 }, 2 * time)).toThrow("label 5");
  expectClose(decay.at().report(), {
    weight: 2,
    accuracy: 1,
    logLoss: -Math.log(0.9),
    effectiveSampleSize: { recall: 3 },
  });
});
