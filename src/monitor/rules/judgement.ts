// What a review gives an evaluator, and what the evaluator gives back.

import type { Withheld } from "../../accumulators/shared/labelling.js";
import { needsScores, VOLUME } from "../../metrics/figures.js";
import type { Verdict } from "../../stream/alerts/alert.js";
import { COVERAGE, isCount, isOnTraffic, splitPath } from "../config/rules.js";
import type { YieldLock } from "../lock.js";
import { CHANGED, type ModelReader } from "../query/model-reader.js";
import type { SpanReader, SpanView } from "../query/span-reader.js";
import type { FoundIncident, Incident } from "./incident.js";

export interface Review {
  model: ModelReader;
  /** Awaited wherever the model may change meanwhile. */
  pause: YieldLock;
  /** Rules with the same view get the same reader, and so read each window once. */
  spans(view: SpanView): Promise<SpanReader>;
  /** The incidents that a rule has had. */
  incidentsOf(rule: string): readonly Incident[];
}

/** Where a rule stands by its model's events, whatever people have been told. */
export interface Judgement extends Pick<Verdict, "otherwise" | "streakOf"> {
  /** Those that fire, and those in the time that was judged. */
  incidents: FoundIncident[];
  /** Whether an incident began in the time that was judged, so that it would be among those if it were real. */
  covers(incident: Incident): boolean;
  /** Why nothing could be judged, if that is so. */
  reason: string;
  isLearning?: boolean;
}

/** How far a rule's figure could be told. */
export class LatestFigure {
  /** The end of the latest span that had it. */
  until = -Infinity;
  /** The latest span whose labels did not support it, unless a later one's did. `waits` says that more may come. */
  withheld: (Withheld & { end: number; waits: boolean }) | undefined;

  /** Notes a span that has labels. */
  note(end: number, withheld: Withheld | undefined, waits = false): void {
    if (end >= (this.withheld?.end ?? this.until)) this.withheld = withheld && { ...withheld, end, waits };
    if (!withheld) this.until = Math.max(this.until, end);
  }
}

/** What has to be read for the figures of a pattern. */
export function spanViewOf(pattern: readonly (string | null)[], by: string | undefined): SpanView {
  const { part, figure } = splitPath(pattern);
  const isTraffic = isOnTraffic(pattern);
  const mayNeedScores = figure.at(-1) === null || figure.some((name) => needsScores(name ?? ""));
  return {
    series: isTraffic ? "traffic" : isCount(pattern, COVERAGE) ? COVERAGE : "quality",
    by,
    withSlices: part !== "overall",
    withScores: isTraffic ? figure[0] !== "predicted" && figure[0] !== VOLUME : mayNeedScores,
  };
}

/** The kinds of change that can alter the figures of a view. */
export function changesSeenBy({ series }: SpanView): number {
  if (series === COVERAGE) return CHANGED.predictions | CHANGED.labels | CHANGED.waiting;
  return series === "traffic" ? CHANGED.predictions : CHANGED.labels;
}
