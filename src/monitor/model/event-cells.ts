// Kept events, read from the log into cells: for a rebuild, and for what a query cannot get from the index.

import type { SeriesId } from "../storage/cells/kinds.js";
import type { Entry } from "../storage/cells/sheet.js";
import { type Content, fold, type Tally } from "../storage/cells/tally.js";
import type { Range } from "../storage/cells/tiers.js";
import type { Prediction } from "../storage/events/records.js";
import type { FieldTest, KeptEvent } from "../storage/events/segment.js";
import { yieldIfBusy } from "../yield.js";
import { rowWriter } from "./event-rows.js";
import type { Model } from "./model.js";
import { isLabelled } from "./outcomes.js";

/** Which events are read, and how they are sorted into cells. */
export interface Sorting {
  where?: readonly FieldTest[];
  sliceOf(event: Prediction): string;
  /** What an event's weight is multiplied by. */
  factorOf?(event: Prediction): number;
  /** Slices past this many go to the overflow, unless they are among `listed`. */
  room: number;
  listed?: ReadonlyMap<string, unknown>;
}

/** The rows of all events of some ranges, a segment at a time. */
export function* eventRows(model: Model, series: SeriesId, ranges: readonly Range[]): Generator<Content> {
  const write = rowWriter(model, series);
  for (const segment of model.history.log.segmentsIn(ranges)) {
    const rows: number[] = [];
    segment.scan(ranges, (event) => write(rows, event, model.outcomes.of(event, event.truth)));
    yield { rows };
  }
}

/** A cell for each slice that has events in some ranges. One with many is folded as it fills. */
export async function eventCells(
  model: Model,
  series: SeriesId,
  ranges: readonly Range[],
  sorting: Sorting,
): Promise<Entry[]> {
  const { history, outcomes } = model;
  const { where, sliceOf, factorOf, room, listed } = sorting;
  const [write, kind] = [rowWriter(model, series), history.kinds.of(series)];
  const cells = new Map<string | null, { rows: number[]; tally?: Tally }>();
  let [unlisted, spare]: [number, number[]] = [0, []];
  const visit = (event: KeptEvent): void => {
    const outcome = outcomes.of(event, event.truth);
    if (series !== "traffic" && !isLabelled(outcome)) return;
    const slice = sliceOf(event);
    const known = cells.get(slice);
    const isListed = !known && listed?.has(slice);
    const key = known || isListed || unlisted < room ? slice : null;
    const rows = (known ?? cells.get(key))?.rows ?? spare;
    write(rows, event, outcome, factorOf?.(event));
    if (rows !== spare || rows.length === 0) return;
    cells.set(key, { rows });
    [unlisted, spare] = [unlisted + (isListed ? 0 : 1), []];
  };
  for (const segment of history.log.segmentsIn(ranges)) {
    segment.scan(ranges, visit, { where });
    for (const cell of cells.values()) {
      if (cell.rows.length < kind.heavy) continue;
      cell.tally ??= kind.make();
      await fold(cell.tally, [{ rows: cell.rows.splice(0) }]);
    }
    await yieldIfBusy();
  }
  return Array.from(cells, ([slice, { rows, tally }]) => ({ slice, partial: false, rows, packed: tally?.pack() }));
}
