import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../support/folder.js";
import { DAY, modelAt, positives } from "../support/monitor.js";
import { cli, serve } from "../support/processes.js";
import { startSlack, startWebhook } from "../support/webhook.js";

const { file, subfolder } = scratch();
const run = (config, flag, env = {}) => cli(["serve", flag, "--config", file(JSON.stringify(config))], { env });

test("--check lists the rules and where they go, warns, and calls nobody", async () => {
  const { calls, webhook } = await startWebhook();
  const alerts = [
    { name: "missed fraud", metric: "slices.*.recall", below: 0.7, by: "country", lookback: 16 },
    { metric: "slices.BR.recall", below: 0.7 },
    { quiet: true },
  ];
  const config = {
    models: { fraud: { by: ["country", "card"], alerts } },
    receivers: [{ type: "slack", url: webhook }],
  };
  const { stdout, stderr, code } = await run(config, "--check");
  expect(stdout.split("\n")).toEqual([
    "fraud: 3 rules, sent to slack 1",
    "  missed fraud: slices.*.recall below 0.7 by country, over the last 16 steps too, false alarm rate 0.01",
    "  slices.BR.recall below 0.7: false alarm rate 0.01",
    "  quiet: no prediction for 5 min",
    "The config is valid.",
    "",
  ]);
  expect([code, stderr, calls]).toEqual([0, expect.stringContaining("can never fire"), []]);
});

test.each([
  [{ by: "country", alerts: [{ metric: "slices.DE.recal", below: 0.7 }] }, "is not a figure"],
  [{ reference: { snapshot: "missing.json" } }, "missing.json"],
])("--check exits 2 for %j", async (m, message) => {
  expect(await run({ models: { m } }, "--check")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("--test-receivers sends each one a message, and exits 1 without a secret if one fails", async () => {
  const [slack, gone] = [await startSlack(), await startWebhook(() => [404, {}, "no_service"])];
  const receivers = [{ type: "slack", urlEnv: "SLACK_URL" }];
  const env = { SLACK_URL: slack.url };
  expect(await run({ receivers }, "--test-receivers", env)).toMatchObject({ code: 0, stderr: "sent to slack 1\n" });
  receivers.unshift({ type: "slack", url: `${gone.webhook}/s3cret` });
  expect(await run({ receivers }, "--test-receivers", env)).toMatchObject({
    code: 1,
    stderr: "FAILED slack 1: it answered 404 (no_service).\nsent to slack 2\n",
  });
  expect(slack.messages.map(({ text }) => text)).toEqual(Array(2).fill(expect.stringContaining("test message")));
});

test("--check --state says what a start would, beside a running monitor, and changes nothing", async () => {
  const state = subfolder();
  const configOf = (m) => ["--state", state, "--config", file(JSON.stringify({ models: { m } }))];
  const monitor = await serve(configOf({ tags: "card" }));
  await modelAt(monitor).post("events", [...positives(3, 3, Date.now() - 30 * DAY), ...positives(2, 2)]);
  const check = (m, ...more) => cli(["serve", "--check", ...configOf(m), ...more]);
  const before = readdirSync(state);
  expect((await check({ tags: "card" })).stdout).toContain("A start keeps all that is in");
  expect((await check({ by: "card" })).stdout).toContain("a change to by, which rebuilds the cells of 5 kept events");
  expect((await check({ keep: "7d" }, "--drop-history")).stdout).toContain("about 3 predictions");
  const refusals = [await check({ task: "multiclass" }), await check({ keep: "7d" })];
  expect([readdirSync(state), (await modelAt(monitor).get()).count]).toEqual([before, 5]);
  await monitor.stop();
  for (const [k, m] of [{ task: "multiclass" }, { keep: "7d" }].entries()) {
    const { stderr } = await cli(["serve", "--port", "0", ...configOf(m)]);
    expect([refusals[k].code, refusals[k].stdout, refusals[k].stderr.slice(0, 100)]).toEqual([
      2,
      "",
      stderr.slice(0, 100),
    ]);
  }
});
