// What a start would lose for good, so that a slip in the config or the command stops it instead.

import { show } from "../../base/errors.js";
import { sum } from "../../metrics/arithmetic.js";
import { counted, durationText, timeText } from "../../render/format.js";
import type { ModelSettings } from "../config/config.js";
import { agedSegments } from "../model/ageing.js";
import { KEEP, type Model } from "../model/model.js";
import { during } from "../query/cell-source.js";
import { unlessRebuilding } from "../query/event-limits.js";
import { Query } from "../query/query.js";

/** The time before which a model's history goes under some settings. The listed windows outlast the default `keep`. */
function keptFrom({ history, windows }: Model, { keep, window, history: listed }: ModelSettings, now: number): number {
  const latest = Math.min(now, history.latest);
  if (keep !== undefined) return latest - window.lateness - keep;
  return Math.min(latest - KEEP, windows.closed.at(-listed)?.start ?? -Infinity);
}

async function historyLoss(model: Model, wanted: ModelSettings, now: number): Promise<string | undefined> {
  const { history, windows, settings } = model;
  const [before, to] = [settings, wanted].map((each) => keptFrom(model, each, now));
  const from = Math.max(before, history.keptFrom, Math.min(history.earliest, windows.closed[0]?.end ?? Infinity));
  if (from >= to) return undefined;
  const predictions =
    (await unlessRebuilding(new Query(during(model, { from, to })).coverage()))?.predictions ??
    history.log.countIn([{ from, to }]);
  const listed = windows.closed.filter(({ end }) => end >= from && end <= to).length;
  if (predictions + listed === 0) return undefined;
  const span = `from ${timeText(Math.round(from))} to ${timeText(Math.round(to))} UTC`;
  return `keep is ${durationText(wanted.keep ?? KEEP)}, which drops its history ${span}: about ${counted(predictions, "prediction")}, and ${counted(listed, "listed window")}.`;
}

function eventLoss(model: Model, { keepEvents }: ModelSettings, now: number): string | undefined {
  const aged = (time: number): number =>
    sum(agedSegments(model, { now, steady: now }, time), ({ state }) => state.count);
  const count = aged(keepEvents) - aged(model.settings.keepEvents);
  const problem = `keepEvents is ${durationText(keepEvents)}, which drops ${counted(count, "event")}.`;
  return count > 0 ? `${problem} Their cells would stay, and could no longer be corrected.` : undefined;
}

/** Sentences on what a stored model would lose under new settings. */
export async function lossesUnder(name: string, model: Model, wanted: ModelSettings, now: number): Promise<string[]> {
  const losses = [await historyLoss(model, wanted, now), eventLoss(model, wanted, now)];
  return losses.flatMap((loss) => (loss ? [`For the model ${show(name)}, ${loss}`] : []));
}
