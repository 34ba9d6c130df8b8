import fc from "fast-check";
import { expect, test } from "vitest";
import { IdTable, MAX_IDS } from "../../src/evaluation/id-table.js";
import "../support/check.js";

const EDGES = [
  0,
  -0,
  "0",
  "-0",
  "00",
  "-",
  "",
  7,
  "7",
  "07",
  "+7",
  "7.0",
  "1e15",
  "ÿ",
  "ÿ\0ÿ",
  "\u00ff\u00ff",
  "\uffff",
];
const LARGE = [999_999_999_999_999, 1e15, -1e15, 2 ** 32, 2 ** 53 - 1].flatMap((id) => [id, `${id}`]);
const ids = fc.array(
  fc.oneof(
    fc.constantFrom(...EDGES, ...LARGE),
    fc.integer({ min: -300, max: 300 }),
    fc.maxSafeInteger(),
    fc.string({ unit: "binary", maxLength: 3 }),
  ),
  { maxLength: 700, size: "max" },
);

function expectLikeMap(batches) {
  const [table, known] = [new IdTable(), new Map()];
  for (const batch of batches) {
    expect([...table.find(batch)]).toEqual(batch.map((id) => known.get(`${id}`) ?? -1));
    const numbers = batch.map((id) => known.get(`${id}`) ?? known.set(`${id}`, known.size).size - 1);
    expect([...table.add(batch)]).toEqual(numbers);
  }
  expect([...table.find([...known.keys()])]).toEqual([...known.values()]);
  return table;
}

test("two ids are one exactly when their text is, whether they come as numbers or not", () => {
  fc.assert(fc.property(fc.array(ids, { maxLength: 5 }), (batches) => void expectLikeMap(batches)));
});

test("whole ids at the edge of those that need no hash are told apart, and found by a table that was sent", () => {
  const around = (centre) => Array.from({ length: 600 }, (_, k) => centre + k - 300);
  for (const first of [0, -4e9, 1e15 - MAX_IDS - 1, 1e15 - 1]) {
    const batches = [[first], around(first - MAX_IDS), around(first + MAX_IDS), ["a", "é€", first + 1]];
    const table = expectLikeMap([...batches, ...batches]);
    expect(IdTable.revived(structuredClone(table)).find(batches.flat())).toEqual(table.find(batches.flat()));
  }
});

test("ids whose hashes collide stay apart", () => {
  // So many have about twenty collisions in 31 bits.
  expectLikeMap([Array.from({ length: 300_000 }, (_, k) => `id-${(k * 2654435761).toString(36)}`)]);
});
