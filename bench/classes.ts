// A model of 1,000 classes in 50 slices, whose every event has an id and all its scores.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOUR, modelAt } from "../test/support/monitor.js";
import { serve, stopAll } from "../test/support/processes.js";
import { seeded } from "../test/support/simulate.js";
import { folder } from "./big-file.js";
import { row, timed } from "./measure.js";
import { agent, post } from "./posting.js";
import { megabytesOnDisk, watchWaits } from "./watching.js";

const [CLASSES, SLICES, EVENTS, BATCH] = [1000, 50, 10_800, 100];
const random = seeded(1);
const classes = Array.from({ length: CLASSES }, (_, k) => `c${k}`);
const first = Date.now() - 72 * HOUR;

/** Its scores are a softmax in float32, as a network gives them. The events span three days. */
function eventOf(index) {
  const label = Math.floor(random() * CLASSES);
  const odds = classes.map((_, k) => Math.exp(6 * random() + (k === label ? 4 : 0)));
  const total = odds.reduce((a, b) => a + b);
  return {
    id: `e${index}`,
    time: Math.floor(first + (index / EVENTS) * 72 * HOUR),
    shop: `s${Math.floor(random() * SLICES)}`,
    label: classes[label],
    scores: odds.map((each) => Math.fround(each / total)),
  };
}

try {
  const bodies = Array.from({ length: EVENTS / BATCH }, (_, n) =>
    JSON.stringify(Array.from({ length: BATCH }, (_, k) => eventOf(n * BATCH + k))),
  );
  const [config, state] = [join(folder, "config.json"), join(folder, "state")];
  writeFileSync(
    config,
    JSON.stringify({ models: { bench: { task: "multiclass", classes, by: "shop", window: { duration: "1h" } } } }),
  );
  const monitor = await serve(["--state", state, "--config", config]);
  const longestStall = await watchWaits(`${monitor.url}/healthz`);
  const waits = [];
  for (const body of bodies) waits.push(await timed(() => post(monitor.url, body)));
  const report = await timed(async () => {
    const { overall } = await modelAt(monitor, "bench").get("report");
    if (overall.count !== EVENTS) throw new Error(`${overall.count} events have counted.`);
  });
  const stall = await longestStall();
  await monitor.stop("SIGTERM");
  const [sent, stored] = [bodies.reduce((sum, { length }) => sum + length, 0) / 1e6, megabytesOnDisk(state)];
  row(
    "10,800 events of 1,000 scores",
    `${sent.toFixed(0)} MB of JSON`,
    waits.reduce((a, b) => a + b),
    { unit: "s" },
  );
  row("  state on disk, against that", `${stored.toFixed(0)} MB`, stored / sent, { most: 2 });
  row("  the longest POST", "", Math.max(...waits), { unit: "s", most: 1 });
  row("  the longest wait for /healthz", "", stall, { unit: "s", most: 1 });
  row("  /report of all time and every slice", "", report, { unit: "s" });
} finally {
  agent.destroy();
  await stopAll();
}
