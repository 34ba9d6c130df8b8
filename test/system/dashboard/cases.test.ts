// From an alert to its cases, its deploy and its silence.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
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
import { call, closing, minute, modelAt, positives, within } from "../../support/monitor.js";
import { serve, until } from "../../support/processes.js";
import { startWebhook, toWebhook } from "../../support/webhook.js";

const { file } = scratch();
const visit = withBrowser();
const KEPT = { ttl: "36500d", keep: "36500d", keepEvents: "36500d" };
const RECALL = ".figures div:nth-child(3)";
const RULE = { name: "missed fraud", metric: "slices.*.recall", below: 0.7 };

async function modelWith(m, more, options) {
  const monitor = await serve(
    ["--config", file(JSON.stringify({ models: { m: { ...KEPT, ...m } }, ...more }))],
    options,
  );
  return {
    ...modelAt(monitor),
    open: (search = "", browser = {}) => visit(`${monitor.url}/?model=m${search}`, browser),
  };
}

/** Some minutes of 50 positives in a country, of which `found` are. */
const minutes = (country, from, to, found) =>
  Array.from({ length: to - from }, (_, k) => within(country, positives(50, found, minute(from + k)))).flat();

test("a cell lists its events with their tags and links, saves all of them, and ids and tags stay text", async () => {
  const { post, open } = await modelWith({
    by: "country",
    tags: ["shop"],
    eventUrl: "https://example.com/cases/{id}?shop={shop}",
  });
  const odd = ["=1+1", MARKUP, "a/../b?c#d&e", "javascript:alert(1)"];
  const ids = [...Array.from({ length: 10_050 }, (_, k) => `p${k}`), ...odd];
  const missed = ids.map((id, k) => ({ id, label: 1, score: 0.1, country: "DE", shop: `@${id}`, time: minute(0) + k }));
  await post("events", [...missed, ...minutes("DE", 0, 1, 50), ...minutes("US", 0, 1, 0)]);
  const page = await open("&slice.country=DE", PHONE);
  await page.tap(`.matrix button:has-text("${ids.length}")`);
  const rows = () => rowsOf(page, "False negatives in this view");
  await soon(async () => (await rows()).length).toBe(100);
  expect((await rows()).slice(0, 4).map((row) => [row[0], row.at(-1)])).toEqual(
    odd.toReversed().map((id) => [id, `@${id}`]),
  );
  const links = await page.locator("#events tbody a").evaluateAll((all) => all.slice(0, 4).map(({ href }) => href));
  expect(
    links.map((href) => [
      new URL(href).host,
      decodeURIComponent(new URL(href).pathname),
      new URL(href).searchParams.get("shop"),
    ]),
  ).toEqual(odd.toReversed().map((id) => ["example.com", `/cases/${id}`, `@${id}`]));
  expect([await page.locator("img").count(), await overflows(page), await inaccessible(page)]).toEqual([0, false, []]);

  const table = await saved(page, "events");
  expect(table.map(({ id }) => id)).toEqual(ids.toReversed().map((id) => (id === "=1+1" ? "'=1+1" : id)));
  expect(table.at(-1)).toEqual({
    id: "p0",
    label: "1",
    prediction: "0",
    score: "0.1",
    time: new Date(minute(0)).toISOString(),
    country: "DE",
    shop: "'@p0",
  });

  await page.getByLabel("country").selectOption({ label: "US" });
  await page.getByLabel("Look up an id").fill(odd[2]);
  await page.keyboard.press("Enter");
  await soon(() => page.locator("#events tbody a").allInnerTexts()).toEqual([odd[2]]);
  await page.getByLabel("Look up an id").fill("nobody");
  await page.keyboard.press("Enter");
  await textOf(page, "#events").toContain("No kept event matches");
});

test("a silence is set from an alert, holds its messages, and is ended there", async () => {
  const { calls, webhook } = await startWebhook();
  const { post, get, open } = await modelWith({ by: "country", alerts: [RULE] }, toWebhook(webhook));
  await post("events", [...minutes("DE", 0, 2, 10), closing(2)]);
  await until(() => calls.length === 1);
  const page = await open();
  await page.click(".firing summary");
  await page.getByLabel("Reason").fill(MARKUP);
  expect(await inaccessible(page)).toEqual([]);
  await page.click("text=Set the silence");
  await textOf(page, ".silenced").toContain(`missed fraud, recall for country=DE. “${MARKUP}”`);
  const [{ rule, key, since, until: end }] = await get("silences");
  expect([rule, key, Math.round((end - since) / 3_600_000)]).toEqual([RULE.name, "DE", 4]);

  await post("events", [...minutes("US", 2, 4, 10), ...minutes("DE", 2, 4, 10), closing(4)]);
  await textOf(page, ".firing").toMatch(/country=DE.*It is silenced/);
  await until(() => calls.length === 2);
  expect(calls[1].fired.map(({ key }) => key)).toEqual(["US"]);
  await page.click("text=End the silence");
  await soon(() => page.locator(".silenced").count()).toBe(0);
  expect(await get("silences")).toEqual([]);
});

