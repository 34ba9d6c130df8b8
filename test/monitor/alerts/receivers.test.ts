import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { settingsOf } from "../../../src/monitor/config/config.js";
import { scratch } from "../../support/folder.js";
import { monitorWith } from "../../support/in-process.js";
import { call, closing, minute, positives, within } from "../../support/monitor.js";
import { freePort, until } from "../../support/processes.js";
import { startSlack, startWebhook } from "../../support/webhook.js";

const { subfolder } = scratch();
const MODEL = { by: "country", alerts: [{ name: "missed fraud", metric: "slices.*.recall", below: 0.7 }] };
const window = (k, hits, ...countries) => [
  ...countries.flatMap((country) => within(country, positives(50, hits, minute(k)))),
  closing(k + 1),
];

/** A monitor with some receivers, on which Brazil has just failed. */
async function failingWith(config, options = {}) {
  const model = await monitorWith(MODEL, { config, ...options });
  await model.post("events", window(0, 10, "BR"));
  return model;
}
const one = (url, more = {}) => ({ receivers: [{ type: "webhook", url, ...more }] });

test("Slack is told the model, slice, metric, value, limit and period, with a link, and then of the recovery", async () => {
  const { messages, url } = await startSlack();
  const { post } = await failingWith({ receivers: [{ type: "slack", url }], publicUrl: "https://ml.example.com/fold" });
  await post("events", window(1, 45, "BR"));
  await until(() => messages.length === 2);
  expect(messages.map(({ text }) => text.split("\n"))).toEqual([
    [
      ":rotating_light: *Firing*: `missed fraud` on the model `m`",
      "• `recall` for `country=BR` is 0.200, below its limit of 0.7, from 2023-11-14 22:14 to 2023-11-14 22:15 UTC. Open the dashboard",
    ],
    [expect.stringContaining("*Resolved*"), expect.stringContaining("is 0.900, back within its limit of 0.7")],
  ]);
  const link = new URL(messages[0].links[0]);
  expect([link.origin + link.pathname, Object.fromEntries(link.searchParams)]).toEqual([
    "https://ml.example.com/fold/",
    {
      model: "m",
      metric: "recall",
      from: "2023-11-14T22:14:00.000Z",
      to: "2023-11-14T22:15:00.000Z",
      "slice.country": "BR",
    },
  ]);
});

