// A query holds its model while it reads events, so it may read only so many.

import { codeOf } from "../../base/errors.js";
import type { Model } from "../model/model.js";
import { rebuildProgress } from "../model/rebuild.js";
import { Refusal } from "../refusal.js";
import { EARLIEST } from "../storage/cells/tiers.js";
import { type CellSource, hasBase, type Range } from "./cell-source.js";

/** The most events that are read in place of stale cells. With more, the rebuild is the quicker way. */
const MAX_STALE_EVENTS = 500_000;

export const tooManyEvents = (limit: number): Refusal =>
  new Refusal(
    "bad-request",
    `That reads more events than the model's maxQueryEvents, ${limit}. Ask for a shorter range.`,
  );

/** Throws unless a query may read the events of some ranges. `isStale` says that it will need fewer once cells are rebuilt. */
export function checkEventCount(model: Model, ranges: readonly Range[], isStale: () => boolean): void {
  const [count, limit] = [model.history.log.countIn(ranges), model.settings.maxQueryEvents];
  if (count > Math.min(limit, MAX_STALE_EVENTS) && isStale()) {
    const { done = 0, total = 0 } = rebuildProgress(model) ?? {};
    throw new Refusal(
      "rebuilding",
      `The figures are being rebuilt after a change: ${done} of ${total} spans are done. Try again.`,
    );
  }
  if (count > limit) throw tooManyEvents(limit);
}

/** Throws unless all of a source's events are kept, and few enough to read. */
export function checkAllKept(source: CellSource): void {
  const { model } = source;
  if (hasBase(source)) {
    const latest = model.history.latestInBase;
    const from =
      latest > EARLIEST
        ? `from=${new Date(Math.ceil((latest + 1) / 1000) * 1000).toISOString()} or later`
        : "from and to";
    const problem =
      "A tag, a weight, or a sliced or weighted comparison needs each event, and some in this range are not kept";
    throw new Refusal(
      "bad-request",
      `${problem}: they have aged out past keepEvents, or are from replicas or from before an upgrade. Ask with ${from}.`,
    );
  }
  checkEventCount(model, source.kept, () => false);
}

/** A query's result, or undefined if it would have to wait for a rebuild. */
export function unlessRebuilding<T>(result: Promise<T>): Promise<T | undefined> {
  return result.catch((error: unknown) => (codeOf(error) === "rebuilding" ? undefined : Promise.reject(error)));
}
