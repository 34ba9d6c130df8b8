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
import type { Model } from "../ingest/model.js";
import { Refusal } from "../refusal.js";
import type { SeriesName } from "../storage/cells/history.js";
import { PairedKind } from "../storage/cells/paired.js";
import type { QualityTally } from "../storage/cells/quality.js";
import type { Series } from "../storage/cells/series.js";
import { fold, type Tally } from "../storage/cells/tally.js";
import type { TrafficTally } from "../storage/cells/traffic.js";
import { type Coverage, coverageOf } from "./coverage.js";
import type { Doubt, Scope } from "./scope.js";
import { checkSelection, type Selection } from "./selection.js";
import { slicedJson } from "./sliced-json.js";
import { type SliceName, Tallies } from "./tallies.js";

/** The most characters in a sliced snapshot, which is made whole in memory. */
const MAX_SNAPSHOT = 128 * 2 ** 20;
const FEWER_SLICES = "Ask for fewer slices, with slice.FIELD or by.";

/** What each part of an answer is compared with. */
export type References = (slice: SliceName) => Reference;

/** The one way to read a model: some of its cells, merged. Use it up within one turn at the model's lock. */
export class Query {
  /** The labelled events that match. */
  readonly quality: Tallies<QualityTally>;
  /** The predictions that match. */
  readonly traffic: Tallies<TrafficTally>;
  readonly selection: Selection;
  private readonly fields: readonly string[];

  constructor(
    private readonly model: Model,
    readonly scope: Scope,
    selection: Selection = {},
  ) {
    this.fields = model.settings.recipe.by;
    checkSelection(this.fields, selection);
    const only =
      selection.only &&
      new Map(Array.from(selection.only, ([field, value]) => [field, model.slices.spelled(field, value)]));
    this.selection = { ...selection, only };
    this.quality = this.talliesOf("quality", model.history.quality);
    this.traffic = this.talliesOf("traffic", model.history.traffic);
  }

  /** Why some events of these series may be in or out of the answers so far. */
  doubts(...series: SeriesName[]): Set<Doubt> {
    const doubts = new Set(this.scope.doubts);
    return series.some((name) => this[name].isPartial) ? doubts.add("overflow") : doubts;
  }

  async overall(): Promise<TaskAccumulator> {
    return (await this.quality.total()).accumulator;
  }

  /** The labelled events that a challenger has predicted too, whatever their slices. None, for one that has not come. */
  async paired(name: string): Promise<PairedAccumulator> {
    const { history, settings } = this.model;
    const challenger = history.challengers.get(name);
    const tally = (challenger?.kind ?? new PairedKind(settings, history.qualityKind)).make();
    return (await fold(tally, challenger?.series.whole(this.scope.extents, []) ?? [])).accumulator;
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
    const { maxSlices } = this.model.history.quality.spans;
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
    const slices = withSlices
      ? Math.min((await this.quality.names()).length, this.model.history.quality.spans.maxSlices)
      : 0;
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

  private talliesOf<T extends Tally>(name: SeriesName, series: Series<T>): Tallies<T> {
    const { extents, sent } = this.scope;
    const spans = sent.filter((each) => each.series === name).map(({ span }) => span);
    const cells = { sheets: () => series.sheets(extents, spans), whole: () => series.whole(extents, spans) };
    return new Tallies(series.spans, cells, this.fields, this.selection);
  }
}
