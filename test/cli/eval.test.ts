import { existsSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import { BinaryAccumulator } from "../../src/index.js";
import { expectClose, fill, throughJson } from "../support/check.js";
import { csv, scratch } from "../support/folder.js";
import { cli, ROOT, startCli } from "../support/processes.js";
import { events, seeded } from "../support/simulate.js";

const { file, path } = scratch();
const run = (content, ...flags) => cli(["eval", file(content), ...flags]);
const json = async (running) => {
  const { stdout, stderr, code } = await running;
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
};
const SPAM = "label,prediction,score\nspam,spam,0.9\nham,spam,0.6\nham,ham,0.2\nspam,ham,0.4\n";
const BITS = "label,score\n1,0.9\n0,0.6\n0,0.2\n1,0.7\n";

test("--json prints the library's report and nothing else, for many files and a gzipped pipe", async () => {
  const all = events(300).map((event, i) => ({ ...event, w: i % 4 }));
  const [a, b, c] = [0, 100, 200].map((from) => all.slice(from, from + 100));
  const args = [
    "eval",
    file(csv(a)),
    "-",
    file(JSON.stringify(c)),
    "--weight",
    "w",
    "--threshold",
    "0.3",
    "--max-bins",
    "16",
    "--confidence",
    "0.9",
    "--json",
  ];
  const expected = fill(
    new BinaryAccumulator({ threshold: 0.3, maxBins: 16 }),
    all.map((event) => ({ ...event, weight: event.w })),
  );
  expect(await json(cli(args, { input: gzipSync(csv(b)) }))).toEqual(throughJson(expected.report({ confidence: 0.9 })));
});

describe("without --task", () => {
  const late = `label,prediction\n${"0,1\n1,1\n".repeat(60_000)}2,2\n`;

  test.each(
    [
      ["binary", BITS, []],
      ["binary", "label,prediction\nTRUE,false\nFALSE,false\n", []],
      ["binary", SPAM, ["--positive", "spam"]],
      ["multiclass", SPAM, []],
      ["multiclass", "label,a,b\n0,0.2,0.8\n1,0.1,0.9\n", ["--scores", "0=a,1=b", "--top-k", "1"]],
      ["multiclass", late, []],
      ["multiclass", late, ["--skip-invalid", "--jobs", "2", "--shard-size", "100K"]],
      ["multilabel", '{"label":["a"],"scores":{"a":0.7,"b":0.6}}\n', ["--threshold", "0.65"]],
      ["multilabel", "label,prediction\n['a'],['a']\n", []],
    ].map(([task, content, flags]) => ({ task, content, flags })),
  )("the report says $task for $flags", async ({ task, content, flags }) => {
    expect((await run(content, ...flags)).stdout).toContain(`Task: ${task}`);
  });

  test("a pipe that shows a third class too late to start again says what to pass", async () => {
    expect(await cli(["eval", "-"], { input: late })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/line 120002.*--task/),
    });
  });
});

