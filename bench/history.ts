// The monitor with months of history and labels weeks late. PREDICTIONS sets the size. It needs Linux.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { ClassicLevel } from "classic-level";
import { LEVEL_OPTIONS } from "../src/monitor/storage/level-backend.js";
import { serve, stopAll } from "../test/support/processes.js";
import { folder } from "./big-file.js";
import { correct, readEvents, rebuild } from "./kept-events.js";
import { batches, DAY, DAYS, isLabelled, predictionOf } from "./late-labels.js";
import { row, timed } from "./measure.js";
import { megabytesOf, megabytesOnDisk, watchWaits } from "./watching.js";

const COUNT = Number(process.env.PREDICTIONS ?? 1e7);
const HOUR = 3_600_000;
/** Half a day off midnight, so that the ranges asked for have ragged ends. */
const END = Math.floor(Date.now() / DAY) * DAY - 12 * HOUR;
const MODEL = {
  by: "country",
  tags: ["merchant"],
  window: { duration: "1h" },
  ttl: "45d",
  alerts: [{ metric: "recall", below: 0.5 }],
};
/** The two take turns of this many batches, since a shared machine changes speed. */
const TURN = 500;

const agent = new Agent({ keepAlive: true });
const post = (url, body) =>
  new Promise((resolve, reject) => {
    const done = async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      return JSON.parse(text).rejected === 0 ? resolve() : reject(new Error(text));
    };
    request(url, { method: "POST", agent }, done).on("error", reject).end(body);
  });

/** Looks up every id, and stores each prediction, with one durable write a batch. */
async function bareLoop(db, some) {
  for (const { route, records } of some) {
    await db.getMany(records.map(({ id }) => id));
    if (route === "labels") continue;
    const batch = db.batch();
    for (const { id, time, score, country } of records) batch.put(id, JSON.stringify([time, score, country]));
    await batch.write({ sync: true });
  }
}

/** Both stores go on compacting after a turn. That is their own work, so it must not fall in the other's time. */
async function untilIdle(pid) {
  const cpu = () =>
    readFileSync(`/proc/${pid}/stat`, "utf8")
      .split(") ")[1]
      .split(" ")
      .slice(11, 13)
      .reduce((a, b) => +a + +b);
  for (let before = -Infinity; cpu() - before > 5; await new Promise((resolve) => setTimeout(resolve, 100)))
    before = cpu();
}

async function load(monitor) {
  const db = new ClassicLevel(join(folder, "bare"), LEVEL_OPTIONS);
  const run = { bare: 0, ours: 0, records: 0, predictions: 0, peak: 0, peakOfFirstMillion: 0 };
  const sampler = setInterval(() => {
    run.peak = Math.max(run.peak, megabytesOf(monitor));
    if (run.predictions <= 1e6) run.peakOfFirstMillion = run.peak;
  }, 50);
  const all = batches(COUNT, END);
  for (let done = false; !done; ) {
    const some = Array.from({ length: TURN }, () => all.next().value).filter(Boolean);
    const bodies = some.map(({ records }) => JSON.stringify(records));
    done = some.length < TURN;
    run.bare += await timed(() => bareLoop(db, some).then(() => untilIdle(process.pid)));
    run.ours += await timed(async () => {
      const queue = some.entries();
      const lane = async () => {
        for (const [i, { route, records }] of queue) {
          await post(`${monitor.url}/v1/models/bench/${route}`, bodies[i]);
          run.records += records.length;
          if (route === "events") run.predictions += records.length;
        }
      };
      await Promise.all([lane(), lane(), lane(), lane()]);
      await untilIdle(monitor.child.pid);
    });
  }
  clearInterval(sampler);
  await db.close();
  return run;
}

