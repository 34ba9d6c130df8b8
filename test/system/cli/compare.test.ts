import { readFileSync } from "node:fs";
import { marked } from "marked";
import { expect, test } from "vitest";
import { censusEvents } from "../../support/census.js";
import { expectClose, SHARED, sharedPath } from "../../support/check.js";
import { csv, scratch } from "../../support/folder.js";
import { cli } from "../../support/processes.js";
import { normal, seeded, shuffled, sigmoid } from "../../support/simulate.js";
import { comparisonOf, twoModels } from "../../support/two-models.js";

const { file, path } = scratch();
const EVENTS = twoModels(1, { rows: 900, gain: -0.5, perUser: 3 });
const rowsOf = (side, events = EVENTS) =>
  events.map((event, i) => ({ id: `e${i}`, label: event.label, score: event[side].score, user: event.user }));
const [BASELINE, CANDIDATE] = ["baseline", "candidate"].map((side) => rowsOf(side));
const BOTH = BASELINE.map((row, i) => ({ ...row, next: CANDIDATE[i].score, time: 1_700_000_000_000 + i * 1000 }));
const compare = (tables, ...flags) => cli(["compare", ...tables.map((rows) => file(csv(rows))), ...flags]);
const json = async (run) => JSON.parse((await run).stdout);
const NEXT = ["--candidate-score", "next"];
/** A few rows with no id are left out one at a time. */
const EACH_ROW = { groups: 1000 };

test("one file, two by row, two by id, a label file, threads and merged shards all give the library's report", async () => {
  const expected = comparisonOf(EVENTS, EACH_ROW);
  expectClose(await json(compare([BOTH], ...NEXT, "--json")), expected, 1e-10);
  expectClose(await json(compare([BOTH], ...NEXT, "--json", "--jobs", "2", "--shard-size", "8K")), expected, 1e-10);
  expectClose(
    await json(compare([BASELINE, CANDIDATE.map(({ score }) => ({ next: score }))], ...NEXT, "--json")),
    expected,
    1e-10,
  );
  for (const [k, part] of [BOTH.slice(0, 500), BOTH.slice(500)].entries())
    await compare([part], ...NEXT, "--save", path(`${k}.json`));
  const merged = await json(cli(["merge", path("0.json"), path("1.json"), path("1.json"), "--json"]));
  const { baseline, candidate, changed, difference } = expected;
  expectClose(merged, { baseline, candidate, changed, difference: { auc: { value: difference.auc.value } } }, 1e-10);
  // The error from 32 groups is itself uncertain by an eighth.
  expect(Math.abs(Math.log(merged.difference.auc.standardError / difference.auc.standardError))).toBeLessThan(0.375);

  const byId = comparisonOf(EVENTS.map((event, i) => ({ ...event, id: `e${i}` })));
  const mixed = shuffled(CANDIDATE, seeded(1));
  expectClose(await json(compare([BASELINE, mixed], "--id", "id", "--json", "--strict")), byId);
  expectClose(await json(compare([BASELINE, mixed], "--json")), byId);
  const bare = [BASELINE, mixed].map((rows) => rows.map(({ id, score }) => ({ id, score })));
  expectClose(await json(compare(bare, "--labels", file(csv(mixed)), "--json")), byId);
  expectClose(
    await json(compare([BASELINE, CANDIDATE], "--cluster", "user", "--json")),
    comparisonOf(EVENTS, { cluster: "user" }),
  );
});

test("the text leads with the verdicts, and then names the slices and classes that got worse", async () => {
  const rows = Array.from({ length: 900 }, (_, i) => {
    const [label, country] = [["cat", "dog", "eel"][i % 3], i < 300 ? "DE" : "US"];
    return {
      label,
      country,
      old: i % 10 === 0 ? "cat" : label,
      new: i % 10 === 0 || (country === "DE" && label === "eel") ? "cat" : label,
    };
  });
  const { stdout } = await compare([rows], "--prediction", "old", "--candidate-prediction", "new", "--by", "country");
  expect(stdout).toMatch(/^figure +the candidate is.*\naccuracy +worse +0\.9333 +0\.8333 +-0\.1000/);
  expect(stdout).toMatch(/fixes 0 and breaks 90.*These got worse, allowing for the \d+ figures.*country DE +accuracy/s);
  expect(stdout).toMatch(/class eel +recall/);
  expect(stdout).not.toMatch(/country US|class dog/);
});