test.each([
  [SPAM, ["--positive", "Spam"], '--positive "Spam" matches no label. The labels are "ham", "spam"'],
  [
    "label,prediction\nspam,1\nham,0\n",
    ["--positive", "spam"],
    'the predictions "0", "1" are not spelled like the labels, which are "ham", "spam"',
  ],
  ["label,prediction\nspam,1\nham,0\n", [], "are not spelled like the labels"],
  ["label,prediction\nspam,Spam\nham,ham\n", ["--positive", "spam"], 'the predictions "Spam" are not spelled'],
  ["label,prediction\n1,0.8\n0,0\n", [], 'line 2: prediction "0.8" is not 0 or 1'],
  ["label,score\nspam,1\n", [], 'line 2: label "spam" is not 0 or 1. Name the positive class with --positive.'],
  ["label,score\n1,1\n7,1\n1,x\n", [], "line 3: label"],
  ["label,score,w\n1,1,-1\n", ["--weight", "w"], "line 2: weight -1"],
  ['{"label":[0,1,1],"prediction":[0,1,0]}', [], "looks like a vector of 0s and 1s"],
  ["label,prediction\ntrue|false|false,a\n", ["--task", "multilabel"], "looks like a vector"],
  ["label,score\n", [], "there are no rows"],
  ["label,score\n1,x\n", ["--skip-invalid"], "every row was skipped"],
  ["label,score,time\n1,1,01/02/2024\n", ["--window", "1h"], "Set --date-order to dmy or mdy"],
  [SPAM, ["--threshold", "0.3", "--prediction", "prediction"], "cannot be used with"],
  [SPAM, ["--task", "multiclass", "--positive", "spam"], "for the binary task"],
  [BITS, ["--negative", "0"], "needs another class in --positive"],
  [BITS, ["--step", "5"], "--step needs --window"],
  [BITS, ["--origin", "2024-01-01"], "--origin needs a time window"],
  [BITS, ["--window", "1d", "--origin", "noon"], "must be a date"],
  [BITS, ["--window", "1h", "--step", "5"], "must both be rows"],
  [BITS, ["--max-bins", "2"], "from 4 up"],
  [BITS, ["--require", "auc"], "It must be like"],
  [BITS, ["--require", "aux>=0.5"], "names no figure"],
  [BITS, ["--save", "/no/such/folder/x.json"], "its folder does not exist"],
  [BITS, ["--redsi=redis://:hunter2@127.0.0.1"], "redis://:***@127.0.0.1"],
])("bad input or usage exits 2 with its cause and no report or stack: %#", async (content, flags, message) => {
  const { code, stdout, stderr } = await run(content, ...flags);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("a stray spelling that would count as negative stops the run, and several negative classes are pointed out", async () => {
  const { code, stderr } = await run(`${SPAM}spam.,spam,1\nspam,spma,1\n`, "--positive", "spam", "--json");
  expect(code).toBe(2);
  expect(stderr).toContain('These all count as negative: "ham", "spam.".');
  expect(stderr).toContain('error (letter-case): The classes "spam" and "spam."');
  expect(stderr).toContain('error (abstentions): The predictions "spma" are never a label');
});

test("an input is never overwritten or counted twice", async () => {
  const input = file(BITS);
  for (const more of [["--save", input], ["--html", input], [input]])
    expect((await cli(["eval", input, ...more])).code).toBe(2);
  expect(readFileSync(input, "utf8")).toBe(BITS);
});

test("--skip-invalid counts by reason", async () => {
  const { stdout, stderr } = await run("label,score\n1,x\n1,y\n1\n2,1\n1,1\n", "--skip-invalid", "--json");
  expect(JSON.parse(stdout).count).toBe(1);
  expect(stderr).toMatch(
    /Skipped 4 rows:\n {2}2: score is not a finite number.*line 2.*\n {2}1: the row has more or fewer.*\n {2}1: label is not 0 or 1/,
  );
});

test.each([
  ["auc>=1", [], 0],
  ["confusion.fp<1", [], 1],
  ["precision > 0.6", [], 0],
  ["count==4", [], 0],
  ["precision>=0", ["--threshold", "2"], 1],
  ["intervals.auc.lower>0.9", ["--confidence", "0.95"], 1],
  ["slices.1.recall>=1", ["--by", "label"], 0],
  ["slices.2.recall>=0", ["--by", "label"], 1],
  ["accuracy>0.7", ["--window", "2"], 1],
])("--require %s with %j exits %d", async (condition, flags, code) => {
  expect((await run(BITS, "--require", condition, ...flags)).code).toBe(code);
});

test("a bounded figure passes only if all of its range does", async () => {
  const input = file(csv(events(500)));
  const { auc } = await json(cli(["eval", input, "--max-bins", "8", "--json"]));
  const codes = [`auc>=${auc.lower}`, `auc>=${auc.value}`, `auc<=${auc.value}`].map(
    async (condition) => (await cli(["eval", input, "--max-bins", "8", "--require", condition])).code,
  );
  expect(await Promise.all(codes)).toEqual([0, 1, 1]);
});

test("--labels says what found no match on each side, and names a bad label's own line", async () => {
  const predictions = "id,score\n1,0.9\n2,0.1\n2,0.1\n3,0.5\n";
  const labels = file("id;label\n2.0;0\n1;1\n8;1\n9;1\n");
  const { stdout, stderr } = await run(predictions, "--labels", labels, "--allow", "unpredicted-labels", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ count: 2, accuracy: 1 });
  expect(stderr).toMatch(/1 prediction with no label, 2 labels with no prediction.*\n.*repeats: 1 prediction/);
  expect((await run(predictions, "--labels", file("id,label\n9,1\n1,x\n", "truth.csv"))).stderr).toContain(
    'truth.csv line 3: label "x"',
  );
  expect((await run(predictions, "--labels", file("id,label\n1,1\n1,0\n"))).stderr).toContain(
    'line 3: id "1" has another label',
  );
});

describe("--jobs", () => {
  const random = seeded(2);
  const rows = events(30_000).map((event, i) => ({
    ...event,
    region: "abc"[i % 3],
    time: 1.7e12 + Math.floor(random() * 1e7),
  }));
  const text = csv(rows.map((row) => ({ ...row, note: '"1,1,a,1,x\n1,1,a,1,""x"""' })));
  const columnData = Object.keys(rows[0]).map((name) => ({
    name,
    data: rows.map((row) => row[name]),
    type: name === "region" ? "STRING" : "DOUBLE",
  }));

  test.each([
    ["CSV with quoted newlines", () => text],
    ["JSON Lines", () => rows.map((row) => JSON.stringify(row)).join("\n")],
    ["Parquet", () => Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 4000 }))],
  ])("gives the same slices, windows and bins for %s", async (_name, content) => {
    const input = file(content());
    const [one, two] = await Promise.all(
      ["1", "2"].map(async (jobs) => {
        const save = path();
        const { stdout } = await cli([
          "eval",
          input,
          "--jobs",
          jobs,
          "--shard-size",
          "100K",
          "--by",
          "region",
          "--window",
          "1h",
          "--step",
          "30m",
          "--json",
          "--save",
          save,
        ]);
        return {
          windows: stdout
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line)),
          saved: JSON.parse(readFileSync(save, "utf8")).overall,
        };
      }),
    );
    expect(two.saved.count).toBe(rows.length);
    expect(two.saved.scores.bins).toEqual(fill(new BinaryAccumulator(), rows).toJSON().scores.bins);
    expectClose(two.windows, one.windows);
  });

  test("names the first bad row by its true line, and saves nothing", async () => {
    const bad = file(`${text}1,oops,a,1,\n${text.slice(text.indexOf("\n") + 1)}1,again,a,1,\n`);
    const args = ["eval", bad, "--jobs", "2", "--shard-size", "100K"];
    expect(await cli([...args, "--save", path("never.json")])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining('line 60002: score "oops"'),
    });
    expect(existsSync(path("never.json"))).toBe(false);
    expect((await cli([...args, "--skip-invalid"])).stderr).toMatch(/2: score is not.*line 60002/);
  });
});

