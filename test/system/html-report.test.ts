import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { inaccessible, MARKUP, overflows, PHONE, rowsOf, withBrowser } from "../support/browser.js";
import { csv, scratch } from "../support/folder.js";
import { HOUR, T0 } from "../support/monitor.js";
import { cli } from "../support/processes.js";
import { events } from "../support/simulate.js";
import { twoModels } from "../support/two-models.js";

const { file, path, folder } = scratch();
const visit = withBrowser();
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

async function reportOf(args, options) {
  const report = `${path()}.html`;
  const { stdout } = await cli([...args, "--html", report]);
  return { page: await visit(pathToFileURL(report).href, options), stdout, source: readFileSync(report, "utf8") };
}
const evaluated = (rows, flags = [], options = undefined) => reportOf(["eval", file(csv(rows)), ...flags], options);

/** The texts in visible pictures that run into another. */
const overprinted = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll("svg")].flatMap((picture) => {
      const texts = [...picture.querySelectorAll("text")].map((text) => [
        text.textContent,
        text.getBoundingClientRect(),
      ]);
      const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
      return texts.filter(([, a], i) => texts.slice(0, i).some(([, b]) => meet(a, b))).map(([text]) => text);
    }),
  );

test("it has no script, loads nothing, and keeps names as text", async () => {
  const input = file(`label,prediction,score\n${MARKUP},${MARKUP},0.9\n</style>,${MARKUP},0.6\n`, "<b>.csv");
  const { page } = await reportOf(
    ["eval", input, "--by", "label", "--window", "1", "--require", `perClass["${MARKUP}"].recall>0`],
    PHONE,
  );
  expect(await page.innerText("h1")).toBe("<b>.csv");
  expect((await rowsOf(page, "Slices")).map(([name]) => name)).toContain(MARKUP);
  expect(await page.innerText("main")).toContain("There are no curves");
  expect([await page.locator("img, script").count(), await overflows(page), await inaccessible(page)]).toEqual([
    0,
    false,
    [],
  ]);
});

test("classes called better and worse are not coloured as verdicts are", async () => {
  const classes = ["better", "same", "worse"];
  const rows = times(90, (i) => ({
    label: classes[i % 3],
    prediction: classes[(i % 3) + (i % 5 ? 0 : 1)] ?? "better",
  }));
  const { page } = await evaluated(rows);
  expect(await page.locator('td:text-is("worse")').count()).toBeGreaterThan(0);
  expect(await page.locator("td.better, td.worse").count()).toBe(0);
});

test("each condition, its value and its verdict come first", async () => {
  const rows = [1, 1, 1, 0].map((prediction) => ({ label: 1, prediction }));
  const { page } = await evaluated(rows, ["--require", "recall>=0.9", "--require", "precision>0.5"]);
  expect(await page.innerText("main > :first-child h2")).toBe("1 of 2 failed");
  expect(await rowsOf(page, "1 of 2 failed")).toEqual([
    ["recall>=0.9", "it is 0.75", "FAILED"],
    ["precision>0.5", "it is 1", "passed"],
  ]);
});

test("each threshold in the table gives its row's counts, and the one in use is on the curves", async () => {
  const rows = events(20_000);
  const { page } = await evaluated(rows, ["--threshold", "0.6"]);
  const table = await rowsOf(page, "Thresholds");
  expect(table.map(([name]) => name)).toEqual([
    "in use",
    "best F1",
    ...["recall", "precision"].flatMap((figure) => [0.8, 0.9, 0.95, 0.99].map((level) => `${figure} of ${level}`)),
  ]);
  for (const [name, threshold, , , , , fp, fn] of table) {
    const count = (label, isFlagged) =>
      rows.filter((row) => row.label === label && row.score >= +threshold === isFlagged).length;
    expect([+fp, +fn]).toEqual([count(0, true), count(1, false)]);
    const [figure, level] = name.split(" of ");
    const tp = count(1, true);
    if (level) expect(tp / (tp + (figure === "recall" ? +fn : +fp))).toBeGreaterThanOrEqual(+level);
  }
  expect(await page.locator('svg text:text-is("threshold 0.6")').count()).toBe(2);
  expect(await inaccessible(page)).toEqual([]);
});