/** Times some queries three times each, and checks each one's count against the simulation. */
async function query({ url }) {
  const first = END - DAYS * DAY;
  const cases = [
    ["all time", {}],
    ["90 days less an hour at each end", { from: first + HOUR, to: END - HOUR }],
    ["the same, one slice", { from: first + HOUR, to: END - HOUR, "slice.country": "c7" }],
    ["30 days less an hour", { from: first + 20 * DAY, to: first + 50 * DAY - HOUR }],
    ["one day, one slice", { from: first + 40 * DAY, to: first + 41 * DAY, "slice.country": "c7" }],
    ["all time, one slice", { "slice.country": "c7" }],
  ];
  const expected = cases.map(() => 0);
  for (let index = 0; index < COUNT; index++) {
    if (!isLabelled(index)) continue;
    const { time, country } = predictionOf(index, COUNT, END);
    for (const [k, [, { from = first, to = END, "slice.country": only = country }]] of cases.entries())
      expected[k] += +(time >= from && time < to && country === only);
  }
  const ask = async (name, route, parameters, count, wanted, target) => {
    const once = async () => {
      const response = await fetch(`${url}/v1/models/bench/${route}?${new URLSearchParams(parameters)}`);
      assert.equal(count(await response.json()), wanted, name);
    };
    const [, median, slowest] = [await timed(once), await timed(once), await timed(once)].sort((a, b) => a - b);
    row(`  ${name}`, `at worst ${slowest.toFixed(2)} s`, median, { unit: "s", most: target });
  };
  for (const [k, [name, parameters]] of cases.entries())
    await ask(`/report, ${name}`, "report", parameters, ({ overall }) => overall.count, expected[k], 1);
  const sum = (items) => items.reduce((total, { report }) => total + report.overall.count, 0);
  const days = { from: Math.floor(first / DAY) * DAY, step: "1d" };
  await ask("/windows, 90 days by day, one slice", "windows", { ...days, "slice.country": "c7" }, sum, expected[5], 1);
  await ask(
    "the same in days that are not the model's",
    "windows",
    { ...cases[2][1], step: "1d" },
    sum,
    expected[2],
    1,
  );
  await ask("/windows, 90 days by day, all 18,000 slices", "windows", days, sum, expected[0]);
  const page = async (route, parameters) =>
    (await fetch(`${url}/v1/models/bench/view/${route}?${new URLSearchParams(parameters)}`)).json();
  for (const [name, parameters] of Object.entries({
    "the latest windows": {},
    "30 days": { last: "30d" },
    "90 days": { last: "90d" },
    "90 days, one slice": { last: "90d", "slice.country": "c7" },
    "7 days, one slice": { last: "7d", "slice.country": "c7" },
  })) {
    const seconds = [];
    for (const route of ["panels", "slices"])
      seconds.push(await timed(async () => assert.ok((await page(route, parameters)).metric, name)));
    row(`  a click on the dashboard: ${name}`, `its panels in ${seconds[0].toFixed(2)} s`, seconds[0] + seconds[1], {
      unit: "s",
      most: 1,
    });
  }
  const listed = await timed(async () =>
    assert.equal((await page("events", { last: "90d", cell: "fn" })).events.length, 100),
  );
  row("  a click on the matrix: the missed cases of 90 days", "", listed, { unit: "s", most: 1 });
  return expected[0];
}

try {
  const state = join(folder, "state");
  writeFileSync(join(folder, "monitor.json"), JSON.stringify({ models: { bench: MODEL } }));
  const flags = ["--state", state, "--config", join(folder, "monitor.json")];
  const monitor = await serve(flags);
  const longestWait = await watchWaits(`${monitor.url}/healthz`);
  const run = await load(monitor);
  const rate = (seconds) => Math.round(run.records / seconds).toLocaleString("en");
  row(`${COUNT.toLocaleString("en")} predictions: a bare loop, records a second`, rate(run.bare));
  row("the monitor with --state", rate(run.ours), run.bare / run.ours, { least: 0.7 });
  row("  peak memory: in the first million, and in all", `${run.peakOfFirstMillion.toFixed(0)} MB`, run.peak, {
    unit: "MB",
    most: 500,
  });
  const labelled = await query(monitor);
  await readEvents(monitor, COUNT, END);
  await correct(monitor, COUNT, END);
  row("  memory after those queries", "", megabytesOf(monitor), { unit: "MB", most: 500 });
  row("  the longest wait for /healthz", "", 1000 * (await longestWait()), {
    unit: "ms",
    most: 250,
  });

  // The worst time for a kill is just before a checkpoint, so several moments are tried.
  let [running, slowest] = [monitor, 0];
  for (let round = 0; round < 5; round++) {
    for (let k = 0; k < 25; k++) {
      const records = Array.from({ length: 1000 }, (_, i) =>
        predictionOf(COUNT + (round * 25 + k) * 1000 + i, 2 * COUNT, END),
      );
      await post(`${running.url}/v1/models/bench/events`, JSON.stringify(records));
    }
    await running.stop("SIGKILL");
    const restart = async () => {
      running = await serve(flags);
    };
    slowest = Math.max(slowest, await timed(restart));
  }
  const { count, traffic } = await (await fetch(`${running.url}/v1/models/bench`)).json();
  assert.deepEqual([count, traffic.count], [labelled, COUNT + 125_000]);
  row("  the slowest of five restarts after kill -9", "", slowest, { unit: "s", most: 5 });
  row("  state on disk", "", megabytesOnDisk(state), { unit: "MB" });

  await running.stop();
  writeFileSync(
    join(folder, "monitor.json"),
    JSON.stringify({ models: { bench: { ...MODEL, timeZone: "Europe/Berlin" } } }),
  );
  await rebuild(() => serve(flags), COUNT, END, labelled);
} finally {
  agent.destroy();
  await stopAll();
}
