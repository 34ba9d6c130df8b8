import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { InvalidSnapshotError, restore, SlicedAccumulator } from "../../src/index.js";
import { expectClose, throughJson } from "../support/check.js";
import { Ids, lenientSample, pairedSample, samples, trafficSample } from "../support/samples.js";

const FIXTURES = new URL("../fixtures/snapshots/", import.meta.url);

function* leaves(node, path = []) {
  for (const [key, value] of Object.entries(node)) {
    yield [...path, key];
    if (typeof value === "object" && value !== null) yield* leaves(value, [...path, key]);
  }
}

const SAMPLES = { ...samples(), traffic: trafficSample(), paired: pairedSample(), lenient: lenientSample() };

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
