import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { digest } from "../../src/accumulators/shared/digest.js";
import { InvalidSnapshotError, restore, SlicedAccumulator } from "../../src/index.js";
import { expectClose, throughJson } from "../support/check.js";
import { crowdedSample, Ids, lenientSample, pairedSample, samples, trafficSample } from "../support/samples.js";

const FIXTURES = new URL("../fixtures/snapshots/", import.meta.url);

function* leaves(node, path = []) {
  for (const [key, value] of Object.entries(node)) {
    yield [...path, key];
    if (typeof value === "object" && value !== null) yield* leaves(value, [...path, key]);
  }
}

const SAMPLES = {
  ...samples(),
  traffic: trafficSample(),
  paired: pairedSample(),
  lenient: lenientSample(),
  crowded: crowdedSample(),
};

describe.each(Object.entries(SAMPLES))("a %s snapshot", (_kind, accumulator) => {
  test("is refused when any one field is changed or removed", () => {
    for (const path of leaves(throughJson(accumulator))) {
      for (const edit of [(old) => (typeof old === "number" ? old + 1 : "edited"), () => -7, () => undefined]) {
        const snapshot = throughJson(accumulator);
        const parent = path.slice(0, -1).reduce((node, key) => node[key], snapshot);
        parent[path.at(-1)] = edit(parent[path.at(-1)]);
        expect(() => restore(snapshot), path.join(".")).toThrow(InvalidSnapshotError);
      }
    }
  });

  test("survives a store that reorders keys", () => {
    const reversed = (_key, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    expect(restore(JSON.parse(JSON.stringify(accumulator), reversed)).report()).toEqual(accumulator.report());
  });
});

test("a refusal names the field and the value", () => {
  const snapshot = samples().binary.toJSON();
  expect(() => restore({ ...snapshot, count: -3 })).toThrow("count -3 is not valid");
  expect(() => restore({ ...snapshot, cells: undefined })).toThrow("cells is missing");
  expect(() => restore({ ...snapshot, version: 3 })).toThrow("version 3 is newer than 2. Upgrade");
  expect(() => restore({ ...snapshot, scores: { ...snapshot.scores, bins: [1, 0, 0.5] } })).toThrow(
    "scores.bins has 3 numbers",
  );
  expect(() => restore(JSON.stringify(snapshot))).toThrow("JSON.parse");
  for (const junk of [null, undefined, 5, [], {}]) expect(() => restore(junk)).toThrow(InvalidSnapshotError);
});

test("a user's own kind restores through the restore option, inside slices too", () => {
  const sliced = new SlicedAccumulator(() => new Ids(), { by: "region" }).add({ id: 1, region: "a" });
  expect(() => restore(throughJson(sliced))).toThrow('kind "ids" is not built in');
  expect(restore(throughJson(sliced), { restore: Ids.restore }).add({ id: 2, region: "b" }).report().overall).toEqual([
    1, 2,
  ]);
});

test.each(readdirSync(FIXTURES))("the stored snapshot %s opens whole", (name) => {
  const { snapshot, report } = JSON.parse(readFileSync(new URL(name, FIXTURES), "utf8"));
  expectClose(restore(snapshot).report(), report);
  expect(restore(snapshot).toJSON()).toEqual(snapshot);
});

/** A sample with one field changed, and every checksum made right again. */
function forged(accumulator, path, edit) {
  const snapshot = throughJson(accumulator);
  const nodes = [snapshot];
  for (const key of path.slice(0, -1)) nodes.unshift(nodes[0][key]);
  nodes[0][path.at(-1)] = edit(nodes[0][path.at(-1)]);
  for (const node of nodes) if (node.checksum) node.checksum = digest({ ...node, checksum: undefined });
  return snapshot;
}

describe("with a correct checksum", () => {
  test.each(Object.keys(SAMPLES))("a %s snapshot is refused when a number is not one, or a sum is negative", (kind) => {
    const sample = SAMPLES[kind];
    const snapshot = throughJson(sample);
    expect(restore(forged(sample, ["kind"], (same) => same)).report()).toEqual(sample.report());
    for (const path of leaves(snapshot)) {
      if (typeof path.reduce((node, key) => node[key], snapshot) !== "number") continue;
      const isScore = path.at(-1) === "threshold" || (/^(bins|loose)$/.test(path.at(-2)) && path.at(-1) % 4 >= 2);
      for (const value of ["7", [7], ...(isScore ? [] : [-7])])
        expect(() => restore(forged(sample, path, () => value)), `${path} ${value}`).toThrow(InvalidSnapshotError);
    }
  });

  const swapped = (bins) => [...bins.slice(4, 8), ...bins.slice(0, 4), ...bins.slice(8)];
  test.each([
    ["binary", "scoredCount", () => 1e6, "is more than count"],
    ["binary", "scores.shift", () => 64, "scores.shift 64 is not valid"],
    ["binary", "scores.bins", swapped, "scores out of order"],
    ["binary", "scores.bins", (bins) => [0, 0, ...bins.slice(2)], "an impossible weight in bin 0"],
    ["binary", "scores.calibration", (sums) => sums.slice(1), "scores.calibration"],
    ["binary", "options.maxBins", () => 4, "more than maxBins"],
    ["multiclass", "cells", (cells) => [...cells, cells[0]], "repeats or names no class"],
    ["multiclass", "cells.0.1", () => 99, "repeats or names no class"],
    ["multiclass", "classScores", (summaries) => summaries.slice(1), "lacks a class"],
    ["multiclass", "classes", (names) => names.with(1, names[0]), "does not fit the options"],
    ["multilabel", "cells", (cells) => cells.slice(1), "cells"],
    ["sliced", "slices", (slices) => [...slices, slices[0]], "repeats or is past maxSlices"],
    ["sliced", "overall.options.threshold", () => 0.9, "threshold is 0."],
    ["traffic", "predicted", (names) => [...names, names[0]], "names a class twice"],
    ["crowded", "scores.shift", () => 0, "scores out of order"],
    ["crowded", "scores.detail.bins", swapped, "scores.detail has scores out of order"],
    ["crowded", "scores.detail.bins", (bins) => bins.slice(4), "does not add up to bin"],
    ["crowded", "scores.detail.bins.0", (weight) => weight + 1, "does not add up to bin"],
    ["crowded", "scores.detail.loose", (loose) => [...loose, 1], "not four for each bin"],
    ["crowded", "scores.detail.loose", (loose) => [...loose, 1, 0, 0.01, 0.99], "lie in no one bin"],
    ["crowded", "scores.detail.loose", (loose) => [...loose, 0, 0, 0.3, 0.3], "an impossible weight"],
    ["crowded", "scores.detail.loose", (loose) => Array(60).fill(loose).flat(), "more parts than maxBins"],
  ])("a %s snapshot with an impossible %s is refused (%#)", (kind, path, edit, message) => {
    expect(() => restore(forged(SAMPLES[kind], path.split("."), edit))).toThrow(message);
  });
});

test("restore checks the kind that it is asked for", () => {
  const all = samples();
  for (const [kind, accumulator] of Object.entries(all)) {
    expect(restore(accumulator.toJSON(), { kind }).toJSON()).toEqual(accumulator.toJSON());
    expect(() => restore(accumulator.toJSON(), { kind: "traffic" })).toThrow(
      `kind "${kind}" is not the one that was asked for, "traffic"`,
    );
  }
});
