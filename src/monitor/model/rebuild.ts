// The log is the truth either way, so a rebuild is no command. A crash only means that it is done again, and meanwhile
// a query reads the events.

import { challengerOf } from "../storage/cells/kinds.js";
import { type CellsBySlice, sheetOf } from "../storage/cells/sheet.js";
import type { Range } from "../storage/cells/tiers.js";
import { eventCells } from "./event-cells.js";
import type { Model } from "./model.js";

/** How many of the spans that were stale have been rebuilt. */
export interface RebuildProgress {
  done: number;
  total: number;
}

/** Null when no span is stale. */
export function rebuildProgress({ history, rebuilt }: Model): RebuildProgress | null {
  const left = history.index.staleCount;
  return left === 0 ? null : { done: rebuilt, total: rebuilt + left };
}

/** Rebuilds one stale span of each series, in the finest tier that has any. */
export async function rebuildStep(model: Model): Promise<void> {
  const { index, kinds } = model.history;
  const before = model.rebuilt;
  for (const level of index.timedLevels) {
    for (const id of kinds.all) {
      const sliceOf = challengerOf(id) === undefined ? model.fields.sliceOf : (): string => "";
      const sorting = { sliceOf, room: index.layout.maxSlices };
      const eventsIn = async (ranges: Range[]): Promise<CellsBySlice> =>
        sheetOf(await eventCells(model, id, ranges, sorting));
      if (await index.series(id).rebuildOne(level, eventsIn)) model.rebuilt++;
    }
    if (model.rebuilt > before) break;
  }
  if (index.staleCount === 0) model.rebuilt = 0;
}
