// The default rules: how seldom they page a healthy model, how soon they name a broken one, and what they cost.
// PARTS names some of rates, years, falls and cost.

import { setTimeout as sleep } from "node:timers/promises";
import { runMonitor } from "../src/monitor/server.js";
import { day, FORTY, feeder, START } from "../test/support/countries.js";
import { incidentsIn } from "../test/support/judge-counts.js";
import { DAY, HOUR, modelAt } from "../test/support/monitor.js";
import { seeded } from "../test/support/simulate.js";
import { median, range } from "../test/support/thin-slices.js";
import { startWebhookServer } from "../test/support/webhook-server.js";
import { row, time, timed } from "./measure.js";

const FALLING = { c39: [2000, 1], c19: [92, 4], c7: [14, 10] };

/** Does some work with a real monitor whose clock can be moved on, and whose pages are listed. */
async function using(model, work, start = START) {
  let passed = start - Date.now();
  const clock = {
    now: () => Date.now() + passed,
    // Cooldowns go by real time, as they would if the days were real.
    uptime: () => performance.now(),
    pass: (milliseconds) => {
      passed += milliseconds;
    },
  };
  const { calls, webhook, close } = await startWebhookServer();
  const config = { models: { m: { by: "country", ...model } }, receivers: [{ type: "webhook", url: webhook }] };
  const monitor = await runMonitor({ port: 0, config }, clock);
  return work({ ...modelAt(monitor), clock, calls }).finally(() => monitor.stop(false).then(close));
}

/** Many years and falls, on counts alone. */
function rates() {
  const pages = range(0, 60).map(
    (seed) => incidentsIn(365, { sizes: FORTY, seed }).filter(({ isPaged }) => isPaged).length,
  );
  const within = pages.filter((count) => count <= 2).length;
  row("healthy years: pages a year", `${within} of 60 have <= 2`, pages.reduce((a, b) => a + b) / 60, {
    unit: "",
    most: 1,
  });
  for (const history of [30, 90]) {
    const runs = range(0, 101).map((seed) => {
      const at = 24 * (history + (seed % 7)) + ((7 * seed) % 24);
      const began = START + at * HOUR;
      const after = (incidents, key) => incidents.filter((each) => each.key === key && each.detected > began);
      const faultAt = (hour, country) => (hour >= at && country in FALLING ? { fall: 0.2 } : {});
      const falls = incidentsIn(history + 38, { sizes: FORTY, seed: 100 + seed, only: "recall", faultAt });
      const halved = (hour) => ({ traffic: hour >= at ? 0.5 : 1 });
      const [low] = after(
        incidentsIn(history + 9, { sizes: FORTY, seed: 100 + seed, only: "volume", faultAt: halved }),
        "",
      );
      const last = began + 30 * DAY;
      const ofSlice = (key) => ({
        days: ((after(falls, key)[0]?.detected ?? Infinity) - began) / DAY,
        firesOnLast: after(falls, key).some(({ detected, closed = Infinity }) => detected <= last && closed > last),
      });
      return { hours: ((low?.detected ?? Infinity) - began) / HOUR, slices: Object.keys(FALLING).map(ofSlice) };
    });
    for (const [k, [size, most]] of Object.values(FALLING).entries()) {
      const own = runs.map(({ slices }) => slices[k]);
      const [named, firing] = [({ days }) => days <= 30, ({ firesOnLast }) => firesOnLast].map(
        (test) => own.filter(test).length,
      );
      const name = `after ${history} days, ${size} positives a day: median to be named`;
      row(name, `${firing} of ${named} on day 30`, median(own.map(({ days }) => days)), { unit: "days", most });
    }
    row("  halved traffic: the longest to be seen", "", Math.max(...runs.map(({ hours }) => hours)), {
      unit: "hours",
      most: 2,
    });
  }
}

/** One healthy year for each length of window, through a monitor that judges every 6 hours. */
async function years() {
  for (const [seed, duration] of ["1h", "1m"].entries())
    await using({ window: { duration } }, async (model) => {
      await feeder(model, model.clock, FORTY, 1000 + seed).send(24 * 365, { each: 6, isJudged: true });
      await sleep(1000);
      const pages = model.calls.filter(({ fired, notice }) => fired.length > 0 || notice);
      row(`a healthy year in windows of ${duration}: pages`, `${(await model.get()).count} events`, pages.length, {
        unit: "",
        most: 2,
      });
    });
}

