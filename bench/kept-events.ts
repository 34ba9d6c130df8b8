// What the history benchmark does with its events once they are in: it reads, corrects and rebuilds them.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { modelAt } from "../test/support/monitor.js";
import { DAY, DAYS, isLabelled, labelOf, predictionOf } from "./late-labels.js";
import { row, timed } from "./measure.js";

/** A report, asked for again while the monitor says that it is rebuilding. */
async function reportOf({ ask }, parameters = {}) {
  for (; ; await sleep(250)) {
    const { status, body } = await ask("report", parameters);
    if (status !== 503) return body.overall;
  }
}

async function untilRebuilt({ get }) {
  while ((await get()).rebuilding) await sleep(250);
}

export async function readEvents(monitor, count, end) {
  const model = modelAt(monitor, "bench");
  const from = end - 50 * DAY;
  let expected = 0;
  for (let index = 0; index < count; index += 3) {
    const { time, merchant } = predictionOf(index, count, end);
    expected += +(merchant === "m7" && time >= from && time < from + DAY);
  }
  const page = async (parameters) => assert.ok((await model.ask("events", parameters)).body.events.length > 0);
  const cases = {
    "/events, the first page of missed cases": () => page({ cell: "fn" }),
    "the same in one slice, 50 days ago": () => page({ cell: "fn", "slice.country": "c7", to: from }),
    "/report, one day of one merchant": async () =>
      assert.equal((await reportOf(model, { "slice.merchant": "m7", from, to: from + DAY })).count, expected),
  };
  for (const [name, work] of Object.entries(cases)) row(`  ${name}`, "", await timed(work), { unit: "s", most: 1 });
  row("  /report, all time of one merchant", "", await timed(() => reportOf(model, { "slice.merchant": "m7" })), {
    unit: "s",
  });
}

/** Turns negatives into positives, and waits until the report of all time has them. */
export async function correct(monitor, count, end) {
  const model = modelAt(monitor, "bench");
  const positives = ({ confusion: { tp, fn } }) => tp + fn;
  const negativeNear = (share) => {
    for (let index = Math.floor(share * count); ; index++) if (isLabelled(index) && !labelOf(index)) return index;
  };
  const change = async (shares) => {
    await untilRebuilt(model);
    const before = positives(await reportOf(model));
    const labels = shares.map((share) => ({ id: predictionOf(negativeNear(share), count, end).id, label: 1 }));
    return timed(async () => {
      await model.post("labels?replace=true", labels);
      assert.equal(positives(await reportOf(model)), before + labels.length);
    });
  };
  const [, median, slowest] = [await change([0.1]), await change([0.2]), await change([0.3])].sort((a, b) => a - b);
  row("  one correction, until /report of all time has it", `at worst ${slowest.toFixed(2)} s`, median, {
    unit: "s",
    most: 1,
  });
  const spread = Array.from({ length: 1000 }, (_, k) => 1 - ((k + 1) / 1000) * (60 / DAYS));
  row("  1,000 corrections over 60 days", "", await change(spread), { unit: "s", most: 60 });
  await untilRebuilt(model);
}

/** From a start with a new config until every cell is rebuilt, while 5,000 predictions a second come. */
export async function rebuild(start, count, end, labelled) {
  let [model, sent, longest] = [undefined, 0, 0];
  const seconds = await timed(async () => {
    model = modelAt(await start(), "bench");
    for (let isDone = false; !isDone; sent += 1000) {
      const records = Array.from({ length: 1000 }, (_, i) => ({
        ...predictionOf(2 * count + sent + i, 3 * count, end),
        time: end,
      }));
      const [took] = await Promise.all([timed(() => model.post("events", records)), sleep(200)]);
      longest = Math.max(longest, took);
      if (sent % 5000 === 0) isDone = (await model.get()).rebuilding === null;
    }
  });
  assert.equal((await reportOf(model)).count, labelled);
  row("  a full rebuild, with the start: thousand events a second", `${seconds.toFixed(1)} s`, count / seconds / 1000, {
    unit: "",
    least: 500,
  });
  row("    the longest wait of a POST meanwhile", `${sent} predictions came`, longest, { unit: "s" });
}
