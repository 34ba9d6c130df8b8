import type { TaskAccumulator, TaskReport } from "../../accumulators/labelled.js";
import type { PairedAccumulator } from "../../accumulators/paired/paired.js";
import type { Report, UnlabelledReport } from "../../accumulators/report.js";
import { checkListedClasses, listedClasses } from "../../accumulators/report-size.js";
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
import type { QualityTally } from "../storage/cells/quality.js";
import { fold } from "../storage/cells/tally.js";
import type { TrafficTally } from "../storage/cells/traffic.js";
import type { CellSource, PartialReason } from "./cell-source.js";
import { type Coverage, coverageOf } from "./coverage.js";
import { checkSelection, type Selection } from "./selection.js";
import { slicedJson } from "./sliced-json.js";
import { type SliceName, Tallies } from "./tallies.js";

/** The most characters in a sliced snapshot, which is made whole in memory. */
const MAX_SNAPSHOT = 128 * 2 ** 20;
const FEWER_SLICES = "Ask for fewer slices, with slice.FIELD or by.";

/** What each part of an answer is compared with. */
export type References = (slice: SliceName) => Reference;

/** Some cells, merged for some slices. */
export class Query {
  /** The labelled events that match. */
  readonly quality: Tallies<QualityTally>;
  /** The predictions that match. */
  readonly traffic: Tallies<TrafficTally>;
  readonly selection: Selection;
  private readonly fields: readonly string[];

  constructor(
    readonly cells: CellSource,
    selection: Selection = {},
  ) {
    this.fields = cells.fields;
    checkSelection(this.fields, selection);
    const only =
      selection.only && new Map(Array.from(selection.only, ([field, value]) => [field, cells.spelled(field, value)]));
    this.selection = { ...selection, only };
    this.quality = new Tallies(cells.quality, this.fields, this.selection);
    this.traffic = new Tallies(cells.traffic, this.fields, this.selection);
  }

  /** Why some events of these series may be in or out of the answers so far. */
  partialReasons(...series: ("quality" | "traffic")[]): Set<PartialReason> {
    const partialReasons = new Set(this.cells.partialReasons);
    return series.some((name) => this[name].isPartial) ? partialReasons.add("overflow") : partialReasons;
  }

  async overall(): Promise<TaskAccumulator> {
    return (await this.quality.total()).accumulator;
  }

  /** The labelled events that a challenger has predicted too, whatever their slices. */
  async paired(name: string): Promise<PairedAccumulator> {
    const { kind, whole } = this.cells.paired(name);
    return (await fold(kind.make(), whole())).accumulator;
  }

  async coverage(): Promise<Coverage> {
    return coverageOf(await this.quality.total(), await this.traffic.total());
  }

  /** A report in the model's own shape. Without `withSlices` it lists none, which saves most of the work. */
  async report(options?: ReportOptions, withSlices = true): Promise<Report> {
    if (this.fields.length === 0) return (await this.overall()).report(options);
    return slicedReport(this.groupedBy, await this.reportParts((report) => report, options, withSlices));
  }

  /** That report as JSON. Only one slice's report at a time is on the heap. */
  async reportJson(options?: ReportOptions): Promise<Buffer[]> {
    const bytesOf = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
    if (this.fields.length === 0) return [bytesOf(await this.report(options))];
    return slicedJson(this.groupedBy, await this.reportParts(bytesOf, options, true));
  }

  /** The traffic's report, in the same shape. */
  async trafficReport(references?: References, confidence?: number): Promise<UnlabelledReport> {
    const present = ({ accumulator }: TrafficTally, slice?: SliceName): TrafficReport =>
      accumulator.reportAgainst(references?.(slice), confidence);
    if (this.fields.length === 0) return present(await this.traffic.total());
    return slicedReport(this.groupedBy, await this.traffic.parts(present, true));
  }

  async snapshot(): Promise<Snapshot> {
    if (this.fields.length === 0) return (await this.overall()).toJSON();
    const { maxSlices } = this.cells.quality;
    let size = 0;
    const present = ({ accumulator }: QualityTally): Snapshot => {
      const snapshot = accumulator.toJSON();
      size += JSON.stringify(snapshot).length;
      if (size <= MAX_SNAPSHOT) return snapshot;
      throw new Refusal(
        "bad-request",
        `The snapshot would pass ${MAX_SNAPSHOT / 2 ** 20} MiB, which is the limit. ${FEWER_SLICES}`,
      );
    };
    return slicedSnapshot({ by: this.groupedBy, maxSlices }, await this.quality.parts(present, true));
  }

  /** Something made of each part's report. The slices' matrices and classes are bounded, as in a `SlicedAccumulator`. */
  private async reportParts<R>(
    present: (report: TaskReport) => R,
    options: ReportOptions | undefined,
    withSlices: boolean,
  ): Promise<SlicedParts<R>> {
    const slices = withSlices ? Math.min((await this.quality.names()).length, this.cells.quality.maxSlices) : 0;
    const ofSlice = { ...options, maxMatrix: Math.min(options?.maxMatrix ?? Infinity, maxMatrixAmong(slices)) };
    let listed = 0;
    return this.quality.parts(({ accumulator }, slice) => {
      listed += typeof slice === "string" ? listedClasses(accumulator) : 0;
      checkListedClasses(listed, FEWER_SLICES);
      return present(accumulator.report(slice === undefined ? options : ofSlice));
    }, withSlices);
  }

  private get groupedBy(): readonly string[] {
    return this.selection.by === undefined ? this.fields : [this.selection.by];
  }
}
