// The flags for input as other tools write it, and folders.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { expectClose } from "../../support/check.js";
import { csv, scratch } from "../../support/folder.js";
import { cli } from "../../support/processes.js";
import { events, seeded } from "../../support/simulate.js";

const { file, subfolder } = scratch();
const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

async function json(command, ...args) {
  const { code, stdout, stderr } = await cli([command, ...args, "--json", "--strict"]);
  expect(code, stderr).toBe(0);
  return { ...JSON.parse(stdout), stderr };
}

function folderOf(files) {
  const folder = subfolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

const ROWS = events(3000).map(({ label, score }, id) => ({ id, label, prediction: +(score >= 0.5), score }));
const CONFIDENT = ROWS.map((row) => ({ ...row, score: Math.max(row.score, 1 - row.score) }));

test("a confidence gives the figures of the positive class's score, also at another threshold", async () => {
  for (const more of [[], ["--threshold", "0.3"]]) {
    const { confusion, logLoss } = await json("eval", file(csv(ROWS)), ...more);
    expectClose(
      await json("eval", file(csv(CONFIDENT)), "--score-of", "predicted", ...more),
      { confusion, logLoss },
      1e-9,
    );
  }
  const atThreshold = await json("eval", file("label,score\n1,0.9\n"), "--score-of", "negative", "--threshold", "0.1");
  expect(atThreshold.recall).toBe(1);
});

test("--ignore can name the empty label, and a row that it leaves out may be bad in any other way", async () => {
  const input = file("label,score\n1,0.9\n,0.3\nNA,oops\n?,0.1\n-1.0,0.5\n0,0.2\n");
  const report = await json("eval", input, "--ignore=-1,", "--missing", "?");
  expect(report).toMatchObject({ count: 2, stderr: "Left out by --ignore: 4 rows with such a label.\n" });
  expect((await cli(["eval", input])).stderr).toContain("give --ignore an empty value");
});

test("only scores that are missing by a stated word are no finding", async () => {
  const input = file("label,prediction,score\n1,1,0.9\n0,0,-999\n0,0,\n0,0,0.1\n");
  expect((await cli(["eval", input, "--missing=-999"])).stderr).toContain("Of 4 events, only 2 have a score");
  expect((await json("eval", input, "--missing=-999,")).scoredCount).toBe(2);
});

test("ignored rows keep joined files in step, and are not taken for rows with no partner", async () => {
  const abstaining = ROWS.map((row) => ({ ...row, prediction: row.id % 7 ? row.prediction : "skip" }));
  const padded = ROWS.map((row) => ({ ...row, label: row.id % 5 ? row.label : -100 }));
  const count = ROWS.filter(({ id }) => id % 7 && id % 5).length;
  const [a, b, ignore] = [file(csv(abstaining)), file(csv(padded)), "--ignore=skip,-100"];
  expect((await json("eval", a, "--labels", b, ignore)).count).toBe(count);
  for (const more of [[], ["--id", "id"]])
    expect(await json("compare", a, b, ignore, ...more)).toMatchObject({ count, changed: { fixed: 0, broken: 0 } });
});

test("labels with no prediction are a finding, and a row that is merely repeated is not", async () => {
  const labels = file(csv(ROWS));
  expect((await cli(["eval", file(csv(ROWS.slice(10))), "--labels", labels])).stderr).toContain(
    "error (unpredicted-labels): The label file has 10 labels with no prediction",
  );
  expect((await json("eval", file(csv([...ROWS, ROWS[0]])), "--labels", labels)).count).toBe(3000);
});

test("a finding of one of two models says which", async () => {
  const { stderr } = await cli(["compare", file(csv(ROWS)), file(csv(CONFIDENT))]);
  expect(stderr).toMatch(
    /^error \(scores-contradict\): For the candidate: .* --candidate-score-of to predicted.\nNo figures/,
  );
});

test("a list of scores is read in the order of --classes, from JSON or from a cell", async () => {
  const rows = [
    ["b", [0.7, 0.3]],
    ["a", [0.4, 0.6]],
    ["a", [0.8, 0.2]],
  ];
  const inputs = [
    [file(lines(rows.map(([label, scores]) => ({ label, scores }))))],
    [file(lines(rows.map(([label, p]) => ({ label, out: { p } })))), "--scores", "out.p"],
    [file(`label,p\n${rows.map(([label, p]) => `${label},[${p.join(" ")}]\n`).join("")}`), "--scores", "p"],
  ];
  for (const input of inputs)
    expectClose(await json("eval", ...input, "--classes", "b,a"), {
      classes: ["b", "a"],
      confusion: [
        [1, 0],
        [1, 1],
      ],
    });
  expect((await cli(["eval", ...inputs[0]])).stderr).toContain("needs --classes");
});

test("a nested column that no row has is refused, and a column with that very name comes first", async () => {
  const input = file(lines([{ label: 1, prediction: 1, out: { p: 0.1, q: 0.2 }, "out.p": 0.9 }]));
  expect((await json("eval", input, "--score", "out.p")).brier).toBeCloseTo(0.01);
  expect((await cli(["eval", input, "--score", "out.r"])).stderr).toContain('there is no field "out.r"');
});

test("with --other, no answer of a language model vanishes or becomes a class", async () => {
  const answers = ["yes", "no", "Sure!", "", "N/A", "[1]"].map((prediction) => ({
    label: prediction === "no" ? "no" : "yes",
    prediction,
  }));
  for (const input of [
    file(csv(answers)),
    file(lines([...answers.slice(0, 5), { label: "yes", prediction: { error: 429 } }])),
  ])
    expectClose(await json("eval", input, "--classes", "yes,no", "--other", "junk"), {
      count: 6,
      accuracy: 1 / 3,
      classes: ["yes", "no", "junk"],
    });
});

test("a folder is its data files in order, with its partitions as columns", async () => {
  const part = (label) => `label,score\n${label},0.9\n`;
  const folder = folderOf({
    "day=1/city=S%C3%A3o Paulo/part-0.csv": "",
    "day=1/city=S%C3%A3o Paulo/part-1.csv.gz": gzipSync(""),
    "day=1/city=S%C3%A3o Paulo/part-2.csv": part(1),
    "day=1/city=S%C3%A3o Paulo/part-10.csv": part(0),
    "day=2/city=__HIVE_DEFAULT_PARTITION__/000000_0": part(1),
    "day=2/.part-0.crc": "x",
    "_temporary/0/part-0.csv": part(0),
    _SUCCESS: "{}",
  });
  expectClose(await json("eval", folder, "--by", "city"), {
    overall: { count: 3 },
    slices: { "São Paulo": { count: 2 }, "": { count: 1 } },
  });
  const { stdout } = await cli(["eval", folder, "--window", "1", "--json"]);
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).report.accuracy),
  ).toEqual([1, 0, 1]);
  expect((await cli(["eval", folder, join(folder, "day=2")])).stderr).toContain("is named twice");
});

