import type { TaskAccumulator } from "../../accumulators/labelled.js";
import type { Report, UnlabelledReport } from "../../accumulators/report.js";
import { checkListedClasses, listedClasses } from "../../accumulators/report-size.js";
import type { Withheld } from "../../accumulators/shared/labelling.js";
import type { ReportOptions, Snapshot } from "../../accumulators/shared/types.js";
import {
  maxMatrixAmong,
  type SlicedParts,
  slicedReport,
  slicedSnapshot,
} from "../../accumulators/sliced/sliced-report.js";
import type { TaskReport } from "../../accumulators/task-report.js";
import type { Reference } from "../../accumulators/traffic/reference.js";
import type { TrafficReport } from "../../accumulators/traffic/traffic-report.js";
import { Refusal } from "../refusal.js";
import type { SeriesName } from "../storage/cells/kinds.js";
import type { TrafficTally } from "../storage/cells/traffic.js";
import { Assessment, reportOf } from "./assessment.js";
import type { CellSource, PartialReason, Range } from "./cell-source.js";
import { type Compared, compared } from "./comparison.js";
import { Counts } from "./counts.js";
import { type Coverage, coverageOf } from "./coverage.js";
import { withThreshold } from "./past-threshold.js";
import type { Selection } from "./selection.js";
import { slicedJson } from "./sliced-json.js";
import type { SupportedEvents } from "./supported-counts.js";
import { byName, type SliceName, type Tallies } from "./tallies.js";

/** The most characters in a sliced snapshot, which is made whole in memory. */
const MAX_SNAPSHOT = 128 * 2 ** 20;
const FEWER_SLICES = "Ask for fewer slices, with slice.FIELD or by.";

/** What each part of an answer is compared with. */
export type References = (slice: SliceName) => Reference;

/** The figures of some events, as far as their labels support them. */
export class Query {
  /** The predictions that match. */
  readonly traffic: Tallies<TrafficTally>;
  readonly selection: Selection;
  /** The fields that name the slices of its answers. */
  readonly groupedBy: readonly string[];
  private readonly counts: Counts;
  private assessed: Assessment | undefined;

  constructor(
    readonly cells: CellSource,
    selection: Selection = {},
  ) {
    this.counts = new Counts(cells, selection);
    [this.traffic, this.selection] = [this.counts.traffic, this.counts.selection];
    this.groupedBy = selection.by === undefined ? cells.model.settings.recipe.by : [selection.by];
  }

  /** Why some events of these series may be in or out of the answers so far. */
  partialReasons(...series: SeriesName[]): Set<PartialReason> {
    const all = [this.counts, this.assessed?.settled.counts];
    return new Set(all.flatMap((counts) => counts?.partialReasons(series) ?? []));
  }

  /** The time that the figures are of: the settled part, if there is one. */
  async covered(): Promise<Range> {
    const { settled, provisional } = await this.assessment();
    return provisional && (await settled.total()).counted.count > 0 ? settled.counts.cells : this.cells;
  }

  /** Whether the default label has come for every prediction that gets it. Undefined for a model that has none. */
  async isSettled(): Promise<boolean | undefined> {
    return this.cells.model.settings.defaultLabel === undefined ? undefined : !(await this.assessment()).provisional;
  }

  /** Of the whole range, settled or not. */
  coverage(): Promise<Coverage> {
    return this.counts.coverage();
  }

  /** Every labelled event that matches, with no weighting. It is for counts, and never for figures. */
  async counted(): Promise<TaskAccumulator> {
    return (await this.counts.quality.total()).accumulator;
  }

  /** How many of those there are. It merges no scores for that, and nothing if they are merged already. */
  async count(): Promise<number> {
    const { counts } = this;
    return (await (counts.quality.hasTotal ? counts.quality : counts.decisions).total()).accumulator.count;
  }

  /** The names of the slices that have events. */
  async names(): Promise<string[]> {
    return [...new Set([...(await this.counts.quality.names()), ...(await this.traffic.names())])];
  }

