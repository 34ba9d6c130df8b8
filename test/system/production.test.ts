// The files in examples/production, and the guide's scrape config.

import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/folder.js";
import { call, closing, MINUTE, modelAt, positives, T0 } from "../support/monitor.js";
import { freePort, ROOT, serve, start, startRedis, until } from "../support/processes.js";
import { events } from "../support/simulate.js";
import { startWebhook } from "../support/webhook.js";

const { file, path, subfolder } = scratch();
const FILES = `${ROOT}examples/production`;

test("systemd finds nothing wrong with the unit", () => {
  expect(spawnSync("systemd-analyze", ["verify", `${FILES}/metricfold.service`], { encoding: "utf8" })).toMatchObject({
    status: 0,
    stdout: "",
    stderr: "",
  });
});

test("/readyz answers 503 while writes fail, and 200 again with no further request once they work", async () => {
  const monitor = await serve(["--state", subfolder()]);
  const { post, get } = modelAt(monitor);
  const limit = (bytes) => start("prlimit", ["--pid", `${monitor.child.pid}`, `--fsize=${bytes}:`]).ended;
  const ready = async () => (await call(`${monitor.url}/readyz`)).status;
  await post("events", positives(1, 1));
  await limit(10_000);
  expect([await ready(), (await post("events", positives(1000, 1))).status, await ready()]).toEqual([200, 507, 503]);
  // A small write would still fit, and must not be taken for room.
  await expect(until(async () => (await ready()) === 200, 3000)).rejects.toThrow("Timed out");
  await limit("unlimited");
  await until(async () => (await ready()) === 200);
  expect((await get()).count).toBe(1);
});

test("in a real Prometheus, every query of the Grafana dashboard has data, and the rules see what is wrong", async () => {
  const redis = await startRedis(subfolder());
  const client = new Redis(redis.url).on("error", () => {});
  onTestFinished(() => client.disconnect());
  await client.set("wrong-type", "text");
  const config = {
    models: {
      m: { by: "country", reference: { from: T0, to: T0 + MINUTE }, alerts: [{ metric: "recall", below: 0.99 }] },
    },
    receivers: await Promise.all(
      [503, 400].map(async (status) => ({ type: "webhook", url: (await startWebhook(() => [status])).webhook })),
    ),
    sources: ["events", "wrong-type"].map((stream) => ({ redis: redis.url, stream, model: "m", kind: "events" })),
  };
  const monitor = await serve(["--config", file(JSON.stringify(config))], { env: { METRICFOLD_READ_TOKEN: "read" } });
  const [, guide] = /```yaml\n(.*?)```/s.exec(readFileSync(`${ROOT}docs/guides/production.md`, "utf8"));
  const settings = `global: { scrape_interval: 300ms, evaluation_interval: 300ms }\n${guide}`;
  copyFileSync(`${FILES}/prometheus-rules.yml`, path("prometheus-rules.yml"));
  file("read", "read-token");
  const address = `127.0.0.1:${await freePort()}`;
  await start("prometheus", [
    `--config.file=${file(settings.replace("127.0.0.1:8080", new URL(monitor.url).host))}`,
    `--storage.tsdb.path=${subfolder()}`,
    `--web.listen-address=${address}`,
  ]).waitFor(/ready to receive/);
  const api = async (route) => (await call(`http://${address}/api/v1/${route}`)).body.data;
  const query = async (text) => (await api(`query?query=${encodeURIComponent(text)}`)).result;
  await until(async () => (await query("metricfold_source_trimmed_total")).length > 0);

  const some = events(2000).map((event, i) => ({ ...event, country: "ab"[i % 2], time: T0 + (i % 3) * MINUTE }));
  const data = JSON.stringify([...some, ...Array(100).fill({}), closing(3)]);
  await client.multi().xadd("events", "*", "data", "[]").xadd("events", "MAXLEN", 1, "*", "data", data).exec();
  const { panels, templating } = JSON.parse(readFileSync(`${FILES}/grafana-dashboard.json`, "utf8"));
  for (const { expr } of panels.flatMap(({ targets }) => targets))
    await until(async () => (await query(expr.replace("$model", "m").replace("$__rate_interval", "1m"))).length > 0);
  const [, family, label] = /label_values\((\w+), (\w+)\)/.exec(templating.list[1].query);
  expect(await api(`label/${label}/values?match[]=${family}`)).toEqual(["m"]);

  const rules = async () => (await api("rules")).groups[0].rules;
  const active = async () => (await rules()).flatMap(({ name, state }) => (state === "inactive" ? [] : name.slice(10)));
  await until(async () => (await active()).length >= 5);
  expect(await active()).toEqual([
    "ReceiverFailing",
    "NotificationsLost",
    "SourceFailing",
    "EntriesLost",
    "RecordsRejected",
  ]);
  expect((await rules()).map(({ health }) => health)).toEqual(Array(9).fill("ok"));
  // That of a damaged model has no series until there is one, which test/system/damage.test.ts makes.
  for (const [name] of readFileSync(path("prometheus-rules.yml"), "utf8").matchAll(
    /metricfold_(?!model_unreadable)\w+/g,
  ))
    expect(await query(name), name).not.toEqual([]);
  await monitor.stop();
  await until(async () => (await active()).includes("Down"));
});
