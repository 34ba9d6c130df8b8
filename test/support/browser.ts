// A real Chromium for one test file.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import axe from "axe-core";
import Papa from "papaparse";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

export const MARKUP = "<img src=x onerror=alert(1)>";
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

export const programAt = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();

/** Returns how to open a page. The test fails if the page throws, or asks anything of another site. */
export function withBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? programAt("chromium"), args: QUIET });
  });
  afterAll(() => browser?.close());
  return async (url, options) => {
    const context = await browser.newContext({ timezoneId: "UTC", ...options });
    const [errors, requests] = [[], []];
    context.on("weberror", (error) => errors.push(error.error())).on("request", (each) => requests.push(each.url()));
    onTestFinished(async () => {
      await context.close();
      expect(errors).toEqual([]);
      expect(requests.filter((each) => !each.startsWith(url.split("?")[0]) && !each.startsWith("data:"))).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(url);
    return page;
  };
}

export const soon = (read) => expect.poll(read, { timeout: 20_000 });
export const textOf = (page, selector) => soon(() => page.locator(selector).first().innerText());
export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

/** The cells of the body of the table in a panel. What a cell has in small type is its second line. */
export const rowsOf = (page, title) =>
  page.locator(`section:has(> h2:text-is("${title}")) tbody tr`).evaluateAll((rows) => {
    const partOf = (node) =>
      node.nodeName === "BUTTON"
        ? Array.from(node.childNodes, partOf).join("")
        : (node.nodeName === "SMALL" ? "\n" : "") + node.textContent;
    return rows.map((row) => Array.from(row.cells, (cell) => Array.from(cell.childNodes, partOf).join("").trim()));
  });

/** What axe finds wrong with a page. */
export async function inaccessible(page) {
  await page.waitForSelector('[aria-busy="true"]', { state: "detached" });
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()");
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}

/** The rows of the CSV file that a button saves. */
export async function saved(page, title) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.click(`[aria-label="Save as CSV: ${title}"]`),
  ]);
  return Papa.parse(readFileSync(await download.path(), "utf8"), { header: true }).data;
}
