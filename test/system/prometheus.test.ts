import { spawnSync } from "node:child_process";
import { Registry } from "prom-client";
import { expect, test } from "vitest";
import { exportToPrometheus } from "../../src/exporters/prometheus.js";
import { scratch } from "../support/folder.js";
import { call, closing, MINUTE, modelAt, positives, T0 } from "../support/monitor.js";
import { freePort, ROOT, serve, start, until } from "../support/processes.js";
import { samples } from "../support/samples.js";
import { events } from "../support/simulate.js";
import { startWebhook } from "../support/webhook.js";

const { file, subfolder } = scratch();
const ODD = 'a"b\\c\nd}';

function expectLintFree(input) {
  const { status, stdout, stderr } = spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" });
  expect([status, stdout + stderr]).toEqual([0, ""]);
}

test("Prometheus scrapes two monitors, and PromQL sums their cells into one recall", async () => {
  const config = file(
    JSON.stringify({ models: { m: { alerts: [{ metric: "recall", below: 0.9 }] }, [ODD]: { task: "multiclass" } } }),
  );
  const monitors = await Promise.all([serve(["--config", config]), serve(["--config", config])]);
  await modelAt(monitors[0]).post("events", [...positives(10, 1, T0), ...positives(10, 10, T0 + 5 * MINUTE)]);
  await modelAt(monitors[1]).post("events", positives(80, 39));
  await modelAt(monitors[0], ODD).post("events", [
    { label: ODD, scores: { [ODD]: 0.9, b: 0.1 } },
    { label: "b", prediction: "b" },
  ]);
  expectLintFree((await call(`${monitors[0].url}/metrics`)).body);

  const address = `127.0.0.1:${await freePort()}`;
  const scrape = {
    scrape_configs: [
      {
        job_name: "metricfold",
        scrape_interval: "500ms",
        static_configs: [{ targets: monitors.map(({ url }) => new URL(url).host) }],
      },
    ],
  };
  await start("prometheus", [
    `--config.file=${file(JSON.stringify(scrape))}`,
    `--storage.tsdb.path=${subfolder()}`,
    `--web.listen-address=${address}`,
  ]).waitFor(/ready to receive/);
  const query = async (text) =>
    (await call(`http://${address}/api/v1/query?query=${encodeURIComponent(text)}`)).body.data.result;
  await until(async () => (await query("up == 1")).length === 2);
  const [recall] = await query(
    'sum(metricfold_confusion_total{model="m",cell="tp"}) / sum(metricfold_confusion_total{model="m",cell=~"tp|fn"})',
  );
  expect(recall.value[1]).toBe("0.5");
  expect(await query('metricfold_confusion_total{cell="tp",class!~"b|positive"}')).toMatchObject([
    { metric: { model: ODD, class: ODD } },
  ]);
  expect([(await query("metricfold_alert_firing == 1")).length, await query("metricfold_auc_ratio")]).toEqual([1, []]);
});

test("failing keys, traffic, drift, estimates and receivers pass promtool too", async () => {
  const alerts = [{ metric: "slices.*.recall", below: 0.9 }];
  const models = { m: { by: "country", reference: { from: T0, to: T0 + MINUTE }, alerts } };
  const receivers = [{ type: "webhook", url: (await startWebhook()).webhook }];
  const monitor = await serve(["--config", file(JSON.stringify({ models, receivers }))]);
  const some = events(2000).map((event, i) => ({ ...event, country: ODD, time: T0 + (i % 2) * MINUTE }));
  await modelAt(monitor).post("events", [...some, closing(2)]);
  const { body } = await call(`${monitor.url}/metrics`);
  expectLintFree(body);
  for (const name of ["alert_failing", "predicted_ratio", "drift_distance", "estimated_auc_ratio", "receiver_waiting"])
    expect(body).toContain(`\nmetricfold_${name}{`);
});

test("a registry's output passes promtool too", async () => {
  const registry = new Registry();
  for (const [model, accumulator] of Object.entries(samples()))
    exportToPrometheus(registry, { model }).total(accumulator.report());
  expectLintFree(await registry.metrics());
});

test("in prom-client's cluster mode, four workers' cells add up, and their ratios do not", async () => {
  const program = file(
    `import cluster from "node:cluster";
    import { once } from "node:events";
    import client from "${ROOT}node_modules/prom-client/index.js";
    import { exportToPrometheus } from "${ROOT}dist/exporters/prometheus.js";
    import { BinaryAccumulator } from "${ROOT}dist/index.js";
    const all = new client.AggregatorRegistry();
    if (cluster.isPrimary) {
      await Promise.all([1, 2, 3, 4].map(() => once(cluster.fork(), "message")));
      console.log(await all.clusterMetrics());
      cluster.disconnect();
    } else {
      const half = new BinaryAccumulator().addBatch({ label: [1, 1, 0], score: [0.9, 0.1, 0.2] });
      exportToPrometheus(client.register, { model: "m" }).total(half.report());
      process.send("ready");
    }`,
    "workers.mjs",
  );
  const { stdout } = await start(process.execPath, [program]).ended;
  expect(stdout.match(/^metricfold.*/gm)).toEqual([
    'metricfold_events_total{model="m"} 12',
    ...Object.entries({ tp: 4, fp: 0, fn: 4, tn: 4 }).map(
      ([cell, sum]) => `metricfold_confusion_total{model="m",class="positive",cell="${cell}"} ${sum}`,
    ),
  ]);
});
