// Ingest while 20 dashboards are open on a model of 200 slices, and Prometheus scrapes it.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serve, stopAll } from "../test/support/processes.js";
import { folder } from "./big-file.js";
import { labelOf, predictionOf } from "./late-labels.js";
import { compareTimes, row, timed } from "./measure.js";
import { agent, post } from "./posting.js";

const [HISTORY, BATCH, PAGES] = [500_000, 1000, 20];
const SECONDS = 30;
const END = Date.now();

const labelled = (index) => {
  const { score, country, time } = predictionOf(index % HISTORY, HISTORY, END);
  return { score, country, label: labelOf(index % HISTORY), ...(index < HISTORY && { time }) };
};
const batchAt = (first) => JSON.stringify(Array.from({ length: BATCH }, (_, k) => labelled(first + k)));
const live = Array.from({ length: 100 }, (_, k) => batchAt(HISTORY + k * BATCH));

/** What each page shows: all the same, or each a range and a figure of its own. */
const VIEWS = {
  "the same view": () => "",
  "20 different views": (page) => `?last=${3 * (page + 1)}d&metric=${["f1", "recall", "auc"][page % 3]}`,
};

/** Seconds for each event, with so many pages open. It adds each kind of request's waits to `waits`. */
async function ingest(url, pages, viewOf, waits) {
  let [isOver, sent] = [false, 0];
  const note = async (kind, request) => {
    const seconds = await timed(request);
    waits[kind] = Math.max(waits[kind] ?? 0, seconds);
    return seconds;
  };
  const get = async (path, isPoll) => {
    const response = await fetch(url + path, { headers: isPoll ? { "cache-control": "max-stale" } : {} });
    if (isPoll) waits.age = Math.max(waits.age ?? 0, Number(response.headers.get("age")));
    if (!response.ok) throw new Error(await response.text());
    await response.arrayBuffer();
  };
  // As the page does, it rests for at least 1.5 s, and longer after a slow answer.
  const poll = async (kind, path, delay, restFactor, leastRest = 1500) => {
    let rest = delay;
    for (let isFirst = true; await sleep(Math.min(rest, 1000 * SECONDS), true, { ref: false }); isFirst = false) {
      if (isOver) return;
      const seconds = await note(isFirst && kind === "a page" ? "a page's first load" : kind, () =>
        get(path, !isFirst),
      );
      rest = Math.max(leastRest, restFactor * 1000 * seconds);
    }
  };
  for (let page = 0; page < pages; page++) {
    poll("a page", "/v1/models/bench/view", 250 * page, 4);
    for (const part of ["panels", "slices"])
      poll("a page", `/v1/models/bench/view/${part}${viewOf(page)}`, 250 * page, 8);
  }
  poll("/metrics", "/metrics", 5000, 0, 15_000);
  const lane = async () => {
    while (!isOver) await note("a POST", () => post(url, live[sent++ % live.length]));
  };
  setTimeout(() => {
    isOver = true;
  }, 1000 * SECONDS);
  const seconds = await timed(() => Promise.all([lane(), lane(), lane(), lane()]));
  await get("/v1/models/bench/view/slices?last=1h");
  return seconds / sent / BATCH;
}

/** Each run has a monitor of its own, since the events of one would slow the next. */
async function run(...options) {
  const monitor = await serve(["--config", join(folder, "config.json")]);
  for (let first = 0; first < HISTORY; first += BATCH) await post(monitor.url, batchAt(first));
  await fetch(`${monitor.url}/v1/models/bench/alerts`);
  return ingest(monitor.url, ...options).finally(() => monitor.stop("SIGTERM"));
}

try {
  const config = { models: { bench: { by: "country", window: { duration: "1h" } } } };
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  const waits = Object.fromEntries(["alone", ...Object.keys(VIEWS)].map((name) => [name, {}]));
  const watched = Object.entries(VIEWS).map(([name, viewOf]) => [name, () => run(PAGES, viewOf, waits[name])]);
  const cost = await compareTimes(
    { alone: () => run(0, undefined, waits.alone), ...Object.fromEntries(watched) },
    Number(process.env.ROUNDS ?? 3),
  );
  for (const [name, seconds] of Object.entries(cost)) {
    const rate = Math.round(1 / seconds).toLocaleString("en");
    row(
      `events a second, ${name === "alone" ? "with no page open" : `with pages of ${name}`}`,
      rate,
      cost.alone / seconds,
      {
        least: 0.7,
      },
    );
    const { age, ...longest } = waits[name];
    if (age) row("  the oldest answer that a page got", "", age, { unit: "s" });
    for (const [kind, wait] of Object.entries(longest))
      row(`  the longest wait of ${kind}`, "", wait, { unit: "s", most: 1 });
  }
} finally {
  agent.destroy();
  await stopAll();
}
