import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import {
  inaccessible,
  MARKUP,
  overflows,
  PHONE,
  rowsOf,
  saved,
  soon,
  textOf,
  withBrowser,
} from "../../support/browser.js";
import { scratch } from "../../support/folder.js";
import { closing, minute, modelAt, positives, T0, within } from "../../support/monitor.js";
import { serve, until } from "../../support/processes.js";
import { events } from "../../support/simulate.js";
import { startSlack } from "../../support/webhook.js";

const { file } = scratch();
const visit = withBrowser();
const serveWith = (config) => serve(["--config", file(JSON.stringify(config))]);
const RECALL = ".figures div:nth-child(3) b";
const CHART = '[aria-label="recall over time"]';
const RULE = { name: "missed fraud", metric: "slices.*.recall", below: 0.7 };

/** Twenty minutes, each with 50 positives and 10 negatives a country. Brazil fails in 2 to 9, and Germany from 17. */
async function incident(more = {}) {
  const monitor = await serveWith({
    models: { calm: {}, m: { by: "country", ttl: "36500d", alerts: [RULE] } },
    ...more,
  });
  const found = (country, k) => ((country === "BR" && k >= 2 && k < 10) || (country === "DE" && k >= 17) ? 10 : 45);
  const negatives = (k) => Array(10).fill({ label: 0, score: 0.2, time: minute(k) });
  const all = Array.from({ length: 20 }, (_, k) =>
    ["BR", "DE", "US"].flatMap((country) =>
      within(country, [...positives(50, found(country, k), minute(k)), ...negatives(k)]),
    ),
  );
  await modelAt(monitor).post("events", [...all.flat(), closing(20)]);
  return monitor;
}

/** Where the middle of a minute is on the page, in a chart of the first 21. */
async function placeOf(page, k) {
  await page.locator(`${CHART} .u-over`).scrollIntoViewIfNeeded();
  const { x, y, width } = await page.locator(`${CHART} .u-over`).boundingBox();
  return [x + ((k + 0.5) / 21) * width, y + 50];
}

test("from the first page, one click on an alert tells which slice, since when and which mistakes, and Back works", async () => {
  const page = await visit((await incident()).url);
  await textOf(page, ".firing").toMatch(
    /missed fraud\s+recall for country=DE is 0\.200, below its limit of 0\.7\. It has failed since 2023-11-14 22:31 UTC/,
  );
  expect(await page.locator(".model h2").allInnerTexts()).toEqual(["m", "calm"]);
  await soon(() => page.title()).toContain("1 alert");
  expect(await page.innerText('[role="alert"]')).toBe("Alert on m: missed fraud.");
  expect(await inaccessible(page)).toEqual([]);

  await page.click(".firing a");
  await textOf(page, RECALL).toBe("0.200");
  expect(await rowsOf(page, "Confusion matrix")).toEqual([
    ["negative", "30\n100.0%", "0\n0.0%"],
    ["positive", "120\n80.0%", "30\n20.0%"],
  ]);
  await textOf(page, ".drawn").toContain("−0.700 on the range before");
  await page.click(`${CHART} summary`);
  await soon(async () => (await rowsOf(page, "recall over time")).length).toBe(21);
  expect(await inaccessible(page)).toEqual([]);
  await page.reload();
  await textOf(page, RECALL).toBe("0.200");
  await page.goBack();
  await textOf(page, ".model h2").toBe("m");
});

test("a Slack message's link opens on that slice and period", async () => {
  const { messages, url } = await startSlack();
  const monitor = await incident({ receivers: [{ type: "slack", url }] });
  await until(() => messages.length > 0);
  const page = await visit(monitor.url);
  await page.goto(messages[0].links[0]);
  await textOf(page, "#summary").toBe("60 predictions, all labelled.");
  await textOf(page, RECALL).toBe("0.200");
  await textOf(page, '[aria-label="country"] option:checked').toBe("DE");
});

test("Germany is blamed once Brazil has recovered, Brazil in its own time, and a row narrows every panel", async () => {
  const page = await visit(`${(await incident()).url}/?model=m`, { timezoneId: "America/Sao_Paulo" });
  const order = async () => (await rowsOf(page, "Slices")).map(([name]) => name);
  await soon(order).toEqual(["DE alert", "BR", "US"]);

  const type = async (from, to) => {
    await page.fill('[name="from"]', from);
    await page.fill('[name="to"]', to);
    await page.keyboard.press("Enter");
  };
  await type("2023-02-30", "tomorrow");
  await textOf(page, "form .bad").toContain("Write two times");
  await type("2023-11-14 19:16", "2023-11-14 19:18");
  await soon(async () => (await rowsOf(page, "Slices"))[0]).toEqual([
    "BR",
    "0.200 (0.133 to 0.289)",
    "",
    "−0.700",
    "120",
    "0",
    "80",
  ]);
  expect(new URL(page.url()).searchParams.get("from")).toBe(new Date(minute(2)).toISOString());

  await page.click(".ranked tbody a");
  await textOf(page, RECALL).toBe("0.200");
  await soon(order).toEqual(["BR"]);
  await page.click("#thresholds summary");
  expect(await page.innerText("#fn")).toBe("80");
  await page.getByLabel("Times in").selectOption({ label: "UTC" });
  await soon(() => page.inputValue('[name="from"]')).toBe("2023-11-14 22:16");
});

