import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BinaryAccumulator, SlicedAccumulator, TrafficAccumulator } from "../../../src/index.js";
import { CENSUS, censusEvents, unlabelled } from "../../support/census.js";
import { expectClose, fill, SHARED, throughJson } from "../../support/check.js";
import { csv, scratch } from "../../support/folder.js";
import { cli } from "../../support/processes.js";
import { events } from "../../support/simulate.js";

const { file, path } = scratch();
const inCountries = (some) => some.map((event, i) => ({ ...event, country: i % 3 ? "DE" : "BR" }));
const HEALTHY = inCountries(events(3000));
const LIVE = inCountries(unlabelled(events(1500, undefined, 2)).map(({ score }) => ({ score: score * 0.8 })));
const [reference, live] = [file(csv(HEALTHY)), file(csv(LIVE))];
const estimate = (...flags) => cli(["estimate", live, "--reference", reference, ...flags]);
const json = async (running) => {
  const { stdout, stderr, code } = await running;
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
};

test.skipIf(!SHARED)(
  "the census windows have the known estimates and distances, and a gate fails on the third",
  async () => {
    const all = censusEvents();
    const files = [file(csv(unlabelled(all.slice(15_000)))), "--reference", file(csv(all.slice(0, 15_000)))];
    const flags = ["--window", "5000", "--json", "--require", "estimated.recall>=0.7"];
    const { stdout, stderr, code } = await cli(["estimate", ...files, ...flags]);
    const reports = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).report);
    for (const name of ["auc", "recall"])
      expectClose(
        reports.map(({ estimated }) => estimated[name]),
        CENSUS[name],
        0.01,
      );
    expectClose(
      reports.map(({ drift }) => drift.distance),
      CENSUS.distance,
      0.005,
    );
    expect([code, stderr]).toEqual([1, expect.stringMatching(/FAILED estimated.recall>=0.7.*10000 to 15000/)]);
  },
);

test("--json gives the library's report from rows, from a snapshot, from late labels and on threads", async () => {
  const sliced = (make, some) => fill(new SlicedAccumulator(make, { by: "country" }), some);
  const healthy = sliced(() => new BinaryAccumulator(), HEALTHY);
  const expected = throughJson(
    sliced(() => new TrafficAccumulator(), LIVE).report({ reference: healthy, confidence: 0.95 }),
  );
  await cli(["eval", reference, "--by", "country", "--save", path("healthy.json")]);
  const numbered = HEALTHY.map((event, id) => ({ ...event, id }));
  const labels = file(csv(numbered.map(({ id, label }) => ({ id, label }))));
  for (const flags of [
    [reference],
    [path("healthy.json")],
    [file(csv(unlabelled(numbered))), "--labels", labels, "--id", "id"],
    [reference, "--jobs", "2", "--shard-size", "5000"],
  ])
    expectClose(
      await json(cli(["estimate", live, "--by", "country", "--json", "--reference", ...flags])),
      expected,
      1e-9,
    );
});

test("labels in the live file change nothing, and every form of the report names the blind spot", async () => {
  const flipped = file(csv(LIVE.map((event) => ({ ...event, label: +(event.score < 0.5) }))));
  const [text, other] = await Promise.all([
    estimate("--html", path("r.html")),
    cli(["estimate", flipped, "--reference", reference]),
  ]);
  expect(other.stdout).toBe(text.stdout);
  expect(text.stdout).toMatch(/^est\. recall +0\.\d{3} +\(0\.\d{3} to 0\.\d{3}\)$/m);
  for (const shown of [text.stdout, readFileSync(path("r.html"), "utf8"), (await estimate("--json")).stderr])
    expect(shown).toContain("blind to a change in what the inputs mean");
});