test("windows have the terminal's names, counts and slices, a partial one is marked, and a phone can date them", async () => {
  const first = Math.ceil(T0 / HOUR) * HOUR;
  const rows = events(7201).map((event, i) => ({ ...event, time: first + i * 36_000, SEX: 1 + (i % 2), year: 2017 }));
  const { page, stdout } = await evaluated(rows, ["--window", "1h", "--by", "SEX,year", "--confidence", "0.95"], PHONE);
  const table = (await rowsOf(page, "Windows")).map(([name, count]) => [name, count]);
  const printed = stdout
    .split("\n\n")[0]
    .split("\n")
    .map((line) => line.trim().split(/ {2,}/).slice(0, 2));
  expect(table).toEqual(printed.filter(([, count]) => /^\d+$/.test(count)));
  expect(table.slice(0, 2)).toEqual([
    ["2023-11-14 23:00", "100"],
    ["SEX 1, year 2017", "50"],
  ]);
  expect(table.at(-2)).toEqual(["2023-11-17 23:00 (partial)", "1"]);
  expect((await rowsOf(page, "Slices"))[0][2]).toMatch(/^0\.\d+\n\(0\.\d+–0\.\d+\)$/);
  expect(
    (await page.locator(".narrow-only text").allTextContents()).filter((text) => /^\d\d:\d\d$|^Nov/.test(text)).length,
  ).toBeGreaterThan(2);
  expect([await overprinted(page), await overflows(page)]).toEqual([[], false]);
});

test("printed, it has all 31 slices", async () => {
  const { page } = await evaluated(
    events(3100).map((event, i) => ({ ...event, state: `state-${i % 31}` })),
    ["--by", "state"],
  );
  await page.pdf({ path: path("report.pdf") });
  const text = execFileSync("pdftotext", [path("report.pdf"), "-"], { encoding: "utf8" });
  expect(text.match(/state-\d+/g)).toEqual(times(31, (i) => `state-${i}`));
});

test("20 classes with one long prefix stay apart, and have exact counts", async () => {
  const name = (k) => `electronics/computers/accessories/${k}/and a long tail to each of them`;
  const scoresOf = (k) => Object.fromEntries(times(20, (other) => [name(other), other === k ? 0.62 : 0.02]));
  const lines = times(2900, (i) => JSON.stringify({ label: name(i % 20), scores: scoresOf(i % 20) }));
  const { page } = await reportOf(["eval", file(lines.join("\n"))]);
  const matrix = await rowsOf(page, "Confusion matrix");
  expect(matrix.map((row, k) => row[k + 1])).toEqual(Array(20).fill("145"));
  expect(new Set(matrix.map(([first]) => first)).size).toBe(20);
  const legend = (await page.locator('[aria-label="ROC curve"] text').allTextContents()).filter((text) =>
    text.startsWith("elec"),
  );
  expect([new Set(legend).size, await overprinted(page)]).toEqual([8, []]);
});

test("1,500 classes are all listed by name, after the averages, and the missing matrix is explained", async () => {
  const { page } = await evaluated(times(3000, (i) => ({ label: i % 1500, prediction: i < 1500 ? i : 7 })));
  const names = (await rowsOf(page, "Classes")).map(([name]) => name);
  expect(names).toEqual(["micro avg", "macro avg", "weighted avg", ...times(1500, String)]);
  expect(await page.innerText("main")).toContain(
    "There is no confusion matrix, since there are more than 1,000 classes.",
  );
});

test("it says how the figures were made, with file names only", async () => {
  const input = file("truth,p\n1,0.9\n0,0.4\nmaybe,0.1\n", "scores.csv");
  const flags = ["--label", "truth", "--score", "p", "--threshold", "0.3", "--skip-invalid", "--save", path("a.json")];
  const one = await reportOf(["eval", input, ...flags]);
  expect(await one.page.innerText("main")).toMatch(
    /scores\.csv line 4.*labels from "truth"; scores from "p".*positive class is 1.*threshold is 0\.3/s,
  );
  const merged = await reportOf(["merge", path("a.json"), file(readFileSync(path("a.json")), "b.json")]);
  expect(await merged.page.innerText("main")).toMatch(
    /b\.json repeats.*Read from "a\.json", "b\.json".*threshold is 0\.3/s,
  );
  expect(one.source + merged.source).not.toContain(folder);
});

test("a comparison leads with its verdicts, and overlays the two models' curves", async () => {
  const rows = twoModels(1, { gain: -0.5 }).map(({ label, baseline, candidate }, i) => ({
    label,
    score: baseline.score,
    next: candidate.score,
    half: i % 2,
  }));
  const { page } = await reportOf([
    "compare",
    file(csv(rows)),
    "--candidate-score",
    "next",
    "--by",
    "half",
    "--window",
    "500",
  ]);
  expect((await page.locator("h2").allInnerTexts()).slice(0, 4)).toEqual([
    "Verdicts",
    "What got worse",
    "Over time",
    "Windows",
  ]);
  expect((await rowsOf(page, "Verdicts")).find(([name]) => name === "AUC")[1]).toBe("worse");
  expect(await page.locator('[aria-label="ROC curve"] path[fill="none"]').count()).toBe(2);
  expect([await overprinted(page), await inaccessible(page)]).toEqual([[], []]);
});

