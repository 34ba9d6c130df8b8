import { copyFileSync, readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { BinaryAccumulator, restore } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { csv, scratch } from "../support/folder.js";
import { cli } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { file, path, folder } = scratch();
const rows = events(50);
const run = (...args) => cli(args, { cwd: folder });
const countOf = async (...args) => JSON.parse((await run("merge", ...args, "--json")).stdout).count;

beforeAll(async () => {
  // Three different shards that happen to hold the same rows.
  for (const name of ["a", "b", "c"]) file(csv(rows), `${name}.csv`);
  await Promise.all(["a", "b", "c"].map((name) => run("eval", `${name}.csv`, "--save", `${name}.json`)));
});

test("different shards with equal counts all count, and the library opens a saved one", async () => {
  const { stdout } = await run("merge", "a.json", "b.json", "c.json", "--expect", "3", "--json");
  expectClose(JSON.parse(stdout), throughJson(fill(new BinaryAccumulator(), [...rows, ...rows, ...rows]).report()));
  expect(restore(JSON.parse(readFileSync(path("a.json"), "utf8"))).report().count).toBe(50);
});

test("a retried or copied shard counts once, and it says so", async () => {
  copyFileSync(path("a.json"), path("copy.json"));
  await run("eval", "./a.csv", "--save", "retry.json");
  const { stdout, stderr } = await run("merge", "a.json", "copy.json", "retry.json", "b.json", "--json");
  expect(JSON.parse(stdout).count).toBe(100);
  expect(stderr).toMatch(/copy.json repeats a shard.*\nretry.json repeats/);
  expect(await run("merge", "a.json", "copy.json", "--expect", "2")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("Expected 2 shards but found 1"),
  });
});

test("a retry on more threads counts once, though its sums differ in their last bits, and changed rows conflict", async () => {
  const many = events(5000).map((event, i) => ({ ...event, weight: 0.1 + (i % 7) / 3, region: "ab"[i % 2] }));
  const save = (name, ...flags) =>
    run("eval", "many.csv", "--weight", "weight", "--by", "region", "--save", name, ...flags);
  file(csv(many), "many.csv");
  await Promise.all([save("one.json"), save("two.json", "--jobs", "2", "--shard-size", "20K")]);
  expect(readFileSync(path("one.json"), "utf8")).not.toBe(readFileSync(path("two.json"), "utf8"));
  const { stdout, stderr } = await run("merge", "one.json", "two.json", "--json");
  expect([JSON.parse(stdout).overall.count, stderr]).toEqual([5000, expect.stringContaining("two.json repeats")]);

  file(csv(many.with(0, { ...many[0], score: many[0].score + 1e-4 })), "many.csv");
  await save("changed.json");
  expect(await run("merge", "one.json", "changed.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("with different content"),
  });
});

test("a merge's output merges again, but not with an overlap", async () => {
  await run("merge", "a.json", "b.json", "--save", "ab.json");
  await run("merge", "b.json", "c.json", "--save", "bc.json");
  await run("eval", "a.csv", "b.csv", "--save", "both.json");
  expect(await countOf("ab.json", "c.json", "--expect", "3")).toBe(150);
  expect(await run("merge", "ab.json", "bc.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('both hold "b.csv"'),
  });
  expect((await run("merge", "both.json", "a.json")).code).toBe(2);
});

test("snapshots go through pipes, where each unnamed shard is its own", async () => {
  const saved = await Promise.all(
    [[], [], ["--shard", "x"], ["--shard", "x"]].map((flags) =>
      cli(["eval", "-", "--save", "-", ...flags], { input: csv(rows) }),
    ),
  );
  const { stdout } = await cli(["merge", "-", "--expect", "3", "--json"], {
    input: saved.map((each) => each.stdout).join(""),
  });
  expect(JSON.parse(stdout).count).toBe(150);
});

test("the library's snapshots and updates merge too, formatted or not", async () => {
  const snapshot = fill(new BinaryAccumulator(), rows).toJSON();
  const updates = [0, 1].map((sequence) => JSON.stringify({ shard: "web", sequence, snapshot })).join("\r\n");
  expect(await countOf(file(`\ufeff${JSON.stringify(snapshot, null, 2)}`), file(updates))).toBe(100);
});

test.each([
  [(text) => text.slice(0, 200), "it is cut short"],
  [(text) => text.replace('"count":50', '"count":51'), "it was edited"],
  [(text) => text.replace('"version":1', '"version":9'), "is newer"],
  [() => "", "the file is empty"],
  [() => JSON.stringify(new BinaryAccumulator({ threshold: 0.1 })), "threshold is 0.5 in one and 0.1"],
])("a bad snapshot is refused by name: %#", async (edit, message) => {
  file(edit(readFileSync(path("b.json"), "utf8")), "bad.json");
  expect(await run("merge", "a.json", "bad.json")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(`bad.json: .*${message}`),
  });
});