test("a reader whose token may not silence is told so", async () => {
  const env = { METRICFOLD_TOKEN: "all", METRICFOLD_READ_TOKEN: "read" };
  const { url, open } = await modelWith({ by: "country", alerts: [RULE] }, {}, { env });
  await call(url("events"), "POST", [...minutes("DE", 0, 2, 10), closing(2)], { authorization: "Bearer all" });
  const page = await open("", { httpCredentials: { username: "", password: "read" } });
  await page.click(".firing summary");
  await page.click("text=Set the silence");
  await textOf(page, ".firing form .bad").toMatch(/token/i);
});

test("an alert's number holds still while it is selected, and a double click in the slices selects", async () => {
  const { post, open } = await modelWith({ by: "country", alerts: [RULE] });
  await post("events", [...minutes("DE", 0, 2, 10), closing(2)]);
  const page = await open();
  await textOf(page, ".firing").toContain("is 0.200");
  await page.locator(".firing li").selectText();
  await post("events", [...minutes("DE", 2, 3, 5), closing(3)]);
  await sleep(4000);
  expect(await page.evaluate(() => getSelection().toString())).toContain("is 0.200");

  await page.evaluate(() => getSelection().removeAllRanges());
  await textOf(page, ".firing").toContain("is 0.100");
  const [address, cell] = [page.url(), page.locator(".ranked tbody td").last()];
  await soon(() => cell.innerText()).toBe("125");
  await cell.dblclick({ position: { x: (await cell.boundingBox()).width - 12, y: 14 } });
  await textOf(page, "#link").toContain("Paused");
  await post("events", [...minutes("DE", 3, 4, 1), closing(4)]);
  await textOf(page, ".firing").toContain("is 0.020");
  expect([page.url(), (await page.evaluate(() => getSelection().toString())).trim()]).toEqual([address, "125"]);
});

test("a past incident has a link that lasts, and a marker compares after with before", async () => {
  const { post, open } = await modelWith({ by: "country", alerts: [RULE] });
  await post("events", [
    ...minutes("DE", 0, 2, 45),
    ...minutes("DE", 2, 5, 10),
    ...minutes("DE", 5, 10, 50),
    closing(10),
  ]);
  await post("markers", { time: minute(5), text: MARKUP });
  const page = await open();
  await page.click(".flags a");
  await textOf(page, "main").toContain(`After “${MARKUP}”`);
  await textOf(page, RECALL).toMatch(/1\.000.*\+0\.520 from 0\.480 before/s);

  await page.click("#history summary");
  await textOf(page, "#history li").toMatch(
    /2023-11-14 22:16 UTC for 3 min\. missed fraud: recall for country=DE is 0\.200/,
  );
  expect([await page.locator("img").count(), await inaccessible(page)]).toEqual([0, []]);
  await page.click("#history li a");
  await post("events", [...minutes("DE", 10, 200, 50), closing(200)]);
  await page.reload();
  await textOf(page, "#summary").toBe("150 predictions, all labelled.");
  await textOf(page, `${RECALL} b`).toBe("0.200");
});

test("tags and bands filter, a tag weighs, a challenger is compared by slice, and the report is of that view", async () => {
  const { post, open } = await modelWith({ by: "country", tags: ["shop", "amount"], bands: { amount: [100] } });
  const some = (country, shop, amount, found) =>
    within(country, positives(100, found, minute(0))).map((event) => ({
      ...event,
      shop,
      amount,
      challengers: { next: { score: country === "DE" ? 0.9 : event.score } },
    }));
  await post("events", [...some("DE", "a", 10, 90), ...some("DE", "b", 190, 10), ...some("US", "a", 10, 80)]);
  const page = await open("&with=next");
  await soon(async () => (await rowsOf(page, "Slices, compared")).map(([name, verdict]) => [name, verdict])).toEqual([
    ["DE", "better"],
    ["US", "not shown either way"],
  ]);
  await page.click("#view summary");
  await page.getByLabel("amount").selectOption({ label: "100.." });
  await textOf(page, `${RECALL} b`).toBe("0.100");
  await page.goBack();
  await page.getByLabel("shop").fill("a");
  await page.keyboard.press("Enter");
  await textOf(page, `${RECALL} b`).toBe("0.850");
  await page.goBack();
  await page.getByLabel("Group by").selectOption({ label: "shop" });
  await soon(async () => (await rowsOf(page, "Slices")).map(([name]) => name)).toEqual(["b", "a"]);
  await page.getByLabel("Weigh by").selectOption({ label: "amount" });
  await page.getByLabel("country").selectOption({ label: "DE" });
  await textOf(page, RECALL).toMatch(/0\.140.*weighted/s);

  const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Save as report")]);
  const report = readFileSync(await download.path(), "utf8").replace(/<style>.*<\/style>|<[^>]*>/gs, " ");
  expect(download.suggestedFilename()).toBe("m report.html");
  for (const part of [/\bm\b/, /2023-11-14 22:14/, /country.{1,12}DE/, /200 predictions/, /0\.140/])
    expect(report).toMatch(part);
});
