import { readFileSync } from "node:fs";
import puppeteer from "puppeteer-core";
import { expect, onTestFinished, test } from "vitest";
import { inaccessible, programAt, textOf, withBrowser } from "../../support/browser.js";
import { scratch } from "../../support/folder.js";
import { call, minute, modelAt, positives, within } from "../../support/monitor.js";
import { startNginx } from "../../support/nginx.js";
import { ROOT, serve, until } from "../../support/processes.js";

const { file, subfolder } = scratch();
const visit = withBrowser();
const env = { METRICFOLD_TOKEN: "s3cret" };

/** nginx with TLS, and the manual's own `location` block. Returns the monitor's address through it. */
async function behindNginx(monitor) {
  const [, location] = /^```nginx\n(.*?)^```/ms.exec(readFileSync(`${ROOT}docs/reference/monitor.md`, "utf8"));
  const port = await startNginx(subfolder(), location.replace("http://127.0.0.1:8080", monitor.url), "ml.localhost");
  // Chromium takes every name under localhost for loopback.
  return `https://ml.localhost:${port}/metricfold/`;
}

test("through nginx with TLS under a prefix, the token signs in, and a wrong password gets a page that says what to do", async () => {
  const monitor = await serve([], { env });
  await call(modelAt(monitor).url("events"), "POST", positives(4, 3), { authorization: "Bearer s3cret" });
  const url = await behindNginx(monitor);
  const signedIn = (password) => visit(url, { ignoreHTTPSErrors: true, httpCredentials: { username: "me", password } });

  const page = await signedIn("s3cret");
  await page.click(".model h2 a");
  await textOf(page, ".figures b").toBe("0.750");
  expect(page.url()).toBe(`${url}?model=m`);

  const refused = await signedIn("guess");
  await textOf(refused, "main").toMatch(/Sign in.*give the token as the password/s);
  expect(await inaccessible(refused)).toEqual([]);
});

test("with no token, a proxy's name is refused with the way out, unless it is the publicUrl", async () => {
  const closed = await visit(await behindNginx(await serve()), { ignoreHTTPSErrors: true });
  await textOf(closed, "main").toContain("Behind a proxy, set METRICFOLD_TOKEN");
  const monitor = await serve(["--config", file('{"publicUrl":"https://ml.localhost/metricfold/"}')]);
  await textOf(await visit(await behindNginx(monitor), { ignoreHTTPSErrors: true }), "#link").toBe("Live");
});

test("in Firefox, the page draws, follows a POST and narrows to a slice", async () => {
  const monitor = await serve(["--config", file('{"models":{"m":{"by":"country"}}}')]);
  await modelAt(monitor).post("events", within("DE", positives(4, 1, minute(0))));
  const firefox = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? programAt("firefox-esr"),
  });
  onTestFinished(() => firefox.close());
  const page = await firefox.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const shows = (text) =>
    until(() => page.evaluate((wanted) => document.querySelector(".figures b")?.textContent === wanted, text));
  await page.goto(`${monitor.url}/?model=m`);
  await shows("0.250");
  await modelAt(monitor).post("events", within("US", positives(4, 4, minute(1))));
  await shows("0.625");
  await page.locator(".ranked a::-p-text(US)").click();
  await shows("1.000");
  expect([await page.$$eval("canvas", (all) => all.length), errors]).toEqual([2, []]);
});
