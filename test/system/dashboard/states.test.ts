import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { inaccessible, soon, textOf, withBrowser } from "../../support/browser.js";
import { scratch } from "../../support/folder.js";
import { modelAt, positives, within } from "../../support/monitor.js";
import { freePort, serve } from "../../support/processes.js";

const { file, subfolder } = scratch();
const visit = withBrowser();
const configOf = (models) => ["--config", file(JSON.stringify({ models }))];

test("the first screen's curl line works, and the page follows", async () => {
  const page = await visit((await serve()).url);
  await textOf(page, "#curl").toContain("curl");
  expect(await inaccessible(page)).toEqual([]);
  execSync(await page.innerText("#curl"), { stdio: "ignore" });
  await page.click(".model h2 a");
  await textOf(page, ".figures b").toBe("1.000");
});

test("a sample never spoils a real model", async () => {
  const monitor = await serve(configOf({ m: { task: "multiclass" }, sample: {} }));
  const page = await visit(`${monitor.url}/?model=m`);
  execSync(await page.innerText("#curl"), { stdio: "ignore" });
  const counts = await Promise.all(
    ["m", "sample", "sample-2"].map(async (name) => (await modelAt(monitor, name).get()).count),
  );
  expect(counts).toEqual([0, 0, 2]);
  await modelAt(monitor).post("events", [{ label: "a", scores: { a: 0.7, b: 0.3 } }]);
  await textOf(page, "#summary").toBe("1 prediction, all labelled.");
});

const many = (count, record) => Array.from({ length: count }, (_, id) => ({ id, ...record }));

test.each([
  [
    "events",
    many(40_000, { score: 0.3 }),
    /No labels yet\. 40000 predictions came.*0 labelled.*no event in this view has a label/s,
  ],
  ["labels", many(7, { label: 1 }), /Labels, but no predictions\. 7 labels came/],
  [
    "events",
    many(7, { label: "spam", score: 0.3 }),
    /Every record has been rejected.*7 events, last .*label "spam" is not 0 or 1/s,
  ],
])("a feed that is not whole says what has really happened: %#", async (route, records, expected) => {
  const monitor = await serve();
  await modelAt(monitor).post(route, records);
  const page = await visit(`${monitor.url}/?model=m`);
  await textOf(page, "main").toMatch(expected);
  expect(await page.innerText("main")).not.toContain("dead");
  expect(await inaccessible(page)).toEqual([]);
});

test("a model, a field or a figure that does not exist is called that", async () => {
  const monitor = await serve();
  await modelAt(monitor, "fraud").post("events", positives(2, 1));
  const page = await visit(monitor.url);
  for (const [search, expected] of [
    ["model=frad", "There is no such model as “frad”"],
    ["model=fraud&slice.country=DE", 'not sliced by "country"'],
    ["model=fraud&metric=recal", 'no figure "recal"'],
  ]) {
    await page.goto(`${monitor.url}/?${search}`);
    await textOf(page, ".refused").toContain(expected);
    expect(await page.locator(".figures").count()).toBe(0);
  }
  await page.click("text=Start afresh");
  await textOf(page, ".figures b").toBe("0.500");
});

test("while the monitor hangs, old figures fade and none shows under another model's name", async () => {
  const monitor = await serve(configOf({ a: { by: "country" }, b: {} }));
  await modelAt(monitor, "a").post("events", [...within("DE", positives(2, 1)), ...within("US", positives(2, 2))]);
  await modelAt(monitor, "b").post("events", positives(5, 1));
  const page = await visit(`${monitor.url}/?model=a`);
  await textOf(page, ".figures b").toBe("0.750");
  monitor.child.kill("SIGSTOP");
  await page.getByLabel("Threshold", { exact: true }).fill("0.05");
  await textOf(page, "#tp").toBe("4");
  await page.selectOption('[aria-label="country"]', { label: "DE" });
  await textOf(page, "#link").toContain("Loading");
  expect(await page.locator(".stale .figures").count()).toBe(1);
  await page.selectOption('[aria-label="Model"]', { label: "b" });
  await textOf(page, ".refused").toContain("does not answer");
  expect(await page.locator(".figures").count()).toBe(0);
  monitor.child.kill("SIGCONT");
  await textOf(page, ".figures b").toBe("0.200");
});

test("a dead feed and a dead monitor show, the page comes back by itself, and a token added later is asked for", async () => {
  const args = ["--port", `${await freePort()}`, "--state", subfolder(), ...configOf({ m: { quietAfter: "1s" } })];
  let monitor = await serve(args);
  await modelAt(monitor).post("events", positives(2, 1));
  const page = await visit(`${monitor.url}/?model=m`, { httpCredentials: { username: "", password: "s3cret" } });
  await textOf(page, ".troubles").toContain("The feed is dead");
  await monitor.stop();
  await textOf(page, ".refused").toMatch(/does not answer.*What is shown is from 20/);
  await soon(() => page.title()).toContain("Disconnected");
  monitor = await serve(args);
  await modelAt(monitor).post("events", positives(2, 2));
  await textOf(page, ".figures b").toBe("0.750");
  await textOf(page, "#link").toBe("Live");

  await monitor.stop();
  await serve(args, { env: { METRICFOLD_TOKEN: "s3cret" } });
  await textOf(page, ".refused").toContain("This monitor now needs a token");
  await page.click("text=Sign in");
  await textOf(page, "#link").toBe("Live");
});