test("past its limit, the table of windows drops slices first, and keeps those of the worst", async () => {
  const hour = (k) =>
    times(24, (i) => ({ time: T0 + k * HOUR, country: `c${i % 12}`, label: 1, prediction: +(k !== 700) }));
  const { page } = await evaluated(times(720, hour).flat(), ["--time", "time", "--window", "1h", "--by", "country"]);
  const names = (await rowsOf(page, "Windows")).map(([name]) => name);
  const outage = names.indexOf("2023-12-14 02:00");
  expect([names.filter((name) => name.startsWith("2023")).length, names[outage + 1]]).toEqual([720, "c0"]);
  expect(await page.innerText("main")).toContain("Slices are listed for the worst 416 windows alone.");
});

test("with more windows than it lists, the table has the worst and those that failed a condition", async () => {
  const rows = times(12_000, (i) => ({ label: 1, prediction: +(i >> 1 !== 5900), score: i >> 1 === 5950 ? 0.6 : 0.9 }));
  const { page } = await evaluated(rows, ["--window", "2", "--require", "brier<0.1"]);
  const names = (await rowsOf(page, "Windows")).map(([name]) => name);
  expect([names.length, names.slice(-2)]).toEqual([5000, ["11800 to 11802", "11900 to 11902"]]);
});

test("printed, a weighted matrix of 25 classes and a comparison's slices are whole", async () => {
  const printed = async ({ page }) => {
    await page.pdf({ path: path("whole.pdf") });
    return execFileSync("pdftotext", ["-raw", path("whole.pdf"), "-"], { encoding: "utf8" });
  };
  const cells = times(625, (i) => ({
    label: `class ${i % 25}`,
    prediction: `class ${Math.floor(i / 25)}`,
    w: 10_000.5 + i,
  }));
  const matrix = await printed(await evaluated(cells, ["--weight", "w"]));
  expect(cells.filter(({ w }) => !matrix.includes(w))).toEqual([]);

  const rows = times(4000, (i) => ({
    country: i % 8 < 4 ? "Germany" : "Switzerland",
    label: i % 2,
    prediction: i % 2,
    next: i % 8 < 4 ? 0 : i % 2,
  }));
  const compared = await printed(
    await reportOf(["compare", file(csv(rows)), "--candidate-prediction", "next", "--by", "country"]),
  );
  expect(new Set(compared.match(/\b(Germ|Switz)\w*/g))).toEqual(new Set(["Germany", "Switzerland"]));
});

test("two files of one name, better and worse, and a gate's two sides can be told apart", async () => {
  const inputs = ["main", "branch"].map((name, k) => {
    mkdirSync(path(name));
    const rows = times(3000, (i) => ({ label: +(i % 3 > 0), prediction: +(k ? i % 9 > 0 : i % 3 > 1) }));
    return file(csv(rows), `${name}/pred.csv`);
  });
  const gates = ["--require", "candidate.precision>=0.7", "--require", "baseline.accuracy>=0.66667"];
  const { page, source } = await reportOf(["compare", ...inputs, ...gates, "--markdown", path("two.md")]);
  expect(await page.innerText("h1")).toBe("branch/pred.csv against main/pred.csv");
  expect(source).not.toContain(folder);
  expect((await rowsOf(page, "1 of 2 failed")).map(([, found]) => found)).toEqual(["it is 0.7502", "it is 0.666667"]);
  const colours = await Promise.all(
    [".better", ".worse"].map((each) =>
      page
        .locator(each)
        .first()
        .evaluate((cell) => getComputedStyle(cell).color),
    ),
  );
  expect(new Set(colours).size).toBe(2);
  expect(readFileSync(path("two.md"), "utf8")).toMatch(/precision \| ❌ \*\*worse.*recall \| ✅ better/s);
});

test("a run that a finding stops says that it failed, and why, though its conditions hold", async () => {
  const rows = times(200, (i) => ({ label: i % 2, score: i % 2 ? 0.1 : 0.9 }));
  const { page } = await evaluated(rows, ["--require", "count>1", "--strict"]);
  expect(await page.innerText("main")).toMatch(/^FAILED, with no figures.*error \(/s);
});
