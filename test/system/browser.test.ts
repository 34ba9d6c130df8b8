import { execFileSync, execSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/folder.js";
import { closing, minute, modelAt, positives, T0, within } from "../support/monitor.js";
import { cli, freePort, ROOT, serve, until } from "../support/processes.js";
import { startSlack } from "../support/webhook.js";

const { file, path, subfolder } = scratch();
const MARKUP = "<img src=x onerror=alert(1)>";
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
let browser;

beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: QUIET,
  });
});
afterAll(() => browser?.close());

async function visit(url, options) {
  const page = await browser.newPage(options);
  const seen = { errors: [], requests: [] };
  page
    .on("pageerror", (error) => seen.errors.push(error))
    .on("request", (request) => seen.requests.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(seen.errors).toEqual([]);
    expect(seen.requests.filter((each) => !each.startsWith(url) && !each.startsWith("data:"))).toEqual([]);
  });
  await page.goto(url);
  return page;
}
const textOf = (page, selector) => expect.poll(() => page.locator(selector).first().innerText(), { timeout: 20_000 });
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

test("the first screen's curl line works, the figures follow a POST, and the slider works by keyboard", async () => {
  const monitor = await serve();
  const page = await visit(monitor.url);
  await textOf(page, "#curl").toContain("curl");
  execSync(await page.innerText("#curl"), { stdio: "ignore" });
  await textOf(page, ".figures b").toBe("1.000");
  await modelAt(monitor, "my-model").post("events", [
    { label: 1, score: 0.495 },
    { label: 0, score: 0.2 },
    { label: 0, score: 0.1 },
  ]);
  await textOf(page, ".figures b").toBe("0.750");
  await textOf(page, "#fn").toBe("1");
  await page.focus("#threshold");
  await page.keyboard.press("ArrowLeft");
  await textOf(page, "#counts").toMatch(/true positives\s+2.*recall\s+1\.000/s);
  await modelAt(monitor, "my-model").post("events", [{ label: 1, score: 0.495 }]);
  await textOf(page, "#tp").toBe("3");
  expect(await page.evaluate(() => [document.activeElement.id, document.activeElement.value])).toEqual([
    "threshold",
    "0.49",
  ]);
});

test("names that are markup stay text, on a phone in the dark", async () => {
  const config = {
    models: {
      [MARKUP]: { task: "multiclass", by: "region", alerts: [{ name: MARKUP, metric: "accuracy", below: 0.9 }] },
    },
  };
  const monitor = await serve(["--config", file(JSON.stringify(config))]);
  const wrong = { label: MARKUP, scores: { [MARKUP]: 0.4, "</svg>": 0.6 }, region: MARKUP, time: T0 };
  await modelAt(monitor, MARKUP).post("events", [...Array(40).fill(wrong), { ...wrong, time: T0 + 1e6 }]);
  const page = await visit(monitor.url, { viewport: { width: 375, height: 700 }, colorScheme: "dark" });
  for (const selector of ["#model", ".firing", '[aria-label="Classes"]', '[aria-label="Worst slices"]'])
    await textOf(page, selector).toContain(MARKUP);
  expect([await page.locator("img").count(), await overflows(page)]).toEqual([0, false]);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(17, 21, 28)");
});

test("a dead feed and a dead monitor show, and the page reconnects by itself, with a token too", async () => {
  const args = [
    "--port",
    `${await freePort()}`,
    "--state",
    subfolder(),
    "--config",
    file('{"models":{"m":{"quietAfter":"1s"}}}'),
  ];
  const env = { METRICFOLD_TOKEN: "s3cret" };
  const monitor = await serve(args, { env });
  const post = (events) =>
    fetch(modelAt(monitor).url("events"), {
      method: "POST",
      body: JSON.stringify(events),
      headers: { authorization: "Bearer s3cret" },
    });
  await post(positives(2, 1));
  const page = await visit(monitor.url, { httpCredentials: { username: "", password: "s3cret" } });
  await textOf(page, "#top").toContain("The feed is dead");
  await monitor.stop();
  await textOf(page, "#link").toContain("Disconnected");
  await serve(args, { env });
  await post(positives(2, 2));
  await textOf(page, ".figures b").toBe("0.750");
  await textOf(page, "#link").toBe("Connected");
});

test("a Slack message's link opens the dashboard on that slice and period", async () => {
  const { messages, url } = await startSlack();
  const alerts = [{ metric: "slices.*.recall", below: 0.7 }];
  const config = { models: { other: {}, m: { by: "country", alerts } }, receivers: [{ type: "slack", url }] };
  const monitor = await serve(["--config", file(JSON.stringify(config))]);
  const found = (country, hits, k) => within(country, positives(50, hits, minute(k)));
  await modelAt(monitor).post("events", [
    ...found(MARKUP, 50, 0),
    ...found(MARKUP, 10, 1),
    ...found("US", 50, 1),
    closing(2),
  ]);
  await until(() => messages.length > 0);
  const page = await visit(monitor.url);
  await page.goto(messages[0].links[0]);
  await textOf(page, "#top").toContain(`Showing only country=${MARKUP}, from 2023-11-14 22:15 UTC`);
  await textOf(page, ".figures b").toBe("0.200");
  expect(await page.locator("img").count()).toBe(0);
  await page.click("text=Show everything");
  await textOf(page, ".figures b").toBe("0.733");
});

test("the demo's alert fires", async () => {
  const page = await visit((await serve(["--demo"])).url);
  await page.waitForSelector(".firing", { timeout: 75_000 });
  await textOf(page, '[aria-label="Worst slices"] tbody td').toMatch(/BR|IN/);
});

test("the HTML report loads nothing, and keeps names as text", async () => {
  const input = file(`label,prediction,score\n${MARKUP},${MARKUP},0.9\n</style>,${MARKUP},0.6\n`, "<b>.csv");
  await cli(["eval", input, "--by", "label", "--window", "1", "--html", path("report.html")]);
  const page = await visit(pathToFileURL(path("report.html")).href, { viewport: { width: 375, height: 700 } });
  expect(await page.locator("h1, h2").allInnerTexts()).toEqual([
    "<b>.csv",
    "Over time",
    "Confusion matrix",
    "Calibration",
    "Confidence by outcome",
    "More figures",
    "Classes",
    "Slices",
  ]);
  expect(await page.innerText('[aria-label="Slices"]')).toContain(MARKUP);
  expect([await page.locator("img, script").count(), await overflows(page)]).toEqual([0, false]);
});

test("the root import runs from a bundle that holds no server code", async () => {
  const contents = 'export * from "metricfold"; export { of } from "rxjs";';
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    minify: true,
    globalName: "m",
    write: false,
    metafile: true,
  });
  const others = Object.keys(metafile.inputs).filter(
    (input) =>
      !/dist\/(index|base|histogram|metrics|accumulators|stream|operators)|node_modules\/(rxjs|tslib|valibot)|<stdin>/.test(
        input,
      ),
  );
  expect(others).toEqual([]);
  console.log(
    `root bundle with the RxJS it uses: ${outputFiles[0].contents.length} bytes, ${gzipSync(outputFiles[0].contents).length} gzipped`,
  );
  const page = await visit("about:blank");
  await page.addScriptTag({ content: outputFiles[0].text });
  const auc = await page.evaluate(`new Promise((resolve) => m.of({ label: 1, score: 0.9 }, { label: 0, score: 0.2 })
    .pipe(m.runningSnapshots(() => new m.BinaryAccumulator(), { shard: "tab", every: 2 }), m.mergedMetrics())
    .subscribe(({ report }) => resolve(report.auc.value)))`);
  expect(auc).toBe(1);
});