test("a label file may be a folder, and one with no data, or with a table's old versions, is refused", async () => {
  const labels = folderOf({ "a.csv": csv(ROWS.slice(0, 9)), "b.csv": csv(ROWS.slice(9)) });
  expect((await json("eval", file(csv(ROWS)), "--labels", labels)).count).toBe(3000);
  expect((await cli(["eval", folderOf({ _SUCCESS: "" })])).stderr).toContain("has no data files");
  expect((await cli(["eval", folderOf({ "_delta_log/0.json": "{}", "a.csv": csv(ROWS) })])).stderr).toContain(
    "versioned table",
  );
});

test.each([
  ["multiclass", { label: "[a]", prediction: "[a]" }, { label: "b", prediction: "b" }],
  ["multilabel", { label: "a", prediction: "a" }, { label: "['a', 'b']", prediction: "a" }],
  ["multilabel", { label: 1, prediction: 1 }, { label: [1, 2], prediction: [1] }],
  ["multiclass", { label: 1, prediction: 1 }, { label: 0, scores: { 0: 0.6, 1: 0.4 } }],
])("the task is %s wherever the one telling row stands: %#", async (kind, usual, telling) => {
  const bulk = lines(Array(3000).fill(usual));
  for (const text of [bulk + lines([telling]), lines([telling]) + bulk])
    expect(JSON.parse((await cli(["eval", file(text), "--json", "--allow", "missing-scores"])).stdout)).toMatchObject({
      kind,
      count: 3001,
    });
});

test("a gate may spell a slice or a class as the file does", async () => {
  const input = file("label,prediction,v,ok\n2.0,2.0,1.0,TRUE\n3.0,3.0,1.0,TRUE\n");
  await json("eval", input, "--by", "v,ok", "--require", `slices['["1.0","TRUE"]'].perClass["2.0"].recall>=1`);
});

test.each([
  ["_spark_metadata/0", "out"],
  ["_spark_metadata/0", "out/day=1"],
  ["_delta_log/0.json", "out/day=1"],
  ["metadata/v1.metadata.json", "out/data"],
])(
  "a table with a log in %s is refused from %s, and its files are read only when that is allowed",
  async (log, part) => {
    const root = folderOf({ [`out/${log}`]: "v1", [`${part}/part-0.csv`]: csv(ROWS) });
    expect(await cli(["eval", join(root, part)])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("uncommitted"),
    });
    const one = join(root, part, "part-0.csv");
    expect((await cli(["eval", one])).stderr).toContain("error (table-files)");
    expect((await json("eval", one, "--allow", "table-files")).count).toBe(3000);
  },
);

