import fc from "fast-check";
import { expect, test } from "vitest";
import {
  BinaryAccumulator,
  IncompatibleMergeError,
  restore,
  ShardConflictError,
  ShardMerger,
} from "../../src/index.js";
import { fill, throughJson } from "../support/check.js";
import { Ids } from "../support/samples.js";
import { events } from "../support/simulate.js";

const of = (count, options) => throughJson(fill(new BinaryAccumulator(options), events(count)));
const countOf = (merger) => merger.result().accumulator.report().count;
const saved = (...shards) =>
  throughJson(shards.reduce((merger, shard) => merger.put({ shard, snapshot: of(3) }), new ShardMerger()).save());

test("repeats and any order of delivery give each run's latest total once", () => {
  const update = fc.record({
    shard: fc.constantFrom("a", "b"),
    run: fc.constantFrom(undefined, "x"),
    sequence: fc.nat(4),
  });
  fc.assert(
    fc.property(fc.array(update, { maxLength: 30 }), (updates) => {
      const merger = new ShardMerger();
      const latest = new Map();
      for (const { shard, run, sequence } of updates) {
        merger.put({ shard, run, sequence, final: sequence === 4, snapshot: of(sequence + 1) });
        latest.set(shard + run, Math.max(latest.get(shard + run) ?? 0, sequence + 1));
      }
      expect(countOf(merger)).toBe([...latest.values()].reduce((a, b) => a + b, 0));
    }),
  );
});

test("two shards with equal content both count, and the missing are named", () => {
  const merger = new ShardMerger({ expect: ["a", "b", "c"] })
    .put({ shard: "c", snapshot: of(2) })
    .put({ shard: "a", snapshot: of(2) });
  merger.result().accumulator.add({ label: 1, score: 1 });
  expect(merger.result()).toMatchObject({ shards: ["a", "c"], missing: ["b"] });
  expect(countOf(merger)).toBe(4);
});

test.each([true, false])("a conflict or a misfit is refused and changes nothing (final: %s)", (final) => {
  const merger = new ShardMerger().put({ shard: "a", final, snapshot: of(2) });
  expect(() => merger.put({ shard: "a", snapshot: of(3) })).toThrow(ShardConflictError);
  for (const also of [true, false]) {
    expect(() => merger.put({ shard: "b", final: also, snapshot: of(3, { threshold: 0.1 }) })).toThrow(
      IncompatibleMergeError,
    );
  }
  expect(() => merger.put({ shard: "", snapshot: of(3) })).toThrow('shard ""');
  expect([countOf(merger), merger.result().shards]).toEqual([2, ["a"]]);
});

test("a final shard keeps only its name and digest, and cannot be replaced", () => {
  const merger = new ShardMerger()
    .put({ shard: "a", snapshot: of(2) })
    .put({ shard: "a", final: true, snapshot: of(2) });
  expect(throughJson(merger.state()).receipts).toEqual([{ shard: "a", run: "", sequence: 0, digest: of(2).checksum }]);
  expect(() => merger.put({ shard: "a", sequence: 1, snapshot: of(3) })).toThrow("was final");
});

test("a saved merge merges again, and a partial overlap is refused", () => {
  const merger = new ShardMerger().put({ shard: "ab", snapshot: saved("a", "b") });
  merger
    .put({ shard: "copy", snapshot: saved("b", "a") })
    .put({ shard: "a", snapshot: of(3) })
    .put({ shard: "c", snapshot: of(3) });
  expect(() => merger.put({ shard: "cd", snapshot: saved("c", "d") })).toThrow(
    'partly overlaps what is already merged: both hold "c"',
  );
  expect([restore(merger.save()).report().count, merger.result().shards]).toEqual([9, ["a", "b", "c"]]);
});

test("a user's own kind merges too", () => {
  const merger = new ShardMerger({ restore: Ids.restore });
  for (const id of [1, 2, 1]) merger.put({ shard: `s${id}`, snapshot: new Ids([id]).toJSON() });
  expect(merger.result().accumulator.report()).toEqual([1, 2]);
});
