import { signTest, studentValue } from "../../metrics/binomial.js";
import { type Difference, jackknifeError, marginOf, pValueOf, withoutRounding } from "../../metrics/difference.js";
import { type Figure, figureAt } from "../../metrics/figure-at.js";
import { lowerIsBetter } from "../../metrics/figures.js";
import { samplingIntervals } from "../../metrics/intervals.js";
import type { BinaryReport } from "../binary/binary-report.js";
import type { AverageFigures } from "../classes/class-figures.js";
import { type AVERAGES, figuresIn, type NO_FIGURES, nodesIn } from "../figure-paths.js";
import type { TaskAccumulator } from "../labelled.js";
import { Supported, withhold } from "../labelling/supported.js";
import type { Withheld } from "../shared/labelling.js";
import type { ReportOptions } from "../shared/types.js";
import type { TaskReport } from "../task-report.js";
import { clonedPair, mergedPair, type Pair } from "./pair.js";

/** With fewer than these there is no interval: events, groups that have any, and trials behind one figure. */
export const LEAST = { events: 30, groups: 10, trials: 5 };

type FigureNames<R> = Exclude<
  { [Name in keyof R]-?: NonNullable<R[Name]> extends number | { value: number } ? Name : never }[keyof R],
  (typeof NO_FIGURES)[number]
>;
type OwnDifferences<R> = { [Name in keyof Pick<R, FigureNames<R>>]: Difference };
type ClassDifferences = OwnDifferences<AverageFigures>;

/** A difference for each figure of a report, in the same places. */
export type Differences<R> = R extends BinaryReport
  ? OwnDifferences<R>
  : OwnDifferences<R> &
      Record<(typeof AVERAGES)[number], ClassDifferences> & { perClass: Record<string, ClassDifferences> };

/** Two models on the same events. docs/guides/comparing.md gives the method. */
export interface PairedReport<R = TaskReport> {
  kind: "paired";
  count: number;
  /** The level of the differences' intervals. */
  confidence: number;
  baseline: R;
  candidate: R;
  /** The weight of the events that only the candidate gets right, and that only the baseline does. */
  changed: { fixed: number; broken: number };
  /** The candidate's figures less the baseline's. */
  difference: Differences<R>;
  /** Set when the labels support no comparison. */
  withheld?: Withheld;
}

/** What a report is made from. */
export interface PairedState {
  empty: Pair;
  /** Those that have events. */
  groups: Pair[];
  /** How many groups there could be. */
  mostGroups: number;
  count: number;
  changed: PairedReport["changed"];
  /** Whether each event weighs 1 and is a cluster of its own. */
  isPlain: boolean;
  scoresDiffer: boolean;
  outputsDiffer: boolean;
}

const pathsIn = (report: TaskReport): string[][] =>
  nodesIn(report).flatMap(([path, node]) => figuresIn(node).map((name) => [...path, name]));

/** Both models' reports, as far as the baseline's labels support them. Neither is surer than those make the baseline. */
function supportedReports(
  [, candidate]: Pair,
  supported: Supported,
  { confidence, ...options }: ReportOptions & { confidence: number },
): TaskReport[] {
  const { withheld } = supported.support;
  const reports = [supported.report(options), new Supported(candidate, {}).report(options)];
  const [own, plain] = [reports[0], supported.events.report({ maxMatrix: 0 })];
  for (const [path, { effectiveSampleSize: sizes }] of nodesIn(reports[1]))
    for (const name of Object.keys(sizes)) {
      const [limit = Infinity, usual = limit] = [own, plain].map((report) => figureAt(report, [...path, name])?.size);
      if (limit < usual) sizes[name] = Math.min(sizes[name], limit);
    }
  if (withheld) for (const report of reports) withhold(report, { withheld });
  for (const report of reports) report.intervals = samplingIntervals(report, confidence, supported.isSampled);
  return reports;
}

/** The merge of `rest` and all of some groups but one, for each in turn. `rest` is used up. */
function* withoutEach(groups: readonly Pair[], rest: Pair): Generator<Pair> {
  if (groups.length === 1) return yield rest;
  const [first, second] = [groups.slice(0, groups.length >> 1), groups.slice(groups.length >> 1)];
  yield* withoutEach(first, second.reduce(mergedPair, clonedPair(rest)));
  yield* withoutEach(second, first.reduce(mergedPair, rest));
}

/** For each path, its difference with one group left out at a time. */
function leftOutDifferences({ groups, empty }: PairedState, paths: string[][], options: ReportOptions): number[][] {
  const lists = paths.map((): number[] => []);
  for (const pair of withoutEach(groups, clonedPair(empty))) {
    const [baseline, candidate] = pair.map((side) => side.report(options));
    for (const [k, path] of paths.entries())
      lists[k].push((figureAt(candidate, path)?.value ?? NaN) - (figureAt(baseline, path)?.value ?? NaN));
  }
  return lists;
}