test("an id may take several columns, which the label file may call otherwise", async () => {
  const keyed = ROWS.map(({ id, label, score }) => ({ user: id % 50, item: Math.floor(id / 50), label, score }));
  const labels = file(csv(keyed.toReversed().map(({ user, item, label }) => ({ u: user, i: item, label }))));
  const predictions = file(csv(keyed.map(({ label: _, ...row }) => row)));
  const { confusion } = await json("eval", file(csv(ROWS)));
  expect(await json("eval", predictions, "--labels", labels, "--id", "user,item", "--label-id", "u,i")).toMatchObject({
    confusion,
  });
  expect((await cli(["eval", predictions, "--labels", labels, "--id", "user,item"])).stderr).toContain(
    '"user" for --label-id',
  );

  const padded = file(csv([...keyed, ...keyed.slice(0, 7)]));
  expect(await json("eval", padded, "--id", "user,item", "--jobs", "2")).toMatchObject({ confusion });
  expect((await json("eval", padded, "--id", "user", "--keep-repeats")).count).toBe(3007);
  expect(await cli(["eval", padded, "--id", "user"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/differing-repeats.*several columns/),
  });
});

const CLASSES = ["anger", "calm", "joy"];
const RANKED = ((random) =>
  Array.from({ length: 60 }, (_, i) => {
    const odds = CLASSES.map((_, k) => random() * (k === i % 3 ? 3 : 1));
    const scores = odds.map((each) => each / odds.reduce((a, b) => a + b));
    const pairs = CLASSES.map((name, k) => [name, scores[k]]).sort((a, b) => b[1] - a[1]);
    return {
      label: CLASSES[i % 3],
      scores,
      pairs,
      names: pairs.map(([name]) => name),
      sorted: pairs.map(([, score]) => score),
    };
  }))(seeded(1));
const ranked = (shape) => file(lines(RANKED.map((row) => ({ label: row.label, ...shape(row) }))));
const inPython = (shape) => file(`label,out\n${RANKED.map((row) => `${row.label},"${shape(row)}"\n`).join("")}`);

test.each([
  [() => ranked(({ pairs }) => ({ out: pairs.map(([label, score]) => ({ label, score })) }))],
  [() => ranked(({ pairs }) => ({ out: [pairs.map(([className, probability]) => ({ className, probability }))] }))],
  [() => ranked(({ pairs }) => ({ out: pairs }))],
  [
    () =>
      inPython(
        ({ pairs }) => `[${pairs.map(([name, score]) => `{'label': '${name}', 'score': ${score}}`).join(", ")}]`,
      ),
  ],
  [() => inPython(({ pairs }) => `[${pairs.map(([name, score]) => `('${name}', ${score})`).join(", ")}]`)],
  [() => inPython(({ pairs }) => `{${pairs.map(([name, score]) => `'${name}': ${score}`).join(", ")}}`)],
  // The list beside these is a ranking, and not their order.
  [() => ranked(({ scores, names }) => ({ out: scores, top: names }))],
])("scores that name their classes give the figures of scores in order: %#", async (input) => {
  const { confusion, logLoss } = await json(
    "eval",
    ranked(({ scores }) => ({ scores })),
    "--classes",
    `${CLASSES}`,
  );
  expectClose(await json("eval", input(), "--scores", "out", "--classes", `${CLASSES}`), { confusion, logLoss });
});

test.each([
  [({ names, sorted }) => ({ displayNames: names, confidences: sorted }), "confidences", "displayNames"],
  [({ names, sorted }) => ({ out: { labels: names, scores: sorted } }), "out.scores", "out.labels"],
])(
  "a list of scores beside a list of their classes is refused until that is named: %#",
  async (shape, scores, names) => {
    const { accuracy } = await json(
      "eval",
      ranked(({ scores }) => ({ scores })),
      "--classes",
      `${CLASSES}`,
    );
    for (const more of [[], ["--classes", `${CLASSES}`]]) {
      const args = [ranked(shape), "--scores", scores, ...more];
      expect((await cli(["eval", ...args])).stderr).toContain(`"${names}". Name that column with --score-classes.`);
      expectClose(await json("eval", ...args, "--score-classes", names), { accuracy });
    }
  },
);

test("sorted scores with no classes beside them are a finding", async () => {
  const { stderr } = await cli(["eval", ranked(({ sorted }) => ({ scores: sorted })), "--classes", `${CLASSES}`]);
  expect(stderr).toContain("error (sorted-scores)");
});
