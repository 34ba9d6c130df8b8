import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { inaccessible, overflows, PHONE, soon, textOf, withBrowser } from "../../support/browser.js";
import { scratch } from "../../support/folder.js";
import { DAY, modelAt, positives, within } from "../../support/monitor.js";
import { freePort, serve, until } from "../../support/processes.js";

const { file, subfolder } = scratch();
const visit = withBrowser();
const configOf = (models) => ["--config", file(JSON.stringify({ models }))];

test("the first screen's curl line works, and the page follows", async () => {
  const page = await visit((await serve()).url);
  await textOf(page, "#curl").toContain("curl");
  expect(await inaccessible(page)).toEqual([]);
  await page.click("text=Copy");
  execSync(await page.innerText("#curl"), { stdio: "ignore" });
  await textOf(page, ".trends b").toBe("1.000");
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
  const page = await visit(`${monitor.url}/?model=a&open=thresholds`);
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

test("when only the panels' request hangs, the figures fade and the page does not say that it is live", async () => {
  const monitor = await serve();
  await modelAt(monitor).post("events", positives(2, 1));
  const page = await visit(`${monitor.url}/?model=m`);
  await textOf(page, ".figures b").toBe("0.500");
  const held = [];
  await page.route("**/view/panels*", (route) => held.push(route));
  await modelAt(monitor).post("events", positives(2, 2));
  await textOf(page, "#link").toMatch(/^Stale: the faint figures are from 20/);
  expect(await page.locator(".stale .figures").count()).toBe(1);
  await held[0].continue();
  await textOf(page, ".figures b").toBe("0.750");
  await textOf(page, "#link").toBe("Live");
});

test("a page asks for a fresh answer first, and shows an old one that a busy monitor then shares as stale", async () => {
  const monitor = await serve();
  await modelAt(monitor).post("events", positives(2, 1));
  const page = await visit(`${monitor.url}/`);
  const asked = [];
  await page.route("**/view/panels*", async (route) => {
    const isPoll = route.request().headers()["cache-control"] === "max-stale";
    const response = await route.fetch();
    const isOld = asked.push(isPoll) === 2;
    await route.fulfill({ response, headers: { ...response.headers(), ...(isOld && { age: "45" }) } });
  });
  await page.goto(`${monitor.url}/?model=m`);
  await textOf(page, ".figures b").toBe("0.500");
  await modelAt(monitor).post("events", positives(2, 2));
  await textOf(page, "#link").toMatch(/^Stale: the faint figures are from 20/);
  await textOf(page, "#link").toBe("Live");
  expect(asked.slice(0, 3)).toEqual([false, true, true]);
});

test("the first page dates a figure whose labels have stopped", async () => {
  const monitor = await serve(configOf({ m: { window: { duration: "1d" }, ttl: "90d" } }));
  const today = Date.now() - (Date.now() % DAY);
  const later = Array.from({ length: 14 }, (_, id) => ({ id, score: 0.4, time: today - id * DAY }));
  await modelAt(monitor).post("events", [...positives(4, 3, today - 14 * DAY), ...later.reverse()]);
  const page = await visit(monitor.url);
  const date = new Date(today - 13 * DAY).toISOString().slice(0, 10);
  await textOf(page, ".trends").toMatch(
    new RegExp(`recall, until ${date} UTC\\s+0\\.750\\s+predictions, latest window`),
  );
});

test("long names can be told apart, a matrix of them is whole, and a phone has the key columns first", async () => {
  const name = `${"a-long-name-".repeat(8)}v3`;
  const classes = [1, 2, 3, 4].map((k) => `${k} is a class whose name is this long`);
  const monitor = await serve(configOf({ [name]: { task: "multiclass" } }));
  const pairs = classes.flatMap((label) =>
    classes.map((prediction) => ({ label, prediction, challengers: { next: { prediction: label } } })),
  );
  await modelAt(monitor, name).post(
    "events",
    pairs.flatMap((pair) => Array(415).fill(pair)),
  );
  const page = await visit(`${monitor.url}/?model=${name}&open=challenger`, { viewport: { width: 1280, height: 900 } });
  await textOf(page, "h1").toBe(name);
  await textOf(page, ".matrix td").toContain("415");
  expect(await page.locator(".scroll:has(.matrix)").evaluate((box) => box.scrollWidth > box.clientWidth)).toBe(false);
  expect(await page.getAttribute(".matrix thead [title]", "title")).toBe(classes[0]);

  await page.setViewportSize(PHONE.viewport);
  await page.click("section summary");
  for (const cell of ['[aria-label="Verdicts, compared"] tbody small', "section details tbody td"]) {
    const { x, width } = await page.locator(cell).first().boundingBox();
    expect(x + width).toBeLessThan(PHONE.viewport.width);
  }
  await textOf(page, "section details tbody td").toContain("0.250");
  expect([await overflows(page), await inaccessible(page)]).toEqual([false, []]);
});

test("each end of a range has its own offset, and a month is that of the model's zone", async () => {
  const monitor = await serve(
    configOf({ m: { timeZone: "Asia/Tokyo", window: { duration: "1d" }, keep: "36500d", keepEvents: "36500d" } }),
  );
  const times = ["2024-09-20T00:00Z", "2024-10-31T14:30Z", "2024-10-31T15:30Z", "2024-12-10T00:00Z"].map(Date.parse);
  await modelAt(monitor).post(
    "events",
    times.flatMap((time, k) => positives(k + 1, 1, time)),
  );
  const page = await visit(`${monitor.url}/?model=m&from=2024-09-15&to=2024-12-15`, { timezoneId: "Europe/Berlin" });
  await soon(() => page.locator("#view form span").allInnerTexts()).toEqual(["From (GMT+2)", "To (GMT+1)"]);
  await page.click("#view summary");
  await page.getByLabel("Points").selectOption({ label: "Months" });
  await textOf(page, '[aria-label="recall over time"]').toContain("Each point is a month");
  await page.getByLabel("Range").selectOption({ label: "November 2024" });
  await textOf(page, "#summary").toBe("3 predictions, all labelled.");
  await textOf(page, ".drawn").toContain("−0.167 on the range before");
  expect([await page.inputValue('[name="from"]'), await page.innerText("#view form span")]).toEqual([
    "2024-11-01",
    "From (GMT+9)",
  ]);
});

test("a range that had to be widened says so, and its events say why they cannot be listed", async () => {
  const monitor = await serve(configOf({ m: { ttl: "1s", keepEvents: "1s", window: { history: 1, retain: 0 } } }));
  const day = Date.now() - (Date.now() % DAY) - 10 * DAY;
  const { post, ask } = modelAt(monitor);
  await post("events", positives(4, 3, day + 600_000));
  const range = { from: day + 300_000, to: day + 900_000 };
  await until(async () => {
    await post("events", [...positives(1, 1, day + 9 * DAY), ...positives(1, 1)]);
    return (await ask("report", range)).range;
  });
  const page = await visit(`${monitor.url}/?model=m&open=events&${new URLSearchParams(range)}`);
  await textOf(page, "main").toMatch(
    /The range was widened from \S+ 00:05 to 00:15 UTC, .* It is now \S+ 00:00 to 01:00 UTC/,
  );
  await textOf(page, "#events").toContain("Older events have aged into counts");
});
