// What rules are judged on: the cells of one window at a time, which merge into longer spans.

import { BinaryAccumulator } from "../../accumulators/binary/binary.js";
import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { supportOf } from "../../accumulators/labelling/support.js";
import { Supported } from "../../accumulators/labelling/supported.js";
import { PairedAccumulator } from "../../accumulators/paired/paired.js";
import { overallReport } from "../../accumulators/report.js";
import {
  addedPredictions,
  type Labelling,
  type Predictions,
  type Withheld,
} from "../../accumulators/shared/labelling.js";
import type { AnyAccumulator } from "../../accumulators/shared/types.js";
import { TrafficAccumulator } from "../../accumulators/traffic/traffic.js";
import { VOLUME } from "../../metrics/figures.js";
import type { Span } from "../../stream/alerts/evaluation.js";
import type { Bounds } from "../../stream/windows/window.js";
import { COVERAGE, type Part, splitPath } from "../config/rules.js";
import type { Model } from "../model/model.js";
import type { SeriesName } from "../storage/cells/kinds.js";
import type { QualityKind } from "../storage/cells/quality.js";
import { type CellSource, during, hasBase, ofWindow } from "./cell-source.js";
import { pairedReportOf } from "./comparison.js";
import { Counts } from "./counts.js";
import { type Coverage, coverageOf } from "./coverage.js";
import type { JudgedWindow } from "./judged-times.js";
import { predictionsOf, versionOf } from "./labelling.js";
import { mayWait } from "./provisional.js";
import type { References } from "./query.js";
import { byName, type SliceName } from "./tallies.js";
import type { Figures } from "./windows.js";
import { storedFigures } from "./windows.js";

/** How a rule looks at a model. Rules with the same view share what is read. */
export interface SpanView {
  series: SeriesName | typeof COVERAGE;
  by?: string;
  withSlices: boolean;
  /** How many slices it tells apart, if not the model's `maxSlices`. */
  maxSlices?: number;
  /** For traffic, scores come with the reference. */
  withScores: boolean;
  /** For a rule on a difference. */
  challenger?: string;
}

/** One slice's events, or all, in some stretch of time. A window with no cells has only its `report`. */
export interface SliceSpan extends Bounds {
  coverage: Coverage;
  accumulator?: AnyAccumulator;
  /** What its labelled events are a sample of. */
  predictions?: Predictions;
  /** Whether predictions of its time, in any slice, wait for the default label. It is then judged on recall alone. */
  isProvisional?: boolean;
  /** Whether any prediction of its time waits for a label. */
  waits?: boolean;
  /** Whether more of its events may be in an overflow. */
  isPartial?: boolean;
  /** For a comparison, whose events are weighted a window at a time: why some could not be. */
  withheld?: Withheld;
  report?: unknown;
}

export type SliceSpans = ReadonlyMap<SliceName, SliceSpan>;

type Events = Omit<SliceSpan, keyof Bounds>;

const NO_SPANS: SliceSpans = new Map();

/** What `SliceSpans` calls the events that a path is about. */
export function sliceOf(part: Part): SliceName {
  if (typeof part === "object") return part.slice;
  return part === "overflow" ? null : undefined;
}

/** Two spans as one. It takes over the accumulator of the first, which must be nobody else's. */
export function joined(own: SliceSpan | undefined, other: SliceSpan): SliceSpan {
  if (!own) return { ...other, accumulator: other.accumulator?.clone() };
  const [a, b] = [own.coverage, other.coverage];
  return {
    start: Math.min(own.start, other.start),
    end: Math.max(own.end, other.end),
    coverage: {
      predictions: a.predictions + b.predictions,
      labelled: a.labelled + b.labelled,
      waiting: a.waiting + b.waiting,
    },
    accumulator: other.accumulator && own.accumulator?.merge(other.accumulator),
    predictions: own.predictions && other.predictions && addedPredictions(own.predictions, other.predictions),
    isProvisional: own.isProvisional || other.isProvisional,
    waits: own.waits || other.waits,
    isPartial: own.isPartial || other.isPartial,
    withheld: own.withheld ?? other.withheld,
  };
}

/** One view of a model, during one review. */
export class SpanReader {
  private readonly kept = new Map<string, { end: number; spans: SliceSpans }>();
  private readonly empty: SliceSpan;

  constructor(
    private readonly model: Model,
    readonly view: SpanView,
    private readonly references: References | undefined,
    private readonly labelling: Labelling,
  ) {
    const { kinds } = model.history;
    const own = view.series === "traffic" ? kinds.traffic : this.qualityKind;
    const { accumulator } = (view.challenger === undefined ? own : kinds.paired(view.challenger)).make();
    this.empty = { start: NaN, end: NaN, coverage: coverageOf(undefined, undefined), accumulator };
  }

