import fc from "fast-check";
import { expect, test } from "vitest";
import { MergeTree } from "../../src/accumulators/shared/merge-tree.js";
import { many } from "../support/arbitraries.js";
import "../support/check.js";

/** A list whose merge is concatenation, and which counts its merges. */
class List {
  static merges = 0;
  constructor(readonly items) {}
  clone = () => new List([...this.items]);
  merge(other) {
    List.merges++;
    this.items.push(...other.items);
    return this;
  }
}

test("it is the merge of the latest under each key, in order of arrival, whenever it is read", () => {
  const step = fc.record({ key: fc.nat(12).map(String), value: fc.option(fc.nat(), { freq: 3 }), read: fc.boolean() });
  fc.assert(
    fc.property(many(step), (steps) => {
      const [tree, plain] = [new MergeTree(), new Map()];
      for (const { key, value, read } of steps) {
        for (const each of [tree, plain]) value === null ? each.delete(key) : each.set(key, new List([value]));
        expect(tree.get(key)?.items).toEqual(plain.get(key)?.items);
        if (read) expect(tree.merged()?.items ?? []).toEqual([...plain.values()].flatMap(({ items }) => items));
      }
    }),
  );
});

test("a new shard costs one merge, and a newer update of one a merge for each level", () => {
  const tree = new MergeTree();
  const mergesFor = () => {
    List.merges = 0;
    for (let k = 0; k < 256; k++) {
      tree.set(`${k}`, new List([]));
      tree.merged();
    }
    return List.merges;
  };
  expect(mergesFor()).toBe(255);
  mergesFor();
  expect(mergesFor()).toBe(256 * 8);
});
