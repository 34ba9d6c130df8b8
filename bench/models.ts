// A hundred models in one monitor: its memory as they fill, and how long it takes to start and to stop.

import { join } from "node:path";
import { call } from "../test/support/monitor.js";
import { serve, stopAll } from "../test/support/processes.js";
import { folder } from "./big-file.js";
import { labelOf, predictionOf } from "./late-labels.js";
import { row, timed } from "./measure.js";
import { agent, post } from "./posting.js";
import { megabytesOf } from "./watching.js";

const [MODELS, BATCH] = [100, 500];
/** Each model gets a batch in each round. */
const ROUNDS = Number(process.env.ROUNDS ?? 160);
const state = join(folder, "state");
let round = 0;

/** Predictions with ids, of which a third bring their label. Returns the most memory that was seen. */
async function feed(monitor, rounds) {
  let peak = 0;
  for (const last = round + rounds; round < last; round++) {
    const records = Array.from({ length: BATCH }, (_, k) => {
      const { id, score } = predictionOf(round * BATCH + k, 1, 0);
      return { id, score, label: k % 3 === 0 ? labelOf(round * BATCH + k) : undefined };
    });
    const [body, names] = [JSON.stringify(records), Array(MODELS).keys()];
    const lane = async () => {
      for (const name of names) await post(monitor.url, body, `m${name}/events`);
    };
    await Promise.all([lane(), lane(), lane(), lane()]);
    peak = Math.max(peak, megabytesOf(monitor));
  }
  return peak;
}

async function restart(name, most) {
  let monitor;
  const seconds = await timed(async () => {
    monitor = await serve(["--state", state]);
  });
  const { body } = await call(`${monitor.url}/v1/models`);
  if (body.length !== MODELS || body.some(({ traffic }) => traffic.count !== round * BATCH))
    throw new Error("Some predictions are missing.");
  row(name, "", seconds, { unit: "s", most });
  return monitor;
}

try {
  let monitor = await serve(["--state", state]);
  for (let quarter = 0; quarter < 4; quarter++) {
    let peak;
    const seconds = await timed(async () => {
      peak = await feed(monitor, ROUNDS / 4);
    });
    const rate = Math.round((MODELS * BATCH * ROUNDS) / 4 / seconds).toLocaleString("en");
    row(`peak memory up to ${(round * BATCH * MODELS) / 1e6} million predictions`, `${rate} a second`, peak, {
      unit: "MB",
    });
  }
  await monitor.stop("SIGKILL");
  monitor = await restart("a start after kill -9", 8);
  await feed(monitor, 10);
  row("a stop", "", await timed(() => monitor.stop("SIGTERM")), { unit: "s", most: 8 });
  await restart("a start after that", 8);
} finally {
  agent.destroy();
  await stopAll();
}