/** A break of 30 days through a monitor, and a replay of it. */
function falls() {
  return using({}, async (model) => {
    const { get, post, clock } = model;
    const feed = feeder(model, clock, FORTY, 2000);
    await feed.send(24 * 90, { route: "events?backfill=true" });
    await feed.send(24 * 30, {
      each: 6,
      isJudged: true,
      fault: (country) => (country in FALLING ? { fall: 0.2 } : {}),
    });
    const live = (await get("incidents")).filter(({ rule }) => rule === "recall");
    const firing = (await get("alerts"))[0].failing.filter(({ key }) => key in FALLING).length;
    row("a break of 30 days: slices that fire on the last", "", firing, { unit: "", least: 3 });
    let replayed;
    const seconds = await timed(async () => {
      replayed = (await post("alerts/replay", { name: "recall" })).body;
    });
    const form = (incidents) => JSON.stringify(incidents.map(({ backfilled: _, ...rest }) => rest));
    row(
      `a replay of 120 days gives the ${live.length} live incidents`,
      time(seconds),
      +(form(replayed) === form(live)),
      { unit: "", least: 1 },
    );
  });
}

/** Predictions of 200 slices, so many a day, with their labels. */
function predictions(from, days, perDay, recallAt = () => 0.8) {
  const random = seeded(from);
  return range(0, days * perDay).map((k) => {
    const [time, label] = [day(from) + Math.floor((k * DAY) / perDay), +(random() < 0.3)];
    const score = random() < (label ? recallAt(time) : 0.1) ? 0.5 + random() / 2 : random() / 2;
    return { id: `${from} ${k}`, time, label, score, country: `c${Math.floor(200 * random())}` };
  });
}

const batches = (records) =>
  range(0, Math.ceil(records.length / 1000)).map((k) => records.slice(1000 * k, 1000 * (k + 1)));

async function cost() {
  const PER_DAY = 40_000;
  const history = batches(predictions(0, 30, PER_DAY).map(({ id: _, ...event }) => event));
  const turns = range(0, 5).map((k) => {
    const all = predictions(30 + 4 * k, 4, PER_DAY);
    const labels = batches(all.map(({ id, label }) => ({ id, label })));
    // Labels come half a day after their predictions.
    const posts = batches(all.map(({ label: _, ...event }) => event)).flatMap((batch, at) => [
      ["events", batch],
      ["labels", labels[at - 20] ?? []],
    ]);
    return [...posts, ...labels.slice(-20).map((batch) => ["labels", batch])].map(([route, batch]) => [
      route,
      JSON.stringify(batch),
      batch.at(-1)?.time ?? 0,
    ]);
  });
  const ingest = (alerts) =>
    using(
      { alerts },
      async ({ post, get, clock }) => {
        for (const batch of history) await post("events?backfill=true", batch);
        await get("alerts");
        // A review of that history is followed by a cooldown, in which the rules would cost nothing.
        await sleep(35_000);
        return timed(async () => {
          for (const [route, body, newest] of turns.flat()) {
            clock.pass(Math.max(0, newest - clock.now()));
            await post(route, body);
          }
        });
      },
      day(30),
    );
  const ratios = [];
  for (const round of range(0, 3)) {
    const order = round % 2 ? [undefined, []] : [[], undefined];
    const seconds = [await ingest(order[0]), await ingest(order[1])];
    ratios.push(seconds[round % 2] / seconds[1 - (round % 2)]);
  }
  row(
    "200 slices: ingest with the default rules, against none",
    ratios.map((each) => each.toFixed(2)).join(" "),
    median(ratios),
    { least: 0.9 },
  );

  for (const [name, days] of [
    ["one day", 1],
    ["30 days", 30],
  ])
    await using(
      { ttl: "45d" },
      async ({ post, get, clock, calls }) => {
        for (const batch of history) await post("events?backfill=true", batch);
        const broken = day(29 + days) + 9 * HOUR;
        const all = predictions(30, days, days > 1 ? PER_DAY : 5 * PER_DAY, (time) =>
          time >= broken && time < broken + 6 * HOUR ? 0.3 : 0.8,
        );
        clock.pass(days * DAY);
        for (const batch of batches(all.map(({ label: _, ...event }) => event))) await post("events", batch);
        await get("alerts");
        for (const batch of batches(all.map(({ id, label }) => ({ id, label })))) await post("labels", batch);
        const seconds = await timed(async () => {
          while (!calls.some((call) => call.name === "recall" && call.fired.length > 0)) await sleep(20);
        });
        row(`a dump of ${all.length} labels for ${name}: until its page`, "", seconds, { unit: "s", most: 30 });
      },
      day(30),
    );
}

const PARTS = { rates, years, falls, cost };
for (const name of process.env.PARTS?.split(",") ?? Object.keys(PARTS)) await PARTS[name]();