test("gates: a worse model fails, itself passes, too few rows fail, and a program can read the verdicts", async () => {
  const gate = ["--require", "difference.auc.lower>=-0.005", "--json"];
  const worse = await compare([BASELINE, CANDIDATE], ...gate);
  expect([worse.code, JSON.parse(worse.stdout).requirements]).toMatchObject([
    1,
    [{ condition: gate[1], passed: false, value: expect.any(Number) }],
  ]);
  const same = file(csv(BASELINE));
  expect((await cli(["compare", same, same, ...gate, "--strict", "--max-bins", "8"])).code).toBe(0);
  expect(await compare([BASELINE.slice(0, 20), BASELINE.slice(0, 20)], ...gate)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("n/a"),
  });
  const { stdout } = await compare([BOTH], ...NEXT, "--window", "450", ...gate);
  const windows = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(windows).toMatchObject([0, 450].map((start) => ({ start, requirements: [{ passed: false }] })));
  expectClose(windows[1].report, comparisonOf(EVENTS.slice(450)), 1e-10);
  expect((await compare([BOTH], ...NEXT, "--window", "10m")).stdout).toMatch(
    /^window start.*Δ AUC\n2023-11-14 22:10 \(partial\) +400 +-0\./,
  );
});

test.each([
  [
    CANDIDATE.with(5, { ...CANDIDATE[5], label: 1 - CANDIDATE[5].label }),
    ["--skip-invalid", "--by-row"],
    /line 7: label "\d" is not "\d", as in .* line 7\. .* --id/,
  ],
  [
    CANDIDATE.with(5, { ...CANDIDATE[5], label: 1 - CANDIDATE[5].label }).toReversed(),
    ["--id", "id"],
    /line 896: label .* line 7\./,
  ],
  [CANDIDATE.slice(0, 899), ["--by-row"], /line 901: .* has ended, so the files differ in length/],
  [[...CANDIDATE, CANDIDATE[0]], ["--by-row"], /line 902: the files differ in length: the baseline has ended/],
  [CANDIDATE.with(2, { ...CANDIDATE[2], score: "" }), [], /line 4: candidate\.prediction is missing/],
  [CANDIDATE.map((row) => ({ ...row, id: `other ${row.id}` })), ["--id", "id"], /no id is in both files/],
])("files that are not of the same events are refused by their row: %#", async (rows, flags, message) => {
  expect(await compare([BASELINE, rows], ...flags)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("a bad row on either side is skipped on both, so that the rest stay in step", async () => {
  const spoilt = (rows, ...at) => rows.map((row, i) => (at.includes(i) ? { ...row, score: "oops" } : row));
  const tables = [spoilt(BASELINE, 3, 10, 899), spoilt(CANDIDATE, 0, 10, 500)];
  const run = compare(tables, "--skip-invalid", "--by-row", "--json");
  const kept = EVENTS.filter((_, i) => ![0, 3, 10, 500, 899].includes(i));
  expectClose(await json(run), comparisonOf(kept, EACH_ROW), 1e-10);
  expect((await run).stderr).toContain("note (skipped-pairs): Both models are judged without the 5 rows");
});

test.each([
  ["classes with scores", (own) => ({ label: own.label, scores: own.scores }), []],
  ["sparse scores", (own) => ({ label: own.label, scores: own.best }), ["--sparse-scores"]],
  ["scores with gaps", (own) => ({ label: own.label, scores: { cat: null, ...own.best } }), ["--sparse-scores"]],
  ["lists of labels", (own) => ({ label: [own.label], prediction: Object.keys(own.best) }), []],
])("%s in another order give by id what they give in one order, row by row", async (_, rowOf, flags) => {
  const random = seeded(3);
  const [baseline, candidate] = [0, 1].map(() =>
    Array.from({ length: 600 }, (_, i) => {
      const [names, odds] = [["cat", "dog", "eel"], [0, 1, 2].map((k) => random() + +(k === i % 3) / 2)];
      const entries = shuffled(
        names.map((name, k) => [name, odds[k] / (odds[0] + odds[1] + odds[2])]),
        random,
      );
      const [scores, best] = [entries, entries.filter(([, score]) => score > 0.3)].map(Object.fromEntries);
      return { id: `e${i}`, ...rowOf({ label: names[i % 3], scores, best }) };
    }),
  );
  const run = (theirs, ...more) => {
    const files = [baseline, theirs].map((rows) => file(rows.map((row) => JSON.stringify(row)).join("\n")));
    return json(cli(["compare", ...files, ...flags, ...more, "--json"]));
  };
  const { baseline: first, candidate: second, changed } = await run(candidate, "--by-row");
  expect([second.count, changed.fixed > 0]).toEqual([600, true]);
  expectClose(
    await run(shuffled(candidate, random), "--id", "id"),
    { baseline: first, candidate: second, changed },
    1e-10,
  );
});

test("by id, a candidate's bad rows and equal repeats leave the rest paired, and a repeat that differs is refused", async () => {
  const mixed = shuffled(CANDIDATE, seeded(2));
  const bad = (i) => ({ ...mixed[i], id: `bad ${i}`, score: "oops" });
  // Each bad row ends a batch, and some batches hold nothing but repeats.
  const untidy = mixed.flatMap((row, i) => (i % 50 === 7 ? [row, bad(i), mixed[i - 7], bad(i), mixed[i - 1]] : row));
  expectClose(
    await json(compare([BASELINE, untidy], "--id", "id", "--skip-invalid", "--allow", "repeated-ids", "--json")),
    comparisonOf(EVENTS.map((event, i) => ({ ...event, id: `e${i}` }))),
  );
  expect(await compare([BASELINE, [...mixed, { ...mixed[3], score: 0.5 }]], "--id", "id")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/line 902: id .* has another prediction further up/),
  });
});

test("by id, a repeat whose score is -0 where the first had 0 is the same prediction", async () => {
  const [first, ...rest] = CANDIDATE;
  const once = [{ ...first, score: "0.0" }, ...rest];
  const run = (rows) => json(compare([BASELINE, rows], "--id", "id", "--allow", "repeated-ids", "--json"));
  expect((await run([...once, { ...first, score: "-0.0" }])).difference).toEqual((await run(once)).difference);
});

test.each([
  [CANDIDATE.slice(100), ["--id", "id"], "Only the baseline has 100 ids"],
  [CANDIDATE.map((row, i) => ({ ...row, prediction: 1, score: i < 9 ? "" : row.score })), [], "the candidate for 891"],
  [CANDIDATE, ["--score", "user", "--score", "score"], '--score takes one value, and was given "user", "score"'],
])(
  "models that were not put to the same test are compared only when that is allowed: %#",
  async (rows, flags, message) => {
    const stopped = await compare([BASELINE, rows], ...flags);
    expect(stopped).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
    const [, codes] = /--allow (\S+)\./.exec(stopped.stderr);
    expect((await compare([BASELINE, rows], ...flags, "--allow", codes, "--strict")).code).toBe(0);
  },
);

test.each([
  [113, 2, []],
  [113, 2, ["--jobs", "2", "--shard-size", "1K"]],
  [3000, 2, ["--by", "half"]],
  [3000, 2, ["--window", "1h"]],
  [1500, 40, ["--scores", "old", "--candidate-scores", "new"]],
])("%d rows of %d classes with no id give one report in any order: %j", async (length, classes, flags) => {
  const random = seeded(length);
  const scoresFor = (label) => {
    const odds = Array.from({ length: classes }, (_, k) => random() * (k === label ? 4 : 1));
    return { ...odds.map((each) => each / odds.reduce((a, b) => a + b)) };
  };
  const rows = Array.from({ length }, (_, i) => {
    const [label, half, time] = [i % classes, i % 3 > 0, 1_700_000_000 + (i % 5) * 1800];
    const [prediction, next] = [0.8, 0.9].map((right) => (random() < right ? label : 1 - label));
    return classes > 2
      ? { label, old: scoresFor(label), new: scoresFor(label) }
      : { label, prediction, next, half, time };
  });
  const named = classes > 2 ? flags : [...flags, "--candidate-prediction", "next"];
  const differences = async (seed) => {
    const input = file(
      shuffled(rows, seeded(seed))
        .map((row) => JSON.stringify(row))
        .join("\n"),
    );
    const first = JSON.parse((await cli(["compare", input, ...named, "--json"])).stdout.split("\n")[0]);
    return (first.report ?? first.slices?.true ?? first).difference;
  };
  const [first, ...others] = await Promise.all([1, 2, 3].map(differences));
  expect(first.mcc.standardError).toBeGreaterThan(0);
  for (const other of others) expectClose(other, first, 1e-9);
});

test("rows that are alike are dealt out as chance would, in one run and across merged shards", async () => {
  const random = seeded(5);
  const shards = Array.from({ length: 6 }, () =>
    Array.from({ length: 1280 }, () => ({ label: 1, prediction: +(random() < 0.7), next: +(random() < 0.7) })),
  );
  for (const [k, rows] of shards.entries())
    await compare([rows], "--candidate-prediction", "next", "--save", path(`alike-${k}`));
  // Each row changes recall by 1 or -1 with chance 0.42.
  const exact = Math.sqrt(0.42 / (6 * 1280));
  for (const run of [
    compare([shards.flat()], "--candidate-prediction", "next", "--json"),
    cli(["merge", ...shards.map((_, k) => path(`alike-${k}`)), "--json"]),
  ])
    expect(Math.abs(Math.log((await json(run)).difference.recall.standardError / exact))).toBeLessThan(0.375);
});

/** Adds the flags that each error names, as a user would, until there are figures. */
async function followingAdvice(tables, flags) {
  for (let tries = 0, all = flags; tries < 3; tries++) {
    const { code, stdout, stderr } = await compare(tables, ...all, "--json");
    if (code === 0) return JSON.parse(stdout);
    const advice = [...stderr.matchAll(/(?:[Ss]et|add|with) (--(?!allow)[\w-]+):? (?:to )?([\w.]*\w)/g)];
    all = [...all, ...advice.flatMap(([, flag, value]) => [flag, value])];
  }
}

const SLIPS = {
  sound: (score) => score,
  backwards: (score) => 1 - score,
  logits: (score) => Math.log(score / (1 - score)),
};

test.each([
  ["backwards", "sound"],
  ["sound", "backwards"],
  ["backwards", "backwards"],
  ["logits", "sound"],
  ["sound", "logits"],
  ["logits", "backwards"],
])("the advice on a %s baseline and a %s candidate leads to the right figures", async (first, second) => {
  const [baseline, candidate] = [BASELINE, CANDIDATE].map((rows, side) =>
    rows.map((row) => ({ ...row, score: SLIPS[[first, second][side]](row.score) })),
  );
  const { changed, difference } = comparisonOf(EVENTS);
  const expected = {
    changed,
    difference: { auc: { value: difference.auc.value }, f1: { value: difference.f1.value } },
  };
  expectClose(await followingAdvice([baseline, candidate], []), expected);
  expectClose(
    await followingAdvice([baseline.map((row, i) => ({ ...row, next: candidate[i].score }))], NEXT),
    expected,
  );
});

test("files that are matched by row, and have another column of ids in another order, are stopped and then matched by it", async () => {
  const keyed = (rows) => rows.map(({ id, ...row }) => ({ requestId: id, ...row }));
  const unlabelled = keyed(CANDIDATE).map(({ requestId, score }) => ({ requestId, score }));
  const tables = [keyed(BASELINE), shuffled(unlabelled, seeded(2))];
  const { changed } = comparisonOf(EVENTS);
  expect((await compare(tables)).stderr).toContain("error (other-order)");
  expectClose(await followingAdvice(tables, []), { changed });
  expectClose(await json(compare([keyed(BASELINE), unlabelled], "--json")), { changed });
});

test("a candidate's own threshold is used with named classes, in a second file, and for many labels", async () => {
  const named = (rows, factor) =>
    rows.map(({ label, score }) => ({ label: label ? "spam" : "ham", score: score * factor }));
  const tables = [named(BASELINE, 1), named(BASELINE, 0.25)];
  const { stdout } = await compare(tables, "--positive", "spam", "--candidate-threshold", "0.125");
  expect(stdout).toMatch(
    /fixes 0 and breaks 0.*baseline's prediction is score >= 0.5, and the candidate's is score >= 0.125/s,
  );
  const tagged = BASELINE.map(({ label, score }) => ({ label: label ? "[a]" : "[]", a: score, b: score / 4 }));
  const flags = ["--scores", "a=a", "--candidate-scores", "a=b", "--candidate-threshold", "0.125", "--json"];
  expect((await json(compare([tagged], ...flags))).changed).toEqual({ fixed: 0, broken: 0 });
});

test.each([
  [[], /Give a second file/],
  [["--candidate-score", "nxt"], /no column "nxt" for --candidate-score\. The closest is "next"/],
  [["--candidate-score", "user"], /line 2: candidate\.score "1 0" is not a finite number/],
  [[...NEXT, "--json", "--markdown", "-"], /both need standard output/],
])("wrong flags say what to do: %j", async (flags, message) => {
  expect(await compare([BOTH], ...flags)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test("in Markdown, every command's names stay text, and the verdicts and findings are there", async () => {
  const names = ["<b>@all</b> | [x](y)", "`` a\\|b *c* `"];
  const rows = BOTH.map((row, i) => ({ ...row, next: row.score / 2, country: names[i % 2] }));
  const input = file(csv(rows), "<i>.csv");
  const flags = ["--by", "country", "--score", "score", "--score", "score", "--markdown", "-"];
  await cli(["eval", input, "--by", "country", "--save", path("saved.json")]);
  for (const args of [
    ["eval", input, ...flags, "--require", "auc>0.99"],
    ["compare", input, ...NEXT, ...flags, "--require", "difference.auc>0"],
    ["estimate", input, "--reference", input, ...flags, "--require", "estimated.auc>0.99"],
    ["merge", path("saved.json"), "--expect", "1", "--expect", "1", "--markdown", "-", "--require", "auc>0.99"],
  ]) {
    const { stdout } = await cli(args);
    const html = marked.parse(stdout);
    expect(html).toMatch(/1 of 1 failed.*FAILED.*takes one value/s);
    expect(html).toContain("&lt;b&gt;@all&lt;/b&gt; | [x](y)</code></td>");
    expect(html).toContain("`` a\\u005c|b *c* `</code></td>");
    expect(html.replace(/<code>.*?<\/code>/g, "")).not.toMatch(/<[biae][ >m]|@all/);
    expect(stdout.split("\n").length).toBeLessThan(50);
  }
});

test("--choose-threshold gives a threshold that does what it says, and can be gated on", async () => {
  const input = file(csv(BASELINE));
  const { chosenThreshold } = await json(cli(["eval", input, "--choose-threshold", "recall>=0.9", "--json"]));
  expect(chosenThreshold.recall).toBeGreaterThanOrEqual(0.9);
  expect((await json(cli(["eval", input, "--threshold", `${chosenThreshold.threshold}`, "--json"]))).confusion).toEqual(
    chosenThreshold.confusion,
  );
  const gated = await cli([
    "eval",
    input,
    "--choose-threshold",
    "cost=1:20",
    "--require",
    "chosenThreshold.recall>0.95",
    "--markdown",
    path("r.md"),
  ]);
  expect([gated.code, gated.stdout, readFileSync(path("r.md"), "utf8")]).toEqual([
    0,
    ...Array(2).fill(expect.stringContaining("For cost=1:20, use --threshold 0.")),
  ]);
  expect((await cli(["eval", input, "--choose-threshold", "recall>=2"])).stderr).toContain("cost=1:20");
});

test.runIf(SHARED)("a degraded census model is worse, though the two intervals overlap", async () => {
  const random = seeded(1);
  const rows = censusEvents().map(({ label, score }) => ({
    label,
    score,
    next: sigmoid(Math.log(score / (1 - score)) + 0.3 * normal(random)),
  }));
  const { baseline, candidate, difference } = await json(compare([rows], ...NEXT, "--json"));
  expect(candidate.intervals.auc.upper).toBeGreaterThan(baseline.intervals.auc.lower);
  expect(difference.auc.verdict).toBe("worse");
  const midterms = [
    "compare",
    sharedPath("data", "fte_midterms_2018.csv"),
    "--label",
    "Democrat_Won",
    "--score",
    "lite",
    "--candidate-score",
    "deluxe",
  ];
  expect((await cli(midterms)).stdout).toMatch(/AUC +better +0\.9929 +0\.9948.*fixes 12 and breaks 4/s);
});
