// Labelled events as their labels support them: weighted, or with some figures withheld.

import { InvalidOptionError, show } from "../../base/errors.js";
import { samplingIntervals } from "../../metrics/intervals.js";
import { figuresIn, nodesIn } from "../figure-paths.js";
import type { Labelling, Predictions, Support } from "../shared/labelling.js";
import { checkReportOptions } from "../shared/options.js";
import { pickFigures } from "../shared/pick-figures.js";
import type { ReportOptions } from "../shared/types.js";
import type { TaskReport } from "../task-report.js";
import type { Labelled, Traffic } from "./labelled-events.js";
import { hasSamplingWeights, limitSizes } from "./sampled-sizes.js";
import { supportOf } from "./support.js";

/** Makes a report's figures undefined, but for those that are `kept`. Its counts stay. */
export function withhold(report: TaskReport, { withheld, kept }: Support): TaskReport {
  for (const [path, node] of nodesIn(report)) {
    for (const name of figuresIn(node).filter((each) => !kept?.([...path, each]))) {
      const fields = Object.keys(Object(node[name]));
      node[name] = fields.length > 0 ? Object.fromEntries(fields.map((field) => [field, NaN])) : NaN;
      if (Object.hasOwn(node.effectiveSampleSize, name)) node.effectiveSampleSize[name] = 0;
    }
  }
  return Object.assign(report, "baselineAccuracy" in report && { baselineAccuracy: NaN }, { withheld });
}

/** One model's labelled events, with what their labels support. */
export class Supported<A extends Labelled = Labelled> {
  /** The events with their weights. Read no figure from it while `withheld` is set. */
  readonly events: A;

  constructor(
    readonly counted: A,
    readonly support: Support,
    private readonly labelling: Labelling = {},
  ) {
    const { weights } = support;
    this.events = weights && counted.kind !== "multilabel" ? (counted.reweighted(weights) as A) : counted;
  }

  static of<A extends Labelled>(counted: A, predictions: Predictions | undefined, labelling: Labelling): Supported<A> {
    return new Supported(counted, supportOf(counted, predictions, labelling), labelling);
  }

  /** What curves are drawn from, and thresholds chosen from. It has no weight while figures are withheld. */
  get accumulator(): A {
    return this.support.withheld ? (this.counted.clone().scale(0) as A) : this.events;
  }

  /** Whether some events stand for many more than others do, so that the usual intervals would not hold. */
  get isSampled(): boolean {
    const { events, support, labelling } = this;
    if (events.kind === "multilabel" || labelling.sampling === "ignore") return false;
    if ((support.weights ?? labelling.precedent?.hitUnit) !== undefined) return true;
    return events.count < (support.predictions?.count ?? 0) && hasSamplingWeights(events.matrix());
  }

  report(given: ReportOptions = {}): TaskReport {
    const { confidence, figures: _, ...options } = given;
    const { events, support, labelling, isSampled } = this;
    const report = events.report({ ...options, traffic: undefined, labelSampling: undefined });
    if (isSampled && events.kind !== "multilabel" && report.kind !== "multilabel")
      limitSizes(report, events.matrix(), support, labelling);
    if (support.weights) report.classWeights = Object.fromEntries(support.weights);
    if (support.withheld) withhold(report, support);
    if (confidence !== undefined) report.intervals = samplingIntervals(report, confidence, isSampled);
    return report;
  }
}

/** Whether some options ask for what the labels support. */
export const asksForSupport = ({ traffic, labelSampling }: ReportOptions): boolean =>
  (traffic ?? labelSampling) !== undefined;

/** Some labelled events, under the `traffic` and `labelSampling` that a user has given. */
export function givenSupport<A extends Labelled>(labelled: A, options: ReportOptions): Supported<A> {
  checkReportOptions(options);
  const { traffic, labelSampling: sampling, inherited } = options;
  const labelling = { ...options.labelling, sampling };
  if (sampling === "by-prediction" && labelled.kind === "multilabel")
    throw new InvalidOptionError("labelSampling", sampling, "is for the binary and multiclass tasks.");
  if (inherited) return new Supported(labelled, labelled.count > 0 ? inherited : {}, labelling);
  if (traffic === undefined && sampling === "ignore") return new Supported(labelled, {}, labelling);
  const whole = (Object(traffic).overall ?? traffic) as Traffic | undefined;
  if (whole?.kind !== "traffic")
    throw new InvalidOptionError(
      "traffic",
      undefined,
      "must be a TrafficAccumulator of all predictions, labelled or not.",
    );
  const names = labelled.kind === "binary" ? ["positive", "threshold"] : [];
  const [ours, theirs]: Record<string, unknown>[] = [{ ...labelled.options }, { ...whole.options }];
  const other = names.find((name) => ours[name] !== theirs[name]);
  if (other !== undefined)
    throw new InvalidOptionError(
      "traffic",
      undefined,
      `has other options: ${other} is ${show(theirs[other])} in it, and ${show(ours[other])} here.`,
    );
  if (whole.count < labelled.count)
    throw new InvalidOptionError(
      "traffic",
      undefined,
      `has ${whole.count} predictions, which is fewer than the ${labelled.count} that have a label.`,
    );
  return Supported.of(labelled, whole.predictions(labelled.kind), labelling);
}

/** Their report. */
export const supportedReport = (labelled: Labelled, options: ReportOptions): object =>
  pickFigures(givenSupport(labelled, options).report(options), options);
