import { isDeepStrictEqual } from "node:util";
import { eventCells, eventRows, type Sorting } from "../model/event-cells.js";
import { numberIn } from "../model/kept-fields.js";
import { challengerOf, type SeriesId } from "../storage/cells/kinds.js";
import type { Layer } from "../storage/cells/layer.js";
import { type CellsBySlice, combine, renamed, sheetOf } from "../storage/cells/sheet.js";
import type { Span } from "../storage/cells/spans.js";
import type { Content, Tally, TallyKind } from "../storage/cells/tally.js";
import type { Extent, Range } from "../storage/cells/tiers.js";
import type { Prediction } from "../storage/events/records.js";
import { yieldIfBusy } from "../yield.js";
import type { CellSource } from "./cell-source.js";
import { checkAllKept, checkEventCount } from "./event-limits.js";
import { needsEvents, type Picked, pick, type Selection, testsOf } from "./selection.js";
import type { Cells } from "./tallies.js";

/** The square of a larger weight would overflow. */
const MAX_FACTOR = 1e150;

/** One series of a source, for one selection. It takes cells where they fit, and reads events for the rest. */
export class SeriesReader<T extends Tally> implements Cells<T> {
  readonly maxSlices: number;
  /** Whether some events that it has read have nothing to be weighed by. */
  hasUnweighted = false;
  /** The fields that its cells are sliced by. A challenger's have none. */
  private readonly fields: readonly string[];

  constructor(
    private readonly source: CellSource,
    private readonly series: SeriesId,
    readonly kind: TallyKind<T>,
    private readonly selection: Selection,
  ) {
    const { by, maxSlices } = source.model.history.index.layout;
    this.maxSlices = selection.maxSlices ?? maxSlices;
    this.fields = challengerOf(series) === undefined ? by : [];
    if (needsEvents(this.fields, selection)) checkAllKept(source);
  }

  *whole(): Generator<Content> {
    const { series, source } = this;
    const { extents, uncovered } = this.cover();
    this.checkCount(uncovered);
    for (const [base, own] of source.bases) yield* base.series(series).whole(own);
    for (const [base, span] of this.sent()) yield* base.series(series).spans.whole(span);
    yield* source.model.history.index.series(series).whole(extents);
    yield* eventRows(source.model, series, uncovered);
  }

  async pick(): Promise<Picked> {
    const { fields, selection, source, series } = this;
    if (needsEvents(fields, selection)) return this.withEvents(pick([], sheetOf([]), {}), source.kept);
    const { extents, uncovered } = this.cover();
    this.checkCount(uncovered);
    const sheets: CellsBySlice[] = [];
    for (const sheet of this.baseSheets()) {
      sheets.push(sheet);
      await yieldIfBusy();
    }
    for (const [{ start, end }, sheet] of source.model.history.index.series(series).sheets(extents)) {
      const isLossy =
        sheet.overflow.length > 0 &&
        !selection.keepsOverflow &&
        (selection.maxSlices !== undefined || pick(fields, sheet, selection).isPartial);
      if (isLossy) uncovered.push({ from: start, to: end });
      else sheets.push(sheet);
      await yieldIfBusy();
    }
    this.checkCount(uncovered);
    const all = combine(sheets, Infinity);
    return this.withEvents(pick(fields, all, selection), uncovered, all.overflow.length > 0);
  }

  private cover(): { extents: Extent[]; uncovered: Range[] } {
    const { model, kept } = this.source;
    return kept.length > 0 ? model.history.index.series(this.series).cover(kept[0]) : { extents: [], uncovered: [] };
  }

  private checkCount(ranges: readonly Range[]): void {
    const { model } = this.source;
    const index = model.history.index.series(this.series);
    checkEventCount(model, ranges, () => ranges.some((range) => index.isStaleIn(range)));
  }

  private sent(): [Layer, Span][] {
    const { model, sent } = this.source;
    return sent.flatMap((part) => (part.series === this.series ? [[model.fleet.baseOf(part), part.span]] : []));
  }

  /** The cells of bases and replicas, under the present names of their slices. */
  private *baseSheets(): Generator<CellsBySlice> {
    const { series, source, fields } = this;
    const present = ({ layout: { by } }: Layer, sheet: CellsBySlice): CellsBySlice =>
      fields.length === 0 || isDeepStrictEqual(by, fields) ? sheet : renamed(sheet, source.model.fields.renamer(by));
    for (const [base, extents] of source.bases)
      for (const [, sheet] of base.series(series).sheets(extents)) yield present(base, sheet);
    for (const [base, span] of this.sent()) yield present(base, base.series(series).spans.sheet(span));
  }

  /** Adds the matching events of some ranges. With `isLossy`, a group that is new may have more in an overflow. */
  private async withEvents(picked: Picked, ranges: readonly Range[], isLossy = false): Promise<Picked> {
    const { groups, slices, overflow } = picked;
    const sorting = { ...this.sorting(), room: this.maxSlices - groups.size, listed: groups };
    for (const cell of await eventCells(this.source.model, this.series, ranges, sorting)) {
      const { slice: group } = cell;
      if (group === null) overflow.push(() => cell);
      else {
        slices.push({ key: group, group, partial: false, shares: [() => cell] });
        if (!groups.has(group)) groups.set(group, isLossy);
      }
    }
    // A group is let go after its last cell, so those of events go beside its others.
    slices.sort((a, b) => (a.key < b.key ? -1 : +(a.key > b.key)));
    return picked;
  }

  private sorting(): Pick<Sorting, "where" | "sliceOf" | "factorOf"> {
    const { fields } = this.source.model;
    const { by, weight, classWeights } = this.selection;
    const [where, sliceOf] = [
      testsOf(fields, this.selection),
      fields.sliceReader(by === undefined ? this.fields : [by]),
    ];
    const ofClass = ({ decision }: Prediction): number => classWeights?.get(String(decision)) ?? 1;
    if (weight === undefined) return { where, sliceOf, factorOf: classWeights && ofClass };
    const read = fields.valueReader(weight);
    const factorOf: Sorting["factorOf"] = (event) => {
      const factor = numberIn(read(event));
      if (factor >= 0 && factor < MAX_FACTOR) return factor * ofClass(event);
      this.hasUnweighted = true;
      return 0;
    };
    return { where, sliceOf, factorOf };
  }
}
