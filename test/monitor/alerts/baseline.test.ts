import { expect, test } from "vitest";
import { baselineOn } from "../../../src/monitor/rules/learned/baseline.js";
import { day, START } from "../../support/countries.js";
import { DAY } from "../../support/monitor.js";

/** The number of days in the baseline of recall after some days, each with the number of positives that `sizeOn` gives. */
function daysAfter(count, sizeOn) {
  const on = (start) => {
    const size = sizeOn((start - START) / DAY);
    return { rowOf: () => Float32Array.from([...Array(48).fill(0), size / 2, size]) };
  };
  return baselineOn(day(count), { name: "recall" }, { on }, START, () => false)?.days.count;
}

test.each([
  [14, 14, 14],
  [24, 16, 16],
  [60, 52, 40],
  [98, 90, 66],
])("after %i days, a busy figure's baseline has %i of them, and a thin one's %i", (count, busy, thin) => {
  expect([daysAfter(count, () => 50), daysAfter(count, () => 48)]).toEqual([busy, thin]);
});

test("a slice that has lately become busy is not thin", () => {
  expect(daysAfter(90, (k) => (k < 70 ? 2 : 1000))).toBe(82);
});

test("a thin slice with few days of events keeps enough of them to be judged", () => {
  expect(daysAfter(90, (k) => (k === 0 || k > 70 ? 10 : 0))).toBe(5);
});