  private get qualityKind(): QualityKind {
    const { quality } = this.model.history.kinds;
    return this.view.withScores ? quality : quality.unscored;
  }

  /** Of what its reports rest on, beside their own events and any reference. */
  get version(): string {
    return versionOf(this.labelling);
  }

  /** A window's events. */
  async whole(window: JudgedWindow): Promise<SliceSpans> {
    if (window.steps !== undefined) return this.during(window);
    const stored = storedFigures(this.model, window);
    return stored ? this.fromReport(window, stored) : this.read(window, () => ofWindow(this.model, window, false));
  }

  /** The events that a window adds to those before it: all of them or, if windows slide, those of its last step. */
  async newest(window: JudgedWindow): Promise<SliceSpans> {
    const { model } = this;
    const { duration, step } = model.settings.window;
    if (model.windows.reportOnly.has(window)) return NO_SPANS;
    const slides =
      duration > step && (window.steps === undefined ? model.windows.hasPanes(window) : window.steps === 1);
    return slides ? this.during({ start: this.before(window, step), end: window.end }) : this.whole(window);
  }

  /** The events of any stretch of time. */
  during({ start, end }: Bounds): Promise<SliceSpans> {
    return this.read({ start, end }, () => during(this.model, { from: start, to: end }));
  }

  /** Some spans, with one of no events for each of some slices that they lack. */
  withEmpty(spans: SliceSpans, slices: Iterable<SliceName>, { start, end }: Bounds): SliceSpans {
    return new Map([...Array.from(slices, (slice) => [slice, { ...this.empty, start, end }] as const), ...spans]);
  }

  /** The time that is so many milliseconds' worth of steps before a window's end. */
  before({ end }: Bounds, length: number): number {
    return this.model.windows.watermark.grid.plus(end, -length);
  }

  /** How many predictions a window has. This reads no slice. */
  async volumeOf(window: Bounds): Promise<number> {
    return (await new Counts(ofWindow(this.model, window, false)).volume.total()).accumulator.count;
  }

  /** Lets go of what has been read of the windows that end at or before a time. */
  forgetUntil(time: number): void {
    for (const [key, { end }] of this.kept) if (end <= time) this.kept.delete(key);
  }

  /** A span with its report, so that its accumulator may change again. */
  reported(span: SliceSpan, slice: SliceName): SliceSpan {
    span.report ??= this.reportOf(span, slice);
    return span;
  }

  /** Some spans, for a rule to judge. */
  spanOf(spans: SliceSpans): Span {
    const report = (slice: SliceName): unknown => this.reported(spans.get(slice) ?? this.empty, slice).report;
    const names = [...spans.keys()].filter((slice) => typeof slice === "string");
    return {
      report: {
        overall: report(undefined),
        overflow: report(null),
        slices: Object.fromEntries(names.map((slice) => [slice, report(slice)])),
      },
      basisOf: (path) => {
        const { start, coverage } = spans.get(sliceOf(splitPath(path).part)) ?? this.empty;
        return { start, coverage: this.view.series === "quality" ? coverage.labelled / coverage.predictions : 1 };
      },
    };
  }

  /** Why some figures of a slice's labelled events, or of all, are undefined. */
  withheldIn(spans: SliceSpans, slice: SliceName = undefined): Withheld | undefined {
    const own = this.view.series === "quality" ? spans.get(slice) : undefined;
    return own && (this.reported(own, slice).report as { withheld?: Withheld }).withheld;
  }

  /** Whether a span has any of the events that the view is of. */
  hasEvidence({ coverage }: SliceSpan): boolean {
    return (this.view.series === "quality" ? coverage.labelled : coverage.predictions) > 0;
  }

  /** Whether the view is of a challenger that no event has had. */
  get lacksChallenger(): boolean {
    return this.view.challenger !== undefined && !this.model.challengers.names.includes(this.view.challenger);
  }