test("--origin moves the windows to a local midnight", async () => {
  const rows = "label,score,time\n1,1,2024-03-01T02:59Z\n1,1,2024-03-01T03:00Z\n";
  const { stdout } = await run(rows, "--window", "1d", "--origin", "2024-01-01T00:00-03:00");
  expect(stdout).toMatch(/2024-02-29 03:00.*\n2024-03-01 03:00/);
});

test("windows of a live pipe are printed as they close, and a closed output ends it quietly", async () => {
  const running = startCli(["eval", "-", "--window", "2", "--json"]);
  running.child.stdin.write("label,prediction\n1,1\n0,1\n");
  await running.waitFor(/"start":0,"end":2.*\n/);
  running.child.stdout.destroy();
  const feed = setInterval(() => running.child.stdin.write("1,1\n"), 5);
  expect(await running.ended.finally(() => clearInterval(feed))).toMatchObject({ code: 0, stderr: "" });
});

test("a closed output does not hide a failed requirement", async () => {
  const running = startCli(["eval", file(BITS), "--require", "accuracy>0.9"]);
  running.child.stdout.destroy();
  expect((await running.ended).code).toBe(1);
});

test("names cannot steer the terminal, in a report or an error", async () => {
  const evil = "\x1b[2J\x9b\u202e";
  for (const flags of [
    ["--by", "label"],
    ["--task", "binary"],
    ["--positive", "b"],
  ]) {
    const { stdout, stderr } = await run(`label,prediction\n${evil},${evil}\nb,b\nc,c\n`, ...flags);
    expect(stdout + stderr).toContain("\\u001b[2J\\u009b\\u202e");
    for (const character of ["\x1b", "\x9b", "\u202e"]) expect(stdout + stderr).not.toContain(character);
  }
});

test("--version and --help answer, and no command is a usage error", async () => {
  expect((await cli(["--version"])).stdout.trim()).toBe(
    JSON.parse(readFileSync(`${ROOT}package.json`, "utf8")).version,
  );
  expect(await cli(["eval", "--help"])).toMatchObject({ code: 0, stdout: expect.stringContaining("Examples:") });
  expect((await cli([])).code).toBe(2);
});

test("a first time window that the rows cover only in part is partial, in any order and on threads", async () => {
  const rows = Array.from({ length: 600 }, (_, i) => ({ time: 1_700_002_800 + 18 * i, label: 1, score: 0.9 }));
  for (const [some, flags, first] of [
    [rows, [], false],
    [rows.slice(100).toReversed(), [], true],
    [rows.slice(100).toReversed(), ["--jobs", "2", "--shard-size", "2K"], true],
    [rows.slice(100), ["--lateness", "1m"], true],
  ]) {
    const { stdout } = await run(csv(some), "--window", "1h", "--json", ...flags);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).partial),
    ).toEqual([first, false, true]);
  }
});

test("--bands slices a number, and a band holds its lower edge", async () => {
  const rows = "label;score;amount\n1;0,9;9,99\n1;0,1;10\n1;0,9;99,5\n1;0,9;100\n1;0,9;NA\n1;0,9;\n";
  const { slices } = await json(run(rows, "--bands", "amount=10,100", "--json"));
  const counts = Object.entries(slices).map(([name, { count }]) => [name, count]);
  expect(Object.fromEntries(counts)).toEqual({ "": 2, "..10": 1, "10..100": 2, "100..": 1 });
  expect((await run(`${rows}1;0,9;many\n`, "--bands", "amount=10")).stderr).toMatch(/line 8: amount "many"/);
  expect((await run(rows, "--bands", "amount=100,10")).stderr).toContain("rising numbers");
});

test("under --time-zone a date is that zone's day, and windows are named by its clock", async () => {
  const rows = "time,label,score\n2025-10-31,1,0.9\n2025-11-01,1,0.1\n2025-11-01,0,0.1\n";
  const flags = ["--window", "1mo", "--time-zone", "America/New_York"];
  const { stdout } = await run(rows, ...flags);
  expect(stdout).toMatch(/window start \(America\/New_York\).*\n2025-10-01 \D+1 .*\n2025-11-01 \D+2 /);
  expect((await run(rows, ...flags, "--origin", "2025-01-01")).stderr).toContain("cannot be used with");
});