test("a chart is read by hover and keyboard, narrowed by click, Enter and drag, and saved", async () => {
  const page = await visit(`${(await incident()).url}/?model=m`);
  const range = () =>
    ["from", "to"].map((name) => (Date.parse(new URL(page.url()).searchParams.get(name)) - T0) / 60_000);
  const back = async () => {
    await page.goBack();
    await textOf(page, "#summary").toContain("3601 predictions");
  };
  await page.mouse.move(...(await placeOf(page, 3)));
  await textOf(page, ".readout").toMatch(
    /22:17 to 22:18 UTC\s+alert: missed fraud\s+recall\s+0\.667 \(0\.588 to 0\.737\).*180 predictions, 180 labelled/s,
  );
  await page.mouse.click(...(await placeOf(page, 3)));
  await textOf(page, "#summary").toContain("180 predictions");
  expect(range()).toEqual([3, 4]);
  await back();

  await page.mouse.move(...(await placeOf(page, 5)));
  await page.mouse.down();
  await page.mouse.move(...(await placeOf(page, 8)), { steps: 5 });
  await page.mouse.up();
  await textOf(page, "#summary").toContain("720 predictions");
  expect(range()).toEqual([5, 9]);
  await back();

  await page.mouse.move(0, 0);
  const slider = page.locator(`${CHART} [role="slider"]`);
  await slider.press("End");
  await soon(() => slider.getAttribute("aria-valuetext")).toMatch(/1 waiting\. open, thinly labelled$/);
  await slider.press("ArrowLeft");
  await textOf(page, ".readout").toContain("22:33 to 22:34");
  await slider.press("Enter");
  await textOf(page, "#summary").toContain("180 predictions");
  await back();

  await page.click(`${CHART} summary`);
  const rows = await saved(page, "recall over time");
  expect(rows).toHaveLength(21);
  expect(rows[0]).toMatchObject({ start: new Date(T0).toISOString(), labelled: "180", recall: "0.9", state: "" });
  expect(rows[20]).toMatchObject({ recall: "", state: "open, thinly labelled" });
});

test("on a phone in the dark, a tap reads a point, row names stay in view, and names stay text, also in CSV", async () => {
  const alerts = [{ name: MARKUP, metric: "slices.*.accuracy", below: 0.9 }];
  const monitor = await serveWith({ models: { [MARKUP]: { task: "multiclass", by: "region", alerts } } });
  const wrong = { label: MARKUP, scores: { [MARKUP]: 0.4, "</svg>": 0.6 }, time: T0 };
  const regions = [MARKUP, "=1+1\nand more"];
  const all = regions.flatMap((region) => Array(40).fill({ ...wrong, region }));
  await modelAt(monitor, MARKUP).post("events", [...all, { ...wrong, region: MARKUP, time: T0 + 1e6 }]);
  const page = await visit(monitor.url, { ...PHONE, colorScheme: "dark" });
  await textOf(page, ".model h2").toBe(MARKUP);
  expect(await overflows(page)).toBe(false);
  await page.tap(".model h2 a");
  for (const section of ["details", "traffic", "history", "events"]) await page.tap(`#${section} summary`);
  for (const selector of [
    "header select",
    "h1",
    "#history li",
    "#events tbody",
    ".firing",
    '[aria-label="Classes"]',
    ".ranked",
    '[aria-label="Share of each predicted class"] .legend',
  ])
    await textOf(page, selector).toContain(MARKUP);
  await page
    .locator(".u-over")
    .first()
    .tap({ position: { x: 10, y: 50 } });
  await textOf(page, ".readout").toContain("80 predictions");
  expect([await page.locator("img").count(), await overflows(page), await inaccessible(page)]).toEqual([0, false, []]);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(17, 21, 28)");

  await page.locator('[aria-label="Classes table"]').evaluate((table) => table.scrollBy(1000, 0));
  expect((await page.locator('[aria-label="Classes table"] tbody th').last().boundingBox()).x).toBeGreaterThan(0);
  expect((await saved(page, "slices")).map(({ region }) => region).sort()).toEqual([`'${regions[1]}`, MARKUP]);
  await page.tap("text=Show only this");
  await textOf(page, "#summary").toContain("80 predictions");
});