test("in Slack, a slice named <!channel> stays text, and a hundred slices fit in one message", async () => {
  const { messages, url } = await startSlack();
  const { post, monitor } = await monitorWith(MODEL, { config: { receivers: [{ type: "slack", url }] } });
  const odd = ["<!channel>", "<@U123> & <https://example.com|click>", "` *bold* `"];
  await post("events", window(0, 0, ...odd));
  await post("events", window(1, 0, ...Array.from({ length: 100 }, (_, k) => `${k}`.padEnd(200, "&"))));
  await until(() => messages.length === 2);
  expect(messages[0].mentions).toEqual([]);
  expect(messages[0].links.map((link) => new URL(link).searchParams.get("slice.country")).sort()).toEqual(odd.sort());
  expect(messages[0].links.every((link) => link.startsWith(monitor.url))).toBe(true);
  expect(messages[0].text).toContain("`country=<!channel>`");
  expect(messages[0].text.replace(/`[^`]*`/g, "")).not.toContain("bold");
  expect(messages[1].text).toMatch(/\d+ more have fired/);
});

test("a URL with a user and password is delivered to", async () => {
  const { requests, webhook } = await startWebhook();
  await failingWith(one(`${webhook.replace("//", "//ann:p%40ss@")}/hook?key=1`));
  await until(() => requests.length > 0);
  expect(requests).toMatchObject([{ url: "/hook?key=1", headers: { authorization: `Basic ${btoa("ann:p@ss")}` } }]);
});

test("a receiver takes its URL from the environment, sends its headers, and hears only its models", async () => {
  const [ours, theirs] = [await startWebhook(), await startWebhook()];
  vi.stubEnv("PAGER_URL", ours.webhook);
  const receivers = [
    { type: "webhook", url: theirs.webhook, models: ["other"] },
    { type: "webhook", urlEnv: "PAGER_URL", headers: { "X-Key": "k" }, models: ["m"] },
  ];
  await failingWith({ receivers, models: { other: {} } });
  vi.unstubAllEnvs();
  await until(() => ours.calls.length > 0);
  expect([ours.requests[0].headers["x-key"], theirs.calls]).toEqual(["k", []]);
  expect(ours.calls[0]).toMatchObject({
    model: "m",
    name: "missed fraud",
    fired: [{ metric: "recall", slice: { country: "BR" }, value: 0.2, limit: 0.7, start: minute(0), end: minute(1) }],
  });
});

test("Retry-After is heeded", async () => {
  const { requests, webhook } = await startWebhook((_, n) => (n === 1 ? [429, { "retry-after": "2" }] : undefined));
  await failingWith(one(webhook));
  await until(() => requests.length === 2);
  expect(requests[1].at - requests[0].at).toBeGreaterThan(1950);
  expect(requests[1].body).toEqual(requests[0].body);
});

test.each([400, 404, 307])("a %d is not tried again or followed, and its notice holds no secret", async (status) => {
  const elsewhere = await startWebhook();
  const { calls, webhook } = await startWebhook(({ url }, n) =>
    n === 1 ? [status, { location: elsewhere.webhook }, `Cannot POST ${url}`] : undefined,
  );
  const { post, notices, monitor } = await failingWith(one(`${webhook}/s3cret`));
  await post("events", window(1, 45, "BR"));
  await until(() => calls.length === 2);
  expect([calls.map(({ id }) => id), elsewhere.calls]).toEqual([[1, 2], []]);
  expect(notices).toEqual([expect.stringMatching(new RegExp(`"webhook 1" did not take.*answered ${status}`))]);
  const { body } = await call(`${monitor.url}/metrics`);
  expect(body).toContain('metricfold_receiver_failures_total{receiver="webhook 1"} 1\n');
  expect(notices + body).not.toContain("s3cret");
});

test("a receiver that hangs and one that is down delay no other, and what they are owed outlasts a crash", async () => {
  let isHung = true;
  const [hung, sound] = [await startWebhook(() => (isHung ? "hang" : undefined)), await startWebhook()];
  const down = `http://u:s3cret@127.0.0.1:${await freePort()}/s3cret`;
  const receivers = [hung.webhook, down, sound.webhook].map((url) => ({ type: "webhook", url }));
  const { post, notices, restart } = await failingWith({ receivers }, { state: subfolder() });
  await post("events", window(1, 45, "BR"));
  await until(() => sound.calls.length === 2 && notices.length > 0);
  expect(hung.calls).toHaveLength(1);
  expect(notices).toEqual([expect.stringMatching(/^(?!.*s3cret).*"webhook 2" is failing.*ECONNREFUSED/)]);
  isHung = false;
  await restart({ crash: true });
  await until(() => hung.calls.length === 3);
  expect(hung.calls.map(({ id }) => id)).toEqual([1, 1, 2]);
});

test.each([false, true])(
  "a stop waits for the answer to the call under way, and leaves the next for after the restart (crash: %s)",
  async (crash) => {
    const { calls, webhook } = await startWebhook((_, n) => (n === 1 ? sleep(1000) : undefined));
    const { post, restart } = await failingWith(one(webhook), { state: subfolder() });
    await post("events", window(1, 45, "BR"));
    await until(() => calls.length > 0);
    await restart({ crash });
    await until(() => calls.at(-1).id === 2);
    expect(calls.map(({ id }) => id)).toEqual([1, 2]);
  },
);

test("a restart pages nobody again, and removing a rule that fires takes its alert back", async () => {
  const { messages, url } = await startSlack();
  const { monitor, restart, get } = await failingWith({ receivers: [{ type: "slack", url }] }, { state: subfolder() });
  await until(() => messages.length === 1);
  await until(async () => (await call(`${monitor.url}/metrics`)).body.includes('waiting{receiver="slack 1"} 0'));
  await restart();
  expect(await get("alerts")).toMatchObject([{ status: "firing" }]);
  await restart({ settings: { by: "country" } });
  await until(() => messages.length === 2);
  expect(messages[1].text).toContain("The rule, or its model, has been removed.");
});

test.each([
  [{ type: "slack" }, "expected one of url and urlEnv"],
  [{ type: "slack", urlEnv: "NO_SUCH_VARIABLE" }, "NO_SUCH_VARIABLE is not set"],
  [{ type: "slack", url: "hooks.example.com/s3cret" }, "expected an http or https URL"],
  [{ type: "slack", urlEnv: "https://hooks.example.com/s3cret" }, "name of an environment variable"],
  [{ type: "pager", url: "https://hooks.example.com/s3cret" }, "expected one of slack, alertmanager, webhook"],
  [{ type: "webhook", url: "https://example.com", headers: { key: "s3cret\nmore" } }, "header names and values"],
  ["https://hooks.example.com/s3cret", 'with a "type"'],
])("the receiver %j is refused without its secret", (receiver, message) => {
  expect(() => settingsOf({ receivers: [receiver] })).toThrow(new RegExp(`^receivers\\.0(?!.*s3cret).*${message}`));
});

test("a receiver keeps its name and its waiting alerts, and gets no other's, when the list around it changes", async () => {
  let isUp = false;
  const [a, b, c, mended] = await Promise.all(
    [0, 1, 2, 3].map((k) => startWebhook(() => (isUp || k === 1 ? [200] : [503]))),
  );
  const to = ({ webhook }, more) => ({ type: "webhook", url: webhook, ...more });
  const { monitor, restart, notices } = await failingWith({ receivers: [to(a), to(b), to(c)] }, { state: subfolder() });
  const waiting = async () =>
    Array.from(
      (await call(`${monitor.url}/metrics`)).body.matchAll(/receiver_waiting\{receiver="(.*)"\} (\d)/g),
      ([, name, count]) => `${name}: ${count}`,
    );
  const restartWith = (...receivers) => restart({ config: { models: { m: MODEL }, receivers } });
  await until(async () => (await waiting()).includes("webhook 2: 0"));

  await restartWith(to(c), to(b, { headers: { "x-team": "risk" } }));
  expect(await waiting()).toEqual(["webhook 3: 1", "webhook 2: 0"]);
  expect(notices).toContain(
    'The receiver "webhook 1" is no longer in the config, so it will not get its 1 waiting alert.',
  );
  await restartWith(to(b), to(mended));
  expect(await waiting()).toEqual(["webhook 2: 0", "webhook 3: 1"]);
  await restartWith(to(a), to(b), to(mended, { name: "constructor" }));
  expect(await waiting()).toEqual(["webhook 1: 0", "webhook 2: 0", "constructor: 1"]);
  isUp = true;
  await until(async () => (await waiting()).includes("constructor: 0"));
  expect(b.calls).toHaveLength(1);
  expect(() => settingsOf({ receivers: [to(a, { name: "x" }), to(b, { name: "x" })] })).toThrow('"x" is taken');
});
