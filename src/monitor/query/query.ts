import type { Report } from "../../accumulators/report.js";
import type { TaskAccumulator } from "../../accumulators/restore.js";
import { type SlicedParts, slicedReport, slicedSnapshot } from "../../accumulators/sliced-report.js";
import type { ReportOptions, Snapshot } from "../../accumulators/types.js";
import type { Model } from "../ingest/model.js";
import type { QualityTally } from "../storage/cells/quality.js";
import type { Series } from "../storage/cells/series.js";
import { combine, contentsOf, type Share, type Sheet } from "../storage/cells/sheet.js";
import type { Span } from "../storage/cells/spans.js";
import { fold, type Tally } from "../storage/cells/tally.js";
import type { TrafficTally } from "../storage/cells/traffic.js";
import { pace } from "../turns.js";
import type { Doubt, Scope } from "./scope.js";
import { checkSelection, type Picked, pick, type Selection } from "./selection.js";

/** How many predictions have had their label. The rest of those that do not wait never will. */
export interface Coverage {
  predictions: number;
  labelled: number;
  waiting: number;
}

type Selected = Picked & Pick<Sheet, "overflow">;

/**
 * The one way to read a model: some of its cells, merged. It holds one slice's tally at a time where it can. Use it up
 * within one turn at the model's lock.
 */
export class Query {
  /** Why some labelled events may be in or out of the answers so far. */
  readonly doubts: Set<Doubt>;
  /** Whether the traffic of the slices asked for may be partly in overflow. */
  isTrafficPartial = false;
  private readonly fields: readonly string[];
  private readonly isFiltered: boolean;
  private selected: Promise<Selected> | undefined;
  private labelled: Promise<QualityTally> | undefined;
  private predicted: Promise<TrafficTally> | undefined;

  constructor(
    private readonly model: Model,
    readonly scope: Scope,
    private readonly selection: Selection = {},
  ) {
    this.fields = model.settings.recipe.by;
    checkSelection(this.fields, selection);
    this.isFiltered = (selection.only?.size ?? 0) > 0;
    this.doubts = new Set(scope.doubts);
  }

  /** The labelled events that match. */
  async overall(): Promise<TaskAccumulator> {
    return (await this.quality()).accumulator;
  }

  /** The monitor's own predictions that match. Replicas send none. */
  traffic(): Promise<TrafficTally> {
    const { traffic } = this.model.history;
    this.predicted ??= this.total(traffic, [], async () => {
      const selected = await this.select(traffic, []);
      this.isTrafficPartial = selected.isPartial;
      return selected;
    });
    return this.predicted;
  }

  async coverage(): Promise<Coverage> {
    const [{ accumulator, sent }, { count, gaveUp }] = [await this.quality(), await this.traffic()];
    const labelled = accumulator.count;
    const predictions = Math.max(labelled, count + sent);
    return { predictions, labelled, waiting: Math.max(0, predictions - labelled - gaveUp) };
  }

  /** A report in the model's own shape. Without `withSlices` it lists none, which saves most of the work. */
  async report(options?: ReportOptions, withSlices = true): Promise<Report> {
    if (this.fields.length === 0) return (await this.overall()).report(options);
    return slicedReport(this.groupedBy, await this.parts((accumulator) => accumulator.report(options), withSlices));
  }

  async snapshot(): Promise<Snapshot> {
    if (this.fields.length === 0) return (await this.overall()).toJSON();
    const { maxSlices } = this.model.history.quality.spans;
    return slicedSnapshot(
      { by: this.groupedBy, maxSlices },
      await this.parts((accumulator) => accumulator.toJSON(), true),
    );
  }

  private get groupedBy(): readonly string[] {
    return this.selection.by === undefined ? this.fields : [this.selection.by];
  }

  private quality(): Promise<QualityTally> {
    this.labelled ??= this.total(this.model.history.quality, this.scope.spans, () => this.selectQuality());
    return this.labelled;
  }

  private selectQuality(): Promise<Selected> {
    this.selected ??= this.select(this.model.history.quality, this.scope.spans).then((selected) => {
      if (selected.isPartial) this.doubts.add("overflow");
      return selected;
    });
    return this.selected;
  }

  private async total<T extends Tally>(
    series: Series<T>,
    spans: readonly Span[],
    select: () => Promise<Selected>,
  ): Promise<T> {
    const tally = series.spans.kind.make();
    if (this.isFiltered) return fold(tally, contentsOf((await select()).slices.flatMap(({ shares }) => shares)));
    await fold(tally, series.whole(this.scope.extents));
    for (const span of spans) await fold(tally, series.spans.whole(span));
    return tally;
  }

  private async select<T extends Tally>(series: Series<T>, spans: readonly Span[]): Promise<Selected> {
    const sheets: Sheet[] = [];
    for (const sheet of series.sheets(this.scope.extents, spans)) {
      sheets.push(sheet);
      await pace();
    }
    const sheet = combine(sheets, Infinity);
    // Whether an event in overflow matches a filter cannot be told, so it is left out.
    return { ...pick(this.fields, sheet, this.selection), overflow: this.isFiltered ? [] : sheet.overflow };
  }

  private async parts<T>(present: (accumulator: TaskAccumulator) => T, withSlices: boolean): Promise<SlicedParts<T>> {
    const { kind, maxSlices } = this.model.history.quality.spans;
    const [empty, overall] = [present(kind.make().accumulator), present(await this.overall())];
    const parts: SlicedParts<T> = { empty, overall, overflow: undefined, slices: [] };
    if (!withSlices) return parts;

    const { slices, groups, overflow } = await this.selectQuality();
    const listed = new Map([...groups].slice(0, maxSlices));
    const lastOf = new Map(slices.map(({ group }, place) => [group, place]));
    const open = new Map<string, QualityTally>();
    const unlisted: Share[][] = [overflow];
    for (const [place, { group, shares }] of slices.entries()) {
      const partial = listed.get(group);
      if (partial === undefined) {
        unlisted.push(shares);
        continue;
      }
      const tally = await fold(open.get(group) ?? kind.make(), contentsOf(shares));
      open.set(group, tally);
      if (lastOf.get(group) !== place) continue;
      open.delete(group);
      parts.slices.push({ key: group, partial, value: present(tally.accumulator) });
      await pace();
    }
    const rest = unlisted.flat();
    if (rest.length > 0) parts.overflow = present((await fold(kind.make(), contentsOf(rest))).accumulator);
    return parts;
  }
}
