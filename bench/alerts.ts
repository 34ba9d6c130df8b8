// How soon rules fire, how seldom they fire wrongly, and what judging costs.

import { setTimeout as sleep } from "node:timers/promises";
import { startMonitor } from "../src/monitor/index.js";
import { closing, minute, modelAt } from "../test/support/monitor.js";
import { events, seeded } from "../test/support/simulate.js";
import { ANY_SLICE, fallAndRecover, firingRates, median, range, thinWindow } from "../test/support/thin-slices.js";
import { row, time } from "./measure.js";

const WINDOWS = 240;
const IN_A_WINDOW = 5000;
const REST = 15_000;

/** It never fires, so it always rests on the last window that has been judged. */
const MARKER = { metric: "accuracy", below: 0.1 };

async function using({ alerts, ...model }, work) {
  const config = { models: { m: { by: "country", alerts: [...alerts, MARKER], ...model } } };
  const monitor = await startMonitor({ port: 0, config });
  return work(modelAt(monitor)).finally(monitor.close);
}

async function judgedUntil(get, k) {
  while ((await get("alerts")).at(-1).end !== minute(k)) await sleep(20);
}

async function timed(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

async function accuracy() {
  const [alerts, count] = [[{ ...ANY_SLICE, name: "any" }], 5000];
  const [rate] = await using({ alerts, window: { history: count + 1 } }, async (model) => {
    const random = seeded(1);
    for (const k of range(0, count))
      await model.post(
        "events?backfill=true",
        thinWindow(random, k, () => 0.7),
      );
    await model.post("events", [closing(count)]);
    await judgedUntil(model.get, count);
    return firingRates(model, alerts, 0, count);
  });
  row("50 slices at the limit: judgements that fire", "", 100 * rate, { unit: "%", most: 1 });
  const runs = [];
  for (const seed of range(0, 101)) runs.push(await using({ alerts }, (model) => fallAndRecover(model, seeded(seed))));
  const [named, cleared] = ["named", "cleared"].map((field) => median(runs.map((run) => run[field])));
  row("a thin slice falls: median until it is named", "", named, { unit: "windows", most: 12 });
  row("  and then until it clears", "", cleared, { unit: "windows" });
}

/** The seconds from a POST until a rule has judged it: for a new window, and for late labels in every window. */
function cost(rule) {
  const windowOf = (k) =>
    events(IN_A_WINDOW, undefined, k).map((event, i) => ({ ...event, country: `c${i % 200}`, time: minute(k) }));
  /** After the reference, a prediction in each slice waits for its label. */
  const waiting = (k) =>
    windowOf(k)
      .slice(0, k < 24 ? 0 : 200)
      .map(({ label: _, ...event }, i) => ({ ...event, id: `${k} ${i}` }));
  const reference = { from: minute(0), to: minute(24) };
  return using({ reference, alerts: [rule] }, async ({ post, get }) => {
    const untilJudged = (k, labels = []) =>
      timed(async () => {
        await post("labels?backfill=true", labels);
        await post("events", [...windowOf(k), closing(k + 1)]);
        await judgedUntil(get, k + 1);
      });
    for (const k of range(0, WINDOWS)) await post("events?backfill=true", [...windowOf(k), ...waiting(k)]);
    // A review is followed by a rest of five times its length, which is not what is timed here. The second of these
    // waits out the long rest after the history has been judged.
    for (const k of [WINDOWS, WINDOWS + 1]) await untilJudged(k);
    await sleep(REST);
    const one = await untilJudged(WINDOWS + 2);
    const reading = await timed(() => get("windows"));
    await sleep(REST);
    const labels = range(0, WINDOWS).flatMap((k) => waiting(k).map(({ id }, i) => ({ id, label: i % 2 })));
    const all = await untilJudged(WINDOWS + 3, labels);
    row(`${rule.metric}, lookback ${rule.lookback ?? 1}: a new window`, time(one));
    row("  late labels in all, against GET /windows", time(all), all / reading);
  });
}

await accuracy();
for (const rule of [
  { metric: "slices.*.recall", below: 0.6 },
  { metric: "slices.*.recall", below: 0.6, lookback: 16 },
  { metric: "slices.*.auc", below: 0.7, lookback: 16 },
  { metric: "slices.*.estimated.recall", below: 0.6, lookback: 16 },
])
  await cost(rule);
