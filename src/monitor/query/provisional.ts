// Under a default label, a range has a settled part, and after that a provisional one, in which predictions still wait.

import type { Provisional } from "../../accumulators/shared/types.js";
import { type CellSource, during } from "./cell-source.js";
import { Counts } from "./counts.js";
import type { SupportedEvents } from "./supported-counts.js";

export interface Split {
  settled: Counts;
  provisional?: Counts;
}

/** Whether some cells may have predictions that wait for the default label. */
export function mayWait({ model, kept, to }: CellSource): boolean {
  return model.settings.defaultLabel !== undefined && kept.length > 0 && to > model.outcomes.settledUntil;
}

/** Whether a base has some of the model's own events from a time on, as it does for `ttl` after an upgrade. */
async function hasOwnInBase(later: CellSource, time: number): Promise<boolean> {
  if (later.model.history.bases.every(({ times }) => times[1] < time)) return false;
  const { accumulator, sent } = await new Counts({ ...later, kept: [], sent: [] }).traffic.total();
  return accumulator.count > sent;
}

/** The cells before a time and from it on. The time moves back to the start of any cell of a base that it cuts. */
async function cut(cells: CellSource, time: number): Promise<CellSource[]> {
  const { model, from, to } = cells;
  const later = time <= from ? cells : during(model, { from: time, to });
  if (later.from <= from) return [{ ...cells, to: from, kept: [], bases: [], sent: [] }, cells];
  if (!cells.isAllTime || (await hasOwnInBase(later, time))) return [during(model, { from, to: later.from }), later];
  // Replicas' running totals have no times, and count as settled.
  const [before, after] = [
    { from, to: time },
    { from: time, to },
  ];
  return [
    { ...cells, ...before, kept: [before] },
    { ...cells, ...after, kept: [after], bases: [], sent: [] },
  ];
}

/** The two parts of some counts. If no prediction of their time waits, in any slice, all are settled. */
export async function split(counts: Counts): Promise<Split> {
  const { cells, selection } = counts;
  if (!mayWait(cells)) return { settled: counts };
  const [before, after] = await cut(cells, cells.model.outcomes.settledUntil);
  const provisional = after === cells ? counts : new Counts(after, selection);
  const { waiting } = await (selection.only?.size ? new Counts(after) : provisional).coverage();
  return waiting === 0 ? { settled: counts } : { settled: new Counts(before, selection), provisional };
}

/** What a report says of a provisional part. What withholds the settled part's figures withholds its recall too. */
export function provisionalOf(
  from: number,
  predictions: number,
  events: SupportedEvents,
  settled: SupportedEvents,
  defaults: readonly string[] = [],
): Provisional {
  const report = events.report({ maxMatrix: 0 });
  const isWithheld = ["uneven-labels", "blocked-predictions"].includes(settled.support.withheld?.code ?? "");
  const recallIn = ({ recall }: { recall: number }): number => (isWithheld ? NaN : recall);
  const recall =
    report.kind === "binary"
      ? recallIn(report)
      : Object.fromEntries(
          report.classes
            .filter((name) => !defaults.includes(name))
            .map((name) => [name, recallIn(report.perClass[name])]),
        );
  return { from, predictions: Math.max(predictions, report.count), labelled: report.count, recall };
}
