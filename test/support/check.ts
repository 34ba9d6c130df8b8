import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";

fc.configureGlobal({
  seed: Number(process.env.SEED ?? 20261225),
  numRuns: Number(process.env.RUNS ?? 30),
  // Shrinking a long list of events can take hours and all memory, and no test timeout stops it.
  endOnFailure: !process.env.SHRINK,
});

/** The folder of reference data. Tests that need it are skipped without it; `.ci/run` insists on it. */
export const SHARED = process.env.METRICFOLD_SHARED;
export const sharedPath = (...names) => join(SHARED ?? "", ...names);
export const sharedJson = (...names) => (SHARED ? JSON.parse(readFileSync(sharedPath(...names), "utf8")) : []);

/** The cases of a group. Without the reference data, they are only their names, so that they show as skipped. */
export function sharedCases(group, cases) {
  const names = JSON.parse(readFileSync(new URL("../fixtures/shared-case-names.json", import.meta.url), "utf8"));
  return SHARED ? cases : names[group].map((name) => ({ name, id: name, file: name, what: "needs METRICFOLD_SHARED" }));
}

export const throughJson = (value) => JSON.parse(JSON.stringify(value));
export const fill = (accumulator, events) => events.reduce((sum, event) => sum.add(event), accumulator);

/** The fields of a report whose keys are slices or classes. */
const BY_NAME = /\.(slices|perClass|predicted)$/;

function differences(actual, expected, tolerance, path) {
  if (typeof expected === "number" || (expected === null && typeof actual === "number")) {
    const [a, b] = [actual === null ? NaN : actual, expected ?? NaN];
    const near = Object.is(a, b) || Math.abs(a - b) <= tolerance * Math.max(1, Math.abs(b));
    return near ? [] : [`${path}: ${actual}, expected ${expected}`];
  }
  if (typeof expected !== "object" || expected === null || typeof actual !== "object" || actual === null) {
    return actual === expected ? [] : [`${path}: ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`];
  }
  if (Array.isArray(expected) && actual.length !== expected.length)
    return [`${path}: ${actual.length} items, expected ${expected.length}`];
  const phantoms = BY_NAME.test(path) ? Object.keys(actual).filter((key) => !Object.hasOwn(expected, key)) : [];
  return [
    ...phantoms.map((key) => `${path}.${key}: there, expected no such name`),
    ...Object.entries(expected).flatMap(([key, value]) => differences(actual[key], value, tolerance, `${path}.${key}`)),
  ];
}

/**
 * Every field of `expected` is in `actual`, with numbers equal to within `tolerance`. Null matches NaN.
 * Where it lists slices or classes, `actual` has no others.
 */
export function expectClose(actual, expected, tolerance = 1e-12) {
  expect(differences(actual, expected, tolerance, "")).toEqual([]);
}

/** The same, for an object whose keys are dotted paths. */
export function expectPaths(actual, expected, tolerance = 1e-12) {
  const at = (path) => path.split(".").reduce((node, key) => node?.[key], actual);
  expectClose(Object.fromEntries(Object.keys(expected).map((path) => [path, at(path)])), expected, tolerance);
}

export function expectWithin(bounds, exact, slack = 1e-12) {
  if (Number.isNaN(exact)) return expect(bounds.value).toBeNaN();
  expect(bounds.lower).toBeLessThanOrEqual(Math.min(bounds.value, exact + slack));
  expect(bounds.upper).toBeGreaterThanOrEqual(Math.max(bounds.value, exact - slack));
}

/** The rows of a reference CSV file, none of which has quotes. */
export function sharedRows(name) {
  const [header, ...rows] = readFileSync(sharedPath("data", name), "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(header.map((column, i) => [column, row[i]])));
}
