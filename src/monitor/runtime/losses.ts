// What a start would lose for good, so that a slip in the config or the command stops it instead.

import { show } from "../../base/errors.js";
import { counted, durationText, timeText } from "../../render/format.js";
import type { ModelSettings } from "../config/config.js";
import { KEEP, type Model } from "../model/model.js";
import { during } from "../query/cell-source.js";
import { Query } from "../query/query.js";

/** Waiting records are counted up to this many. */
const MOST_COUNTED = 100_000;

/** The time before which a model's history goes under some settings. The listed windows outlast the default `keep`. */
function keptFrom({ history, windows }: Model, { keep, window, history: listed }: ModelSettings, now: number): number {
  const latest = Math.min(now, history.latest);
  if (keep !== undefined) return latest - window.lateness - keep;
  return Math.min(latest - KEEP, windows.closed.at(-listed)?.start ?? -Infinity);
}

async function historyLoss(model: Model, wanted: ModelSettings, now: number): Promise<string | undefined> {
  const { history, windows, settings } = model;
  const [before, to] = [settings, wanted].map((each) => keptFrom(model, each, now));
  const from = Math.max(before, history.tiers.keptFrom, Math.min(history.earliest, windows.closed[0]?.end ?? Infinity));
  if (from >= to) return undefined;
  const { predictions } = await new Query(during(model, { from, to })).coverage();
  const listed = windows.closed.filter(({ end }) => end >= from && end <= to).length;
  if (predictions + listed === 0) return undefined;
  const span = `from ${timeText(Math.round(from))} to ${timeText(Math.round(to))} UTC`;
  return `keep is ${durationText(wanted.keep ?? KEEP)}, which drops its history ${span}: about ${counted(predictions, "prediction")}, and ${counted(listed, "listed window")}.`;
}

function waitingLoss({ intake, clock }: Model, { ttl }: ModelSettings): string | undefined {
  const count = intake.ids.countPast(ttl, clock.uptime, MOST_COUNTED);
  const some = `${count === MOST_COUNTED ? "at least " : ""}${counted(count, "waiting record")}`;
  return count > 0 ? `ttl is ${durationText(ttl)}, so ${some} would give up at once.` : undefined;
}

/** Sentences on what a stored model would lose under new settings. */
export async function lossesUnder(name: string, model: Model, wanted: ModelSettings, now: number): Promise<string[]> {
  const losses = [await historyLoss(model, wanted, now), waitingLoss(model, wanted)];
  return losses.flatMap((loss) => (loss ? [`For the model ${show(name)}, ${loss}`] : []));
}
