import type { TaskAccumulator, TaskReport } from "../../accumulators/labelled.js";
import type { Report, UnlabelledReport } from "../../accumulators/report.js";
import { checkListedClasses, listedClasses } from "../../accumulators/report-size.js";
import { restoreTrusted } from "../../accumulators/restore.js";
import type { ReportOptions, Snapshot } from "../../accumulators/shared/types.js";
import {
  maxMatrixAmong,
  type SlicedParts,
  slicedReport,
  slicedSnapshot,
} from "../../accumulators/sliced/sliced-report.js";
import type { Reference } from "../../accumulators/traffic/reference.js";
import type { TrafficReport } from "../../accumulators/traffic/traffic-report.js";
import { Refusal } from "../refusal.js";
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
import { slicedJson } from "./sliced-json.js";
import { type SliceName, Tallies } from "./tallies.js";

/** The most characters in a sliced snapshot, which is made whole in memory. */
const MAX_SNAPSHOT = 128 * 2 ** 20;
const FEWER_SLICES = "Ask for fewer slices, with slice.FIELD or by.";

/** What each part of an answer is compared with. */
export type References = (slice: SliceName) => Reference;

/** Some events, merged for some slices. */
export class Query {
  /** The labelled events that match. */
  readonly quality: Tallies<QualityTally>;
  /** The predictions that match. */
  readonly traffic: Tallies<TrafficTally>;
  readonly selection: Selection;
  /** The fields that name the slices of its answers. */
  readonly groupedBy: readonly string[];
  private readonly readers: SeriesReader<Tally>[] = [];

  constructor(
    readonly cells: CellSource,
    selection: Selection = {},
  ) {
    const { settings, fields, history } = cells.model;
    checkSelection(settings, selection);
    this.selection = spelledAsStored(fields, selection);
    this.groupedBy = selection.by === undefined ? settings.recipe.by : [selection.by];
    this.quality = this.talliesOf("quality", history.kinds.quality);
    this.traffic = this.talliesOf("traffic", history.kinds.traffic);
  }

  /** Why some events of these series may be in or out of the answers so far. */
  partialReasons(...series: SeriesName[]): Set<PartialReason> {
    const partialReasons = new Set(this.cells.partialReasons);
    if (series.some((name) => this[name].isPartial)) partialReasons.add("overflow");
    return this.readers.some(({ hasUnweighted }) => hasUnweighted) ? partialReasons.add("unweighted") : partialReasons;
  }

  async overall(): Promise<TaskAccumulator> {
    return (await this.quality.total()).accumulator;
  }

  /** The labelled events that match, and that a challenger has predicted too. */
  versus(challenger: string): Tallies<PairedTally> {
    return this.talliesOf(versus(challenger), this.cells.model.history.kinds.paired(challenger));
  }

  async coverage(): Promise<Coverage> {
    return coverageOf(await this.quality.total(), await this.traffic.total());
  }

  /** A report in the model's own shape. Without `withSlices` it lists none, which saves most of the work. */
  async report(options?: ReportOptions, withSlices = true): Promise<Report> {
    if (this.groupedBy.length === 0) return (await this.overall()).report(options);
    return slicedReport(this.groupedBy, await this.reportParts((report) => report, options, withSlices));
  }

  /** That report as JSON. Only one slice's report at a time is on the heap. */
  async reportJson(options?: ReportOptions): Promise<Buffer[]> {
    const bytesOf = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
    if (this.groupedBy.length === 0) return [bytesOf(await this.report(options))];
    return slicedJson(this.groupedBy, await this.reportParts(bytesOf, options, true));
  }

  /** The traffic's report, in the same shape. */
  async trafficReport(references?: References, confidence?: number): Promise<UnlabelledReport> {
    const present = ({ accumulator }: TrafficTally, slice?: SliceName): TrafficReport =>
      accumulator.reportAgainst(references?.(slice), confidence);
    if (this.groupedBy.length === 0) return present(await this.traffic.total());
    return slicedReport(this.groupedBy, await this.traffic.parts(present, true));
  }

  /** With a `threshold`, it states that one in place of the model's. */
  async snapshot(threshold?: number): Promise<Snapshot> {
    let size = 0;
    const present = ({ accumulator }: QualityTally): Snapshot => {
      const own = accumulator.toJSON();
      const options = { ...(own.options as object), threshold };
      const snapshot = threshold === undefined ? own : (restoreTrusted({ ...own, options })?.toJSON() as Snapshot);
      size += this.groupedBy.length === 0 ? 0 : JSON.stringify(snapshot).length;
      if (size <= MAX_SNAPSHOT) return snapshot;
      throw new Refusal(
        "bad-request",
        `The snapshot would pass ${MAX_SNAPSHOT / 2 ** 20} MiB, which is the limit. ${FEWER_SLICES}`,
      );
    };
    if (this.groupedBy.length === 0) return present(await this.quality.total());
    return slicedSnapshot({ by: this.groupedBy, maxSlices: this.maxSlices }, await this.quality.parts(present, true));
  }

  /** Something made of each part's report. The slices' matrices and classes are bounded, as in a `SlicedAccumulator`. */
  private async reportParts<R>(
    present: (report: TaskReport) => R,
    options: ReportOptions | undefined,
    withSlices: boolean,
  ): Promise<SlicedParts<R>> {
    const slices = withSlices ? Math.min((await this.quality.names()).length, this.maxSlices) : 0;
    const ofSlice = { ...options, maxMatrix: Math.min(options?.maxMatrix ?? Infinity, maxMatrixAmong(slices)) };
    let listed = 0;
    return this.quality.parts(({ accumulator }, slice) => {
      listed += typeof slice === "string" ? listedClasses(accumulator) : 0;
      checkListedClasses(listed, FEWER_SLICES);
      return present(accumulator.report(slice === undefined ? options : ofSlice));
    }, withSlices);
  }

  private get maxSlices(): number {
    return this.cells.model.history.index.layout.maxSlices;
  }

  private talliesOf<T extends Tally>(series: SeriesId, kind: TallyKind<T>): Tallies<T> {
    const reader = new SeriesReader(this.cells, series, kind, this.selection);
    this.readers.push(reader);
    return new Tallies(reader, this.selection);
  }
}
