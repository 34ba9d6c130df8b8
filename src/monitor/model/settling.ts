import type { Range } from "../storage/cells/tiers.js";
import type { Model } from "./model.js";
import { canWait } from "./outcomes.js";

/** The times of the predictions that are to settle by some time, or to wait again if the clock or `ttl` has changed. */
function unsettled({ outcomes }: Model, now: number): Range {
  const ends = [outcomes.settledUntil, outcomes.dueAt(now)];
  return { from: Math.min(...ends), to: Math.max(...ends) };
}

/** Whether `settlePredictions` may change anything. */
export function isSettlingDue(model: Model, now: number): boolean {
  const range = unsettled(model, now);
  return range.from < range.to && model.history.log.segmentsIn([range]).length > 0;
}

/** Settles the predictions whose `ttl` has passed, and only those. It awaits `pause` now and then. */
export async function settlePredictions(model: Model, now: number, pause: () => Promise<void>): Promise<void> {
  const { history, outcomes, indexer, challengers } = model;
  const range = unsettled(model, now);
  const isForward = range.from === outcomes.settledUntil;
  for (const segment of range.from < range.to ? history.log.segmentsIn([range]) : []) {
    segment.scan([range], (event) => {
      if (event.truth || !canWait(event)) return;
      const settled = outcomes.onceSettled(event);
      if (isForward) indexer.change(event, "waiting", settled);
      else indexer.change(event, settled, "waiting");
    });
    challengers.takeFaults(now);
    await pause();
  }
  outcomes.settledUntil = isForward ? range.to : range.from;
}
