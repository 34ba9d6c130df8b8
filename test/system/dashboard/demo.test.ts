import { afterEach, expect, test } from "vitest";
import { inaccessible, rowsOf, soon, textOf, withBrowser } from "../../support/browser.js";
import { serve, stopAll } from "../../support/processes.js";

const visit = withBrowser();
afterEach(stopAll);
const CHART = '[aria-label="recall over time"]';

test("the demo's tour can be taken, on a model with no limits set by hand", { timeout: 240_000 }, async () => {
  const page = await visit((await serve(["--demo"])).url);
  const choose = (name, label) => page.getByLabel(name, { exact: true }).selectOption({ label });
  await page.click('.firing a:text-is("recall for country=DE")', { timeout: 120_000 });
  await textOf(page, ".troubles").toMatch(/and is usually 0\.[78].*2 labels were replaced.*3 labels were undone/s);
  await textOf(page, `${CHART} .legend`).toMatch(/estimated recall\s+usual/);
  await textOf(page, CHART).toContain("Deployed the new German bank lookup");
  await page.click('[data-events="cell=fn"]');
  await soon(() => page.getAttribute("#events tbody a", "href")).toMatch(/^https:\/\/example.com\/payments\/case-\d+$/);
  for (const section of ["challenger", "history", "traffic"]) await page.click(`#${section} summary`);
  await soon(async () => (await rowsOf(page, "Verdicts, compared")).find(([name]) => name === "recall")?.[1]).toBe(
    "better",
  );
  await textOf(page, "#history").toContain("recall for country=BR");
  await choose("Figure", "drift");
  await textOf(page, ".drawn").toMatch(/drift\s+0\.\d+/);
  expect(await inaccessible(page)).toEqual([]);

  await choose("Model", "simulated-chargebacks");
  const badges = () => soon(() => page.locator(".figures div:nth-child(3) .badge").allInnerTexts());
  await badges().toEqual(["settled", "weighted"]);
  await choose("Range", "Last 7 days");
  await choose("country", "JP");
  await badges().toEqual(["withheld"]);
  await textOf(page, "main").toContain("let a random few of them through");
  expect(await inaccessible(page)).toEqual([]);
  await choose("country", "All");
  await choose("Range", "Last 24 hours");
  await badges().toContain("provisional");

  await choose("Model", "simulated-tickets");
  await textOf(page, ".troubles").toContain("Records are being rejected");
  await soon(async () => (await rowsOf(page, "Counts for each label")).length).toBe(4);
});