test("a threshold is slid, typed, or chosen for a recall, a precision or a cost", async () => {
  const monitor = await serve();
  const scores = { 1: [0.95, 0.8, 0.495, 0.3], 0: [0.9, 0.4, 0.2, 0.1] };
  await modelAt(monitor).post(
    "events",
    [0, 1].flatMap((label) => scores[label].map((score) => ({ label, score }))),
  );
  const page = await visit(`${monitor.url}/?model=m&open=thresholds`);
  const counts = () => soon(() => page.locator("#tp, #fp").allInnerTexts());
  await counts().toEqual(["2", "1"]);
  await page.press('[type="range"]', "ArrowLeft");
  await counts().toEqual(["3", "1"]);
  await page.getByLabel("Threshold", { exact: true }).fill("0.15");
  await counts().toEqual(["4", "3"]);
  for (const [label, expected] of [
    ["A recall", ["4", "2"]],
    ["A precision", ["1", "0"]],
    ["A cost", ["4", "2"]],
  ]) {
    await page.selectOption('[aria-label="Choose by"]', { label });
    await counts().toEqual(expected);
  }
  await page.getByLabel("one miss is worth").fill("0.1");
  await page.keyboard.press("Enter");
  await page.reload();
  await counts().toEqual(["1", "0"]);
  await modelAt(monitor).post("events", [{ label: 1, prediction: 1 }]);
  await textOf(page, '[aria-label="Another threshold"]').toMatch(/not placed\s+1.*have no score/s);
});

test("32 presses on the threshold are one step for Back, and each passes a few of the scores, however close those lie", async () => {
  const monitor = await serveWith({ models: { m: { threshold: 0.001 } } });
  const scored = (label, least) => Array.from({ length: 300 }, (_, k) => ({ label, score: least + k / 30_000 }));
  await modelAt(monitor).post("events", [...scored(0, 0.001), ...scored(1, 0.002)]);
  const page = await visit(`${monitor.url}/?model=m&open=thresholds`);
  await textOf(page, "#tp").toBe("300");
  const entries = await page.evaluate(() => history.length);
  const found = [300];
  for (let k = 0; k < 32; k++) {
    await page.press('[type="range"]', "ArrowRight");
    found.push(+(await page.innerText("#tp")));
  }
  expect(Math.max(...found.slice(1).map((each, k) => found[k] - each))).toBeLessThanOrEqual(4);
  expect(found.at(-1)).toBeLessThan(270);
  expect(await page.evaluate(() => history.length)).toBe(entries + 1);
});

test("on a live feed, the threshold's counts are the matrix's, a selection stays, and six tabs are all live", async () => {
  const monitor = await serveWith({ models: { m: { threshold: 0.7, maxBins: 64 } } });
  let seed = 0;
  const feed = setInterval(
    () =>
      modelAt(monitor)
        .post("events", events(50, undefined, ++seed))
        .catch(() => {}),
    30,
  );
  onTestFinished(() => clearInterval(feed));
  const page = await visit(`${monitor.url}/?model=m&open=thresholds`);
  await page.waitForSelector("#tp");
  const seen = new Set();
  await until(async () => {
    const [matrix, counts] = await page.evaluate(() => [
      Array.from(document.querySelectorAll(".matrix button"), (cell) => cell.firstChild.textContent),
      ["tn", "fp", "fn", "tp"].map((id) => document.getElementById(id).textContent),
    ]);
    expect(counts).toEqual(matrix);
    return seen.add(`${counts}`).size > 3;
  });

  const selected = () => page.evaluate(() => getSelection().toString());
  await page.locator(".matrix button").last().selectText();
  const first = await selected();
  await sleep(4000);
  expect([await selected(), await page.innerText("#link")]).toEqual([first, "Paused while text is selected"]);
  await page.evaluate(() => getSelection().removeAllRanges());
  await textOf(page, "#tp").not.toBe(first.split("\n")[0]);

  for (let k = 0; k < 6; k++) await (await page.context().newPage()).goto(page.url());
  for (const tab of page.context().pages()) {
    await textOf(tab, "#summary").not.toBe(await tab.innerText("#summary"));
    await textOf(tab, "#link").toBe("Live");
  }
});

test("a share of 0.4% has an axis on which it can be read", async () => {
  const monitor = await serve();
  await modelAt(monitor).post(
    "events",
    [0, 1, 2].flatMap((k) => positives(1000, 3 + k, minute(k))),
  );
  const page = await visit(monitor.url);
  await page.addInitScript(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
      this.canvas.dataset.texts += ` ${text}`;
      fillText.call(this, text, ...rest);
    };
  });
  await page.goto(`${monitor.url}/?model=m&open=traffic`);
  await soon(() => page.getAttribute('[aria-label="Share predicted positive"] canvas', "data-texts")).toMatch(
    / 0\.002 .*0\.004/,
  );
});
