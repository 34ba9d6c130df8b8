// What rules are judged on: the cells of one window at a time, which merge into longer spans.

import { BinaryAccumulator } from "../../accumulators/binary/binary.js";
import { overallReport } from "../../accumulators/report.js";
import type { AnyAccumulator } from "../../accumulators/shared/types.js";
import { TrafficAccumulator } from "../../accumulators/traffic/traffic.js";
import type { Span } from "../../stream/alerts/evaluation.js";
import type { Bounds } from "../../stream/windows/window.js";
import { type Part, splitPath } from "../config/rules.js";
import type { Model } from "../model/model.js";
import type { ListedWindow } from "../model/window-list.js";
import type { SeriesName } from "../storage/cells/kinds.js";
import { type CellSource, during, ofWindow } from "./cell-source.js";
import { type Coverage, coverageOf, isFair, settledOf } from "./coverage.js";
import { Query, type References } from "./query.js";
import { byName, type SliceName } from "./tallies.js";
import type { Figures } from "./windows.js";
import { storedFigures } from "./windows.js";

/** How a rule looks at a model. Rules with the same view share what is read. */
export interface SpanView {
  series: SeriesName;
  by?: string;
  withSlices: boolean;
  withScores: boolean;
  /** For a rule on a difference. */
  challenger?: string;
}

/** One slice's events, or all, in some stretch of time. A window with no cells has only its `report`. */
export interface SliceSpan extends Bounds {
  coverage: Coverage;
  accumulator?: AnyAccumulator;
  report?: unknown;
}

export type SliceSpans = ReadonlyMap<SliceName, SliceSpan>;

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
  };
}

/** One view of a model, during one review. */
export class SpanReader {
  private readonly kept = new Map<string, { end: number; spans: SliceSpans }>();
  private readonly empty: SliceSpan;

  constructor(
    private readonly model: Model,
    private readonly view: SpanView,
    private readonly references: References | undefined,
  ) {
    const { kinds } = model.history;
    const kind = view.challenger === undefined ? kinds[view.series] : kinds.paired(view.challenger);
    const { accumulator } = kind.make();
    this.empty = { start: NaN, end: NaN, coverage: coverageOf(undefined, undefined), accumulator };
  }

  /** A window's events. */
  async whole(window: ListedWindow): Promise<SliceSpans> {
    const stored = storedFigures(this.model, window);
    return stored ? this.fromReport(window, stored) : this.read(window, () => ofWindow(this.model, window, false));
  }

  /** The events that a window adds to those before it: all of them or, if windows slide, those of its last step. */
  async newest(window: ListedWindow): Promise<SliceSpans> {
    const { model } = this;
    const { duration, step } = model.settings.window;
    if (model.windows.reportOnly.has(window)) return NO_SPANS;
    if (duration <= step || !model.windows.hasPanes(window)) return this.whole(window);
    const [start, end] = [this.before(window, step), window.end];
    return this.read({ start, end }, () => during(model, { from: start, to: end }));
  }

  /** The time that is so many milliseconds' worth of steps before a window's end. */
  before({ end }: Bounds, length: number): number {
    return this.model.windows.watermark.grid.plus(end, -length);
  }

  /** How many predictions a window has. This reads no slice. */
  async volumeOf(window: ListedWindow): Promise<number> {
    return (await new Query(ofWindow(this.model, window, false)).traffic.total()).accumulator.count;
  }

  /** Lets go of what has been read of the windows that end at or before a time. */
  forgetUntil(time: number): void {
    for (const [key, { end }] of this.kept) if (end <= time) this.kept.delete(key);
  }

  /** A span with its report, so that its accumulator may change again. */
  reported(span: SliceSpan, slice: SliceName): SliceSpan {
    const { accumulator } = span;
    const reference = this.references?.(slice);
    // A model that is stuck at a low score must page, which a rule with no figure would not.
    span.report ??=
      accumulator instanceof TrafficAccumulator
        ? accumulator.reportAgainst(reference && { ...reference, extrapolates: true })
        : accumulator?.report({ maxMatrix: 0 });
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
      basisOf: (path) => this.basisOf(spans.get(sliceOf(splitPath(path).part)) ?? this.empty, path),
    };
  }

  private basisOf({ start, coverage }: SliceSpan, path: readonly string[]): ReturnType<Span["basisOf"]> {
    const settled = settledOf(this.model.settings, coverage);
    return { start, coverage: coverage.labelled / coverage.predictions, isFair: isFair(path.at(-1), settled) };
  }

  /** Whether the view is of a challenger that no event has had. */
  get lacksChallenger(): boolean {
    return this.view.challenger !== undefined && !this.model.challengers.names.includes(this.view.challenger);
  }

  /** Why the reference cannot serve a slice; undefined when it can, or there is none. */
  referenceProblem(slice: SliceName): string | undefined {
    return this.references?.(slice).problem;
  }

  private async read({ start, end }: Bounds, cells: () => CellSource): Promise<SliceSpans> {
    const key = `${start}/${end}`;
    const known = this.kept.get(key);
    if (known) return known.spans;
    const { series, by, withSlices, withScores, challenger } = this.view;
    const query = new Query(cells(), { by });
    const traffic = byName(await query.traffic.parts((tally) => tally, withSlices));
    const spans = new Map<SliceName, SliceSpan>();
    if (challenger !== undefined) {
      const { accumulator } = await query.versus(challenger).total();
      if (!withScores) accumulator.forgetScores();
      spans.set(undefined, { start, end, accumulator, coverage: await query.coverage() });
    } else if (series === "traffic") {
      for (const [slice, { accumulator }] of traffic) {
        const coverage = { predictions: accumulator.count, labelled: accumulator.count, waiting: 0 };
        spans.set(slice, { start, end, accumulator, coverage });
      }
    } else {
      const quality = byName(await query.quality.parts((tally) => tally, withSlices));
      for (const slice of new Set([...quality.keys(), ...traffic.keys()])) {
        const tally = quality.get(slice) ?? this.model.history.kinds.quality.make();
        const { accumulator } = tally;
        if (!withScores && accumulator instanceof BinaryAccumulator) accumulator.forgetScores();
        spans.set(slice, { start, end, accumulator, coverage: coverageOf(tally, traffic.get(slice)) });
      }
    }
    this.kept.set(key, { end, spans });
    return spans;
  }

  private fromReport({ start, end }: Bounds, { report, coverage }: Figures): SliceSpans {
    if (this.view.series === "traffic" || (this.view.by ?? this.view.challenger) !== undefined) return NO_SPANS;
    const parts: [SliceName, unknown][] = [[undefined, overallReport(report)]];
    if (report.kind === "sliced") parts.push([null, report.overflow], ...Object.entries(report.slices));
    return new Map(parts.map(([slice, part]) => [slice, { start, end, coverage, report: part }]));
  }
}