  private reportOf(span: SliceSpan, slice: SliceName): unknown {
    const { accumulator, predictions, isProvisional, coverage } = span;
    if (this.view.series === COVERAGE) {
      const size = span.waits ? 0 : coverage.predictions;
      return { [COVERAGE]: size > 0 ? coverage.labelled / size : NaN, effectiveSampleSize: { [COVERAGE]: size } };
    }
    const [labelling, options] = [{ ...this.labelling, isProvisional }, { maxMatrix: 0 }];
    if (accumulator instanceof PairedAccumulator) return pairedReportOf(accumulator, span, labelling, options);
    if (!(accumulator instanceof TrafficAccumulator))
      return Supported.of(accumulator as TaskAccumulator, predictions, labelling).report(options);
    const reference = this.references?.(slice);
    // A model that is stuck at a low score must page, which a rule with no figure would not.
    const report = accumulator.reportAgainst(reference && { ...reference, extrapolates: true });
    for (const each of [report, report.effectiveSampleSize]) Object.assign(each, { [VOLUME]: coverage.predictions });
    return report;
  }

  private async read({ start, end }: Bounds, cells: () => CellSource): Promise<SliceSpans> {
    const key = `${start}/${end}`;
    const known = this.kept.get(key);
    if (known) return known.spans;
    const counts = new Counts(cells(), { by: this.view.by, maxSlices: this.view.maxSlices });
    const parts = await (this.view.series === "traffic" ? this.trafficIn(counts) : this.labelledIn(counts));
    const spans = new Map(Array.from(parts, ([slice, part]) => [slice, { start, end, ...part }]));
    this.kept.set(key, { end, spans });
    return spans;
  }

  private async trafficIn(counts: Counts): Promise<Map<SliceName, Events>> {
    const { withScores, withSlices } = this.view;
    const tallies = withScores ? counts.traffic : counts.volume;
    const traffic = byName(await tallies.parts((tally, _, isPartial) => ({ tally, isPartial }), withSlices));
    // Replicas may send their labelled events alone, and those are predictions too.
    const quality = hasBase(counts.cells)
      ? byName(await counts.decisions.parts((tally) => tally, withSlices))
      : undefined;
    const parts = new Map<SliceName, Events>();
    for (const slice of new Set([...traffic.keys(), ...(quality?.keys() ?? [])])) {
      const { tally = this.model.history.kinds.traffic.make(), isPartial } = traffic.get(slice) ?? {};
      const { predictions } = coverageOf(quality?.get(slice), tally);
      parts.set(slice, {
        accumulator: tally.accumulator,
        coverage: { predictions, labelled: predictions, waiting: 0 },
        isPartial,
      });
    }
    return parts;
  }

  /** A span's scores may be dropped, so only the model's precedent shows whether its flagged events were blocked. */
  private async labelledIn(counts: Counts): Promise<Map<SliceName, Events>> {
    const { model, labelling } = this;
    const { withSlices, withScores, challenger } = this.view;
    const traffic = byName(await counts.volume.parts((tally) => tally, withSlices));
    const partial = new Set<SliceName>();
    const quality = byName(
      await counts[withScores ? "quality" : "decisions"].parts((tally, slice, isPartial) => {
        if (isPartial) partial.add(slice);
        return tally;
      }, withSlices),
    );
    const waits = coverageOf(quality.get(undefined), traffic.get(undefined)).waiting > 0;
    const isProvisional = waits && mayWait(counts.cells);
    const parts = new Map<SliceName, Events>();
    for (const slice of new Set([...quality.keys(), ...traffic.keys()])) {
      const [tally, predicted] = [quality.get(slice) ?? this.qualityKind.make(), traffic.get(slice)];
      const predictions = predicted && predictionsOf(model, predicted, tally);
      const { accumulator } = tally;
      if (!withScores && accumulator instanceof BinaryAccumulator) accumulator.forgetScores();
      const own = {
        accumulator,
        coverage: coverageOf(tally, predicted),
        isProvisional,
        waits,
        isPartial: partial.has(slice),
      };
      parts.set(slice, { ...own, predictions: predictions && { ...predictions, bins: undefined } });
    }
    if (challenger === undefined) return parts;
    const whole = parts.get(undefined) as Events;
    const { weights, withheld } = supportOf(whole.accumulator as TaskAccumulator, whole.predictions, {
      ...labelling,
      isProvisional,
    });
    const { accumulator } = await counts.versus(challenger, withheld ? undefined : weights).total();
    if (!withScores) accumulator.forgetScores();
    return new Map([[undefined, { ...whole, accumulator, withheld }]]);
  }

  private fromReport({ start, end }: Bounds, { report, coverage }: Figures): SliceSpans {
    if (this.view.series !== "quality" || (this.view.by ?? this.view.challenger) !== undefined) return NO_SPANS;
    const parts: [SliceName, unknown][] = [[undefined, overallReport(report)]];
    if (report.kind === "sliced") parts.push([null, report.overflow], ...Object.entries(report.slices));
    return new Map(parts.map(([slice, part]) => [slice, { start, end, coverage, report: part }]));
  }
}