/**
 * A few changed decisions show little spread, and none show none. So a ratio of `trials` is taken to be at least as
 * unsure as a share is that has been 0 in so many.
 */
function leastError({ metric }: Figure, trials: number): number {
  return /auc$/i.test(metric) ? 0 : 2 / (trials + 4);
}

function verdictOf(lower: number, upper: number, metric: string): Difference["verdict"] {
  if (Number.isNaN(lower)) return "undefined";
  if (lower <= 0 && upper >= 0) return "not-shown";
  return lower > 0 === lowerIsBetter(metric) ? "worse" : "better";
}

/** What works out the difference between two figures from the jackknife's standard error. */
function judge(
  state: PairedState,
  confidence: number,
): (figures: Figure[], error: number, isAccuracy: boolean) => Difference {
  const { groups, changed, isPlain, scoresDiffer, outputsDiffer } = state;
  const [tail, degreesOfFreedom] = [(1 - confidence) / 2, Math.max(0, groups.length - 1)];
  const t = studentValue(tail, Math.max(1, degreesOfFreedom));
  return ([baseline, candidate], error, isAccuracy) => {
    const value = withoutRounding(candidate.value - baseline.value);
    const trials = Math.min(baseline.size ?? Infinity, candidate.size ?? Infinity);
    const least = outputsDiffer ? leastError(baseline, trials) : 0;
    const standardError = Number.isNaN(value) || trials < LEAST.trials ? NaN : Math.max(error, least);
    const binning = Math.max(candidate.upper - baseline.lower - value, value - candidate.lower + baseline.upper);
    const binningError = scoresDiffer ? withoutRounding(binning) : 0;
    const uncertainty = { standardError, degreesOfFreedom, binningError };
    const margin = marginOf(uncertainty, tail, t);
    const isExact = isAccuracy && isPlain && !Number.isNaN(margin);
    const pValue = isExact ? signTest(changed.fixed, changed.broken) : pValueOf(value, uncertainty);
    // The interval must not show what the exact test does not.
    const reach = isExact && pValue >= 1 - confidence ? 0 : value;
    const [lower, upper] = [Math.min(value - margin, reach), Math.max(value + margin, reach)];
    return { value, lower, upper, pValue, verdict: verdictOf(lower, upper, baseline.metric), ...uncertainty };
  };
}

/** An object with each value at its path. A key such as "__proto__" is like any other. */
function nested(entries: readonly (readonly [string[], unknown])[]): object {
  const byKey = new Map<string, [string[], unknown][]>();
  for (const [[key, ...rest], value] of entries) {
    const list = byKey.get(key) ?? [];
    if (list.push([rest, value]) === 1) byKey.set(key, list);
  }
  return Object.fromEntries(
    Array.from(byKey, ([key, list]) => [key, list[0][0].length === 0 ? list[0][1] : nested(list)]),
  );
}

/** `supportOf` says what the baseline's events support, if that has been asked. */
export function pairedReport(
  state: PairedState,
  options: ReportOptions & { confidence: number },
  supportOf?: (baseline: TaskAccumulator) => Supported,
): PairedReport {
  const { groups, count, changed, mostGroups } = state;
  const { confidence } = options;
  const whole = groups.reduce(mergedPair, clonedPair(state.empty));
  const supported = supportOf?.(whole[0]);
  const reports = supported ? supportedReports(whole, supported, options) : whole.map((side) => side.report(options));
  const { withheld } = reports[0];
  const paths = [...new Map(reports.flatMap(pathsIn).map((path) => [JSON.stringify(path), path])).values()];
  const isEnough = !withheld && count >= LEAST.events && groups.length >= Math.min(LEAST.groups, mostGroups);
  const leftOut = isEnough ? leftOutDifferences(state, paths, { ...options, confidence: undefined }) : undefined;
  const differenceOf = judge(state, confidence);
  const entries = paths.map((path, k) => {
    const figures = reports.map((report) => figureAt(report, path) as Figure);
    const isAccuracy = path.length === 1 && (path[0] === "accuracy" || path[0] === "subsetAccuracy");
    return [path, differenceOf(figures, leftOut ? jackknifeError(leftOut[k]) : NaN, isAccuracy)] as const;
  });
  const [baseline, candidate] = reports;
  const difference = {
    ...(baseline.kind !== "binary" && { perClass: {} }),
    ...nested(entries),
  } as PairedReport["difference"];
  return { kind: "paired", count, confidence, baseline, candidate, changed, difference, ...(withheld && { withheld }) };
}
