import { copyFileSync, readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { BinaryAccumulator, restore } from "../../../src/index.js";
import { expectClose, fill, throughJson } from "../../support/check.js";
import { csv, scratch } from "../../support/folder.js";
import { cli } from "../../support/processes.js";
import { events } from "../../support/simulate.js";

const { file, path, folder, subfolder } = scratch();
const parts = [1, 2, 3].map((seed) => events(50, undefined, seed));
const [rows] = parts;
const run = (...args) => cli(args, { cwd: folder });
const countOf = async (...args) => JSON.parse((await run("merge", ...args, "--json")).stdout).count;

beforeAll(async () => {
  for (const [k, name] of ["a", "b", "c"].entries()) file(csv(parts[k]), `${name}.csv`);
  await Promise.all(["a", "b", "c"].map((name) => run("eval", `${name}.csv`, "--save", `${name}.json`)));
});

test("different shards all count, and the library opens a saved one", async () => {
  const { stdout } = await run("merge", "a.json", "b.json", "c.json", "--expect", "3", "--json");
  expectClose(JSON.parse(stdout), throughJson(fill(new BinaryAccumulator(), parts.flat()).report()));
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
    [[], [], ["--shard", "x"], ["--shard", "x"]].map((flags, k) =>
      cli(["eval", "-", "--save", "-", ...flags], { input: csv(parts[Math.min(k, 2)]) }),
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
  expect(
    await countOf(file(`\ufeff${JSON.stringify(fill(new BinaryAccumulator(), parts[1]), null, 2)}`), file(updates)),
  ).toBe(100);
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

test("one shard under two names is an error, also beside a saved merge that has it, though the count is as expected", async () => {
  file(csv(rows), "again.csv");
  await run("eval", "again.csv", "--save", "again.json");
  await run("merge", "a.json", "b.json", "--save", "first-two.json");
  for (const others of [["a.json", "b.json"], ["first-two.json"]]) {
    const args = [...others, "again.json", "--expect", "3"];
    expect(await run("merge", ...args)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining('error (twin-shards): The shards "a.csv" and "again.csv" have the same content'),
    });
    expect(await countOf(...args, "--allow", "twin-shards")).toBe(150);
  }
});

test("shards with no rows are saved, are no twins, and merge with any task in any order", async () => {
  const flags = ["--by", "c", "--save"];
  await run("eval", file("label,prediction,c\ncat,cat,x\ndog,cat,x\neel,eel,y\n"), ...flags, "pets.json");
  const empties = [file("label,prediction,c\n"), file(""), file("[]"), subfolder(), "-"];
  for (const [k, input] of empties.entries())
    expect((await cli(["eval", input, ...flags, `none-${k}.json`], { cwd: folder, input: "" })).code).toBe(0);
  const none = empties.map((_, k) => `none-${k}.json`);
  expect((await run("merge", ...none, "--save", "none.json")).code).toBe(0);
  for (const all of [
    [...none, "pets.json"],
    ["pets.json", ...none],
    ["none.json", "pets.json"],
  ])
    expect(JSON.parse((await run("merge", ...all, "--expect", "6", "--json")).stdout)).toMatchObject({
      overall: { kind: "multiclass", count: 3 },
    });
  expect(await run("merge", ...none)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no shard has any rows"),
  });
  expect((await run("eval", empties[0])).code).toBe(2);
});

test("a shard may lack a class, and the merge judges whether the whole does", async () => {
  const save = (text, name) => run("eval", file(`label,prediction\n${text}`), "--positive", "spam", "--save", name);
  expect(await save("ham,ham\nham,spam\n", "hams.json")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("note (other-vocabulary)"),
  });
  await save("spam,spam\nham,ham\n", "mixed.json");
  expect((await save("spam,review\nspam,spam\nham,ham\n", "unsure.json")).code).toBe(0);
  expect((await save("Spam,ham\nham,ham\n", "recased.json")).code).toBe(2);
  expect(await countOf("hams.json", "mixed.json")).toBe(4);
  expect((await run("merge", "hams.json")).stderr).toMatch(/error \(other-vocabulary\).*matches no label/);
  await run("merge", "mixed.json", "unsure.json", "--allow", "abstentions", "--save", "some.json");
  expect((await run("merge", "some.json", "hams.json")).stderr).toContain(
    'error (abstentions): The predictions "review"',
  );
});