  /** The coverage of each slice that is whole. */
  async coverageBySlice(): Promise<Map<string, Coverage>> {
    const [quality, traffic] = [
      await this.counts.decisions.parts((tally) => tally, true),
      await this.counts.volume.parts((tally) => tally, true),
    ];
    const [labelled, predicted, slices] = [byName(quality), byName(traffic), [...traffic.slices, ...quality.slices]];
    const partial = new Set(slices.filter((slice) => slice.partial).map(({ key }) => key));
    const whole = slices.filter(({ key }) => !partial.has(key));
    return new Map(whole.map(({ key }) => [key, coverageOf(labelled.get(key), predicted.get(key))]));
  }

  /** The report of all that match. */
  async overall(options?: ReportOptions): Promise<TaskReport> {
    return reportOf(await (await this.assessment()).total(), options);
  }

  /** What its curves are drawn from, and thresholds chosen from. It has no weight while figures are withheld. */
  async accumulator(): Promise<TaskAccumulator> {
    return (await (await this.assessment()).total()).events.accumulator;
  }

  /** The settled events, whose counts stay though their figures be withheld. */
  async settled(): Promise<{ accumulator: TaskAccumulator; withheld?: Withheld }> {
    const assessment = await this.assessment();
    const { withheld } = (await assessment.total()).events.support;
    return { accumulator: (await assessment.settled.total()).events, withheld };
  }

  async versus(challenger: string, options: ReportOptions): Promise<Compared> {
    return compared(await this.assessment(), challenger, options, this.selection.by !== undefined);
  }

  /** A report in the model's own shape. Without `withSlices` it lists none, which saves most of the work. */
  async report(options?: ReportOptions, withSlices = true): Promise<Report> {
    if (this.groupedBy.length === 0) return this.overall(options);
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

  /**
   * Of the settled part. A slice whose figures are withheld is left empty, and partial. With a `threshold`, it states that
   * one in place of the model's.
   */
  async snapshot(threshold?: number): Promise<Snapshot> {
    const { settled } = await this.assessment();
    const whole = await settled.total();
    if (whole.support.withheld)
      throw new Refusal("conflict", `A snapshot would give wrong figures. ${whole.support.withheld.message}`);
    const withheld = new Set<SliceName>();
    let size = 0;
    const present = ({ events, support }: SupportedEvents, slice?: SliceName): Snapshot => {
      if (support.withheld) withheld.add(slice);
      const own = (support.withheld ? this.cells.model.history.kinds.quality.make().accumulator : events).toJSON();
      const snapshot = withThreshold(own, threshold);
      size += this.groupedBy.length === 0 ? 0 : JSON.stringify(snapshot).length;
      if (size <= MAX_SNAPSHOT) return snapshot;
      throw new Refusal(
        "bad-request",
        `The snapshot would pass ${MAX_SNAPSHOT / 2 ** 20} MiB, which is the limit. ${FEWER_SLICES}`,
      );
    };
    if (this.groupedBy.length === 0) return present(whole);
    const parts = await settled.parts(present, true);
    for (const slice of parts.slices) slice.partial ||= withheld.has(slice.key);
    return slicedSnapshot({ by: this.groupedBy, maxSlices: this.maxSlices }, parts);
  }

  /** Something made of each part's report. The slices' matrices and classes are bounded, as in a `SlicedAccumulator`. */
  async reportParts<R>(
    present: (report: TaskReport) => R,
    options: ReportOptions | undefined,
    withSlices: boolean,
  ): Promise<SlicedParts<R>> {
    const assessment = await this.assessment();
    const slices = withSlices ? Math.min((await this.counts.quality.names()).length, this.maxSlices) : 0;
    const ofSlice = { ...options, maxMatrix: Math.min(options?.maxMatrix ?? Infinity, maxMatrixAmong(slices)) };
    let listed = 0;
    return assessment.parts((assessed, slice) => {
      listed += typeof slice === "string" ? listedClasses(assessed.events.counted) : 0;
      checkListedClasses(listed, FEWER_SLICES);
      return present(reportOf(assessed, slice === undefined ? options : ofSlice));
    }, withSlices);
  }

  private get maxSlices(): number {
    return this.cells.model.history.index.layout.maxSlices;
  }

  private async assessment(): Promise<Assessment> {
    this.assessed ??= await Assessment.of(this.counts);
    return this.assessed;
  }
}
