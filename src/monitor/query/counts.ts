import type { ByClass } from "../../accumulators/shared/labelling.js";
import type { SeriesId, SeriesName } from "../storage/cells/kinds.js";
import { versus } from "../storage/cells/kinds.js";
import type { PairedTally } from "../storage/cells/paired.js";
import type { QualityTally } from "../storage/cells/quality.js";
import type { Tally, TallyKind } from "../storage/cells/tally.js";
import type { TrafficTally } from "../storage/cells/traffic.js";
import type { CellSource, PartialReason } from "./cell-source.js";
import { type Coverage, coverageOf } from "./coverage.js";
import { checkSelection, type Selection, spelledAsStored } from "./selection.js";
import { SeriesReader } from "./series-reader.js";
import { Tallies } from "./tallies.js";

/** Some events as they were counted, merged for some slices. Their figures come from a `Query`. */
export class Counts {
  /** The labelled events that match. */
  readonly quality: Tallies<QualityTally>;
  /** The predictions that match. */
  readonly traffic: Tallies<TrafficTally>;
  /** The same, less their scores. */
  readonly volume: Tallies<TrafficTally>;
  readonly selection: Selection;
  private readonly readers: SeriesReader<Tally>[] = [];

  constructor(
    readonly cells: CellSource,
    selection: Selection = {},
  ) {
    const { settings, fields, history } = cells.model;
    checkSelection(settings, selection);
    this.selection = spelledAsStored(fields, selection);
    this.quality = this.talliesOf("quality", history.kinds.quality);
    this.traffic = this.talliesOf("traffic", history.kinds.traffic);
    this.volume = this.talliesOf("traffic", history.kinds.traffic.unscored);
  }

  /** The labelled events that match, less their scores. */
  get decisions(): Tallies<QualityTally> {
    return this.talliesOf("quality", this.cells.model.history.kinds.quality.unscored);
  }

  /** Why some events of these series may be in or out of the answers so far. */
  partialReasons(series: readonly SeriesName[]): PartialReason[] {
    const reasons = [...this.cells.partialReasons];
    if (series.some((name) => this[name].isPartial)) reasons.push("overflow");
    return this.readers.some(({ hasUnweighted }) => hasUnweighted) ? [...reasons, "unweighted"] : reasons;
  }

  /** The labelled events that match, and that a challenger has predicted too. */
  versus(challenger: string, classWeights?: ByClass): Tallies<PairedTally> {
    const kind = this.cells.model.history.kinds.paired(challenger);
    return this.talliesOf(versus(challenger), kind, { ...this.selection, classWeights });
  }

  async coverage(): Promise<Coverage> {
    return coverageOf(await this.quality.total(), await this.traffic.total());
  }

  private talliesOf<T extends Tally>(series: SeriesId, kind: TallyKind<T>, selection = this.selection): Tallies<T> {
    const reader = new SeriesReader(this.cells, series, kind, selection);
    this.readers.push(reader);
    return new Tallies(reader, selection);
  }
}
