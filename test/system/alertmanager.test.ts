import { expect, test } from "vitest";
import { scratch } from "../support/folder.js";
import { call, closing, minute, modelAt, positives, within } from "../support/monitor.js";
import { cli, freePort, serve, start, until } from "../support/processes.js";
import { startWebhook } from "../support/webhook.js";

const { file, subfolder } = scratch();
const ODD = 'a"b\\c\n<!channel> 中';
const window = (k, recalls) => [
  ...Object.entries(recalls).flatMap(([country, hits]) => within(country, positives(50, hits, minute(k)))),
  closing(k + 1),
];

/** A real Alertmanager, alone and on loopback, which passes each slice's news on to a pager. */
async function startAlertmanager() {
  const { calls, webhook } = await startWebhook();
  const route = { receiver: "pager", group_by: ["..."], group_wait: "0s", group_interval: "1s" };
  route.routes = [{ receiver: "on call", matchers: ['severity="critical"', 'team="risk"'], group_wait: "2s" }];
  const receivers = ["pager", "on call"].map((name) => ({ name, webhook_configs: [{ url: webhook }] }));
  const config = file(JSON.stringify({ route, receivers }));
  const url = `http://127.0.0.1:${await freePort()}`;
  const flags = [
    `--config.file=${config}`,
    `--storage.path=${subfolder()}`,
    `--web.listen-address=${new URL(url).host}`,
  ];
  let running;
  const restart = async () => {
    await running?.stop();
    running = start("prometheus-alertmanager", [...flags, "--cluster.listen-address="]);
    await until(() =>
      fetch(`${url}/-/ready`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
  };
  await restart();
  return {
    url,
    restart,
    calls,
    alerts: async () => (await call(`${url}/api/v2/alerts`)).body,
    pages: (slice) =>
      calls
        .flatMap(({ alerts }) => alerts)
        .filter(({ labels }) => labels.slice === slice)
        .map(({ status }) => status),
  };
}

test("Alertmanager shows each slice's alert, keeps it, and resolves it, across a kill -9 of either", async () => {
  const { url, restart, alerts, pages } = await startAlertmanager();
  const config = {
    models: { m: { by: "country", alerts: [{ name: "missed fraud", metric: "slices.*.recall", below: 0.7 }] } },
    receivers: [{ type: "alertmanager", url }],
    publicUrl: "https://ml.example.com",
  };
  const args = ["--config", file(JSON.stringify(config)), "--state", subfolder()];
  const brazil = async () => (await alerts()).find(({ labels }) => labels.slice === "BR");
  let monitor = await serve(args);
  await modelAt(monitor).post("events", window(0, { BR: 10, [ODD]: 0, US: 50 }));
  await until(() => pages("BR").length + pages(ODD).length === 2);
  const first = await brazil();
  expect(first).toMatchObject({
    labels: { alertname: "missed fraud", model: "m", metric: "recall", slice_country: "BR" },
    annotations: { value: "0.2", limit: "0.7", summary: expect.stringContaining("2023-11-14 22:14") },
    generatorURL: expect.stringMatching(/^https:\/\/ml\.example\.com\/\?model=m&from=.*slice\.country=BR$/),
    status: { state: "active" },
  });

  await monitor.stop("SIGKILL");
  const { endsAt } = await brazil();
  monitor = await serve(args);
  await until(async () => (await brazil()).endsAt > endsAt);
  expect(await brazil()).toMatchObject({ fingerprint: first.fingerprint, startsAt: first.startsAt });

  // The recovery is acknowledged, and the monitor dies before it can have told anyone.
  await modelAt(monitor).post("events", window(1, { BR: 48 }));
  await monitor.stop("SIGKILL");
  monitor = await serve(args);
  await until(() => pages("BR").includes("resolved"));
  expect([pages("BR"), pages(ODD), await brazil()]).toEqual([["firing", "resolved"], ["firing"], undefined]);

  // Alertmanager forgets its alerts when it restarts, so only a resend brings this one back.
  await restart();
  await until(async () => (await alerts()).length > 0);
  expect(await alerts()).toMatchObject([{ labels: { slice: ODD } }]);
  await call(modelAt(monitor).url(), "DELETE");
  await until(async () => (await alerts()).length === 0);
});

test("Alertmanager takes the test message", async () => {
  const { url, alerts } = await startAlertmanager();
  const config = file(JSON.stringify({ receivers: [{ type: "alertmanager", url: `${url}/` }] }));
  expect(await cli(["serve", "--test-receivers", "--config", config])).toMatchObject({ code: 0 });
  expect(await alerts()).toMatchObject([{ labels: { alertname: "metricfold test message" } }]);
});

test("a rule with severity critical reaches the route that matches it, also for an incident that is over, and is resolved there", async () => {
  const { url, calls } = await startAlertmanager();
  const rule = { metric: "slices.*.recall", below: 0.7 };
  const alerts = [
    { ...rule, name: "grave", labels: { severity: "critical" } },
    { ...rule, name: "mild" },
  ];
  const config = {
    models: { m: { by: "country", alerts } },
    receivers: [{ type: "alertmanager", url, labels: { team: "risk" } }],
  };
  const { post } = modelAt(await serve(["--config", file(JSON.stringify(config))]));
  const heard = () =>
    calls
      .map(
        ({ receiver, status, commonLabels }) =>
          `${receiver}: ${commonLabels.alertname} ${commonLabels.slice} ${status}`,
      )
      .sort();
  await post("events", [...window(0, { BR: 10, DE: 10 }), ...window(1, { BR: 10, DE: 50 })]);
  await until(() => calls.length === 4);
  expect(heard()).toEqual([
    "on call: grave BR firing",
    "on call: grave DE firing",
    "pager: mild BR firing",
    "pager: mild DE firing",
  ]);
  await post("events", window(2, { BR: 50 }));
  await until(() => heard().includes("on call: grave BR resolved"));
});

test("fields with names that a label cannot have each get a label of their own, and a notice is taken", async () => {
  const { url, alerts } = await startAlertmanager();
  const by = ["国家", "渠道", "a.b", "a-b"];
  const config = {
    models: { m: { by, alerts: [{ metric: "slices.*.recall", below: 0.7 }] } },
    receivers: [{ type: "alertmanager", url }],
  };
  const { post } = modelAt(await serve(["--config", file(JSON.stringify(config))]));
  const slice = { 国家: "中国", 渠道: "网页", "a.b": "dot", "a-b": "dash" };
  const other = { ...positives(1, 1, minute(1) + 30_000)[0], ...slice, "a.b": "DOT" };
  await post("events", [...positives(50, 0, minute(0)).map((event) => ({ ...event, ...slice })), other]);
  await until(async () => (await alerts()).length === 2);
  expect((await alerts()).map(({ labels }) => labels)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({
        slice_u56fdu5bb6: "中国",
        slice_u6e20u9053: "网页",
        slice_a_b: "dot",
        slice_a_b_: "dash",
      }),
      { alertname: "findings", model: "m", notice: "slice-spelling" },
    ]),
  );
});