test("a snapshot gives its positive class and threshold to the rows", async () => {
  const named = HEALTHY.map(({ label, score }) => ({ label: label ? "fraud" : "fine", score }));
  const options = { positive: "fraud", threshold: 0.3 };
  const saved = file(JSON.stringify(fill(new BinaryAccumulator(options), named)));
  const { predicted } = await json(cli(["estimate", live, "--reference", saved, "--json"]));
  expectClose(predicted.positive, LIVE.filter(({ score }) => score >= 0.3).length / LIVE.length);
  expect(await cli(["estimate", live, "--reference", saved, "--threshold", "0.5"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("threshold is 0.3 in it, and 0.5 here"),
  });
});

test("saved traffic merges into the whole", async () => {
  const parts = [path("a.json"), path("b.json")];
  for (const [k, part] of parts.entries())
    await cli(["estimate", file(csv(LIVE.filter((_, i) => i % 2 === k))), "--reference", reference, "--save", part]);
  const { count, predicted, scoreQuantiles } = await json(estimate("--json"));
  expectClose(await json(cli(["merge", ...parts, "--json"])), { count, predicted, scoreQuantiles });
});

test("many classes get accuracy alone", async () => {
  const rows = (p, length) =>
    Array.from({ length }, (_, i) => ({ label: i % 10 < p * 10 ? "a" : "bc"[i % 2], prediction: "a", score: p }));
  const healthy = file(csv([...rows(0.9, 500), ...rows(0.5, 500)]));
  const { estimated } = await json(
    cli(["estimate", file(csv(unlabelled(rows(0.5, 100)))), "--reference", healthy, "--json"]),
  );
  expectClose(estimated, { accuracy: 0.5, recall: NaN, auc: NaN });
});

test.each([
  ["estimated.recall>=0.1", 0],
  ["drift.distance<0.01", 1],
  ["slices.BR.estimated.auc>0.99", 1],
  ["intervals.estimated.recall.lower>0.1", 0],
  ['slices.DE.intervals["drift.distance"].upper<0.01', 1],
  ["slices.DE.intervals.drift.distance.upper<0.9", 0],
  ["recall>=0.1", 2],
])("--require %s exits %d", async (condition, code) => {
  expect(await estimate("--by", "country", "--require", condition)).toMatchObject({ code });
});

test.each([
  ["label,score\n", "score\n0.5\n", /no rows|no events|empty/],
  ["label,score\n1,0.9\n1,0.2\n", "score\n0.5\n", /has one class, only positive labels/],
  ["label,score\n1,0.9\n0,0.2\n", "score\n0.5\nhigh\n", /line 3.*"high"/],
  ["label,score\n1,0.9\n0,0.2\n", "p\n0.5\n", /score/],
  ["label,score\n1,0.9\n0,0.2\n", "prediction,score\nfraud,0.5\n", /line 2.*"fraud"/],
])("bad input exits 2 with its cause: %#", async (healthy, rows, message) => {
  expect(await cli(["estimate", file(rows), "--reference", file(healthy)])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("predictions that the reference never had, and scores on only some rows, are findings", async () => {
  const named = (score) => (score >= 0.5 ? "fraud" : "ok");
  const healthy = file(csv(HEALTHY.map(({ label, score }) => ({ label: label ? "fraud" : "ok", score }))));
  const run = (rows) => cli(["estimate", file(csv(rows)), "--reference", healthy, "--positive", "fraud", "--strict"]);
  const clean = LIVE.map(({ score }) => ({ score, prediction: named(score) }));
  expect((await run(clean)).code).toBe(0);
  const misspelled = await run(clean.with(7, { score: 0.9, prediction: "fraud." }));
  expect([misspelled.code, misspelled.stderr]).toEqual([2, expect.stringContaining('never had the classes "fraud."')]);
  const unscored = await run(clean.with(7, { score: "", prediction: "ok" }));
  expect([unscored.code, unscored.stderr]).toEqual([2, expect.stringContaining("only 1499 have a score")]);
});

test("the reference's own figures and the change are given for the whole and for each slice", async () => {
  const own = await json(cli(["eval", reference, "--by", "country", "--json"]));
  const { overall, slices } = await json(estimate("--by", "country", "--json"));
  for (const [report, { recall, auc }] of [
    [overall, own.overall],
    [slices.BR, own.slices.BR],
  ])
    expectClose(report, {
      reference: { recall, auc: auc.value },
      change: { recall: report.estimated.recall - recall },
    });
  const { stdout, code } = await estimate("--by", "country", "--require", "change.recall>-0.01");
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/in the reference +estimated +change\n.*\n {2}in the reference .*\n {2}change /s),
  ]);
});

test("slices come by their change, each over its own figures in the reference, and the words are explained", async () => {
  const scored = (country, count, [low, high]) =>
    Array.from({ length: count }, (_, i) => {
      const score = i % 2 ? high : low;
      return { country, score, label: (i >> 1) % 100 < 100 * score ? "fraud" : "fine" };
    });
  const before = [
    ...scored("BR", 2000, [0.4, 0.6]),
    ...scored("DE", 2000, [0.05, 0.95]),
    ...scored("DE", 400, [0.2, 0.8]),
  ];
  const now = [...scored("AR", 200, [0.4, 0.6]), ...scored("BR", 2000, [0.4, 0.6]), ...scored("DE", 2000, [0.2, 0.8])];
  const flags = ["--positive", "fraud", "--by", "country", "--html", path("by.html"), "--markdown", path("by.md")];
  const { stdout } = await cli(["estimate", file(csv(unlabelled(now))), "--reference", file(csv(before)), ...flags]);
  const [page, markdown] = ["by.html", "by.md"].map((name) =>
    readFileSync(path(name), "utf8").replace(/<[^>]*>|[`|]/g, " "),
  );
  for (const text of [stdout, page, markdown]) {
    expect(text).toMatch(
      / ?DE +2000.*?in the reference +0\.925 .*?change +-0\.1\d+ .*BR +2000.*?in the reference +0\.600 .*AR +200 /s,
    );
    for (const words of [/positive class is +fraud/, /Drift runs from 0/, /A slice that the reference lacks/])
      expect(text).toMatch(words);
  }
});

test("drift is measured from all of the reference's predictions, whichever have labels", async () => {
  const all = await json(estimate("--by", "country", "--json"));
  const some = HEALTHY.map((row, id) => ({ id, ...row, label: row.score > 0.5 || id % 4 === 0 ? row.label : "" }));
  const [bare, labels] = [file(csv(unlabelled(some))), file(csv(some.filter(({ label }) => label !== "")))];
  await cli(["estimate", bare, "--reference", reference, "--by", "country", "--save", path("traffic.json")]);
  for (const [flags, hasLabels] of [
    [[file(csv(some))], true],
    [[file(csv(some)), "--jobs", "2", "--shard-size", "20K"], true],
    [[bare, "--labels", labels], true],
    [[bare], false],
    [[path("traffic.json")], false],
  ]) {
    const sampling = hasLabels ? ["--label-sampling", "by-prediction"] : [];
    const args = ["estimate", live, "--by", "country", "--json", "--reference", ...flags, ...sampling];
    const report = await json(cli(args));
    const slices = { BR: { drift: all.slices.BR.drift }, DE: { drift: all.slices.DE.drift } };
    expectClose(report, { overall: { drift: all.overall.drift }, slices });
    expect("estimated" in report.overall).toBe(hasLabels);
    expectClose((await json(cli([...args, "--window", "1500"]))).report.overall.drift, all.overall.drift);
  }
  expect((await cli(["estimate", live, "--reference", bare, "--label", "truth"])).code).toBe(2);
});

test("--weight is for whichever file has that column, and one must", async () => {
  const weighted = file(csv(LIVE.map((row) => ({ ...row, w: row.score > 0.5 ? 2 : 1 }))));
  const doubled = file(csv([...LIVE, ...LIVE.filter(({ score }) => score > 0.5)]));
  const { estimated } = await json(cli(["estimate", doubled, "--reference", reference, "--json"]));
  expectClose(
    await json(cli(["estimate", weighted, "--reference", reference, "--weight", "w", "--json"])),
    { estimated },
    1e-9,
  );
  expect((await estimate("--weight", "w")).stderr).toContain('no column "w" for --weight');
});

test.each([
  ["stray-scores", [...LIVE.slice(0, 50), { score: 27.5, country: "Total" }], HEALTHY, []],
  ["stray-scores", [...LIVE.slice(0, 50), { score: 27.5, country: "Total" }], HEALTHY, ["--threshold", "0.3"]],
  ["not-probabilities", LIVE.map(({ score }) => ({ score: 100 * score })), HEALTHY, ["--threshold", "0.3"]],
  ["stuck-scores", LIVE.map(({ score }, i) => ({ score: i % 3 ? 0.5 : score })), HEALTHY, []],
  ["unlabelled-scores", unlabelled(HEALTHY), HEALTHY.filter(({ score }) => score < 0.2 || score > 0.8), []],
  ["slice-spelling", LIVE.map((row) => ({ ...row, country: "br" })), HEALTHY, ["--by", "country"]],
])("%s stops an estimate: %#", async (code, rows, healthy, flags) => {
  const args = ["estimate", file(csv(rows)), "--reference", file(csv(healthy)), "--json", ...flags];
  expect(await cli(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(`error (${code})`) });
  const report = await json(cli([...args, "--allow", code]));
  if (/stuck|unlabelled/.test(code)) expect(report).toMatchObject({ withheld: { code }, estimated: { recall: null } });
});
