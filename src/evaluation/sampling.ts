// Rows of which only some have labels.

import type { Report } from "../accumulators/report.js";
import { overallOf } from "../accumulators/restore.js";
import type { Labelling } from "../accumulators/shared/labelling.js";
import type { Accumulator, ReportOptions, SnapshotHeader } from "../accumulators/shared/types.js";
import { type BuiltIn, defaultClasses, maker } from "../accumulators/tasks.js";
import type { FileEvent } from "../files/batches.js";
import type { Job } from "./job.js";

/** A file's traffic is for its shares, and for the scores near the threshold, unless it is a reference. */
const TRAFFIC_BINS = 256;

/** The `make` function of a job's traffic. */
export function trafficMaker({ recipe, withTraffic }: Job): () => BuiltIn {
  const options = withTraffic === "whole" ? recipe.options : { ...recipe.options, maxBins: TRAFFIC_BINS };
  return maker({ ...recipe, options, traffic: true });
}

/** The report options under which a job's labelled rows are a sample of some traffic. */
export function samplingOptions(job: Job, traffic: BuiltIn | undefined): ReportOptions {
  const { labelSampling, defaultLabel, recipe, classWeights } = job;
  const labelling: Labelling = {
    defaults: defaultClasses(defaultLabel, recipe),
    isWeighted: classWeights !== undefined,
  };
  return traffic ? { traffic, labelSampling, labelling } : {};
}

/** One step of a window: a row, which may have no label, and the traffic of any unlabelled rows before it. */
export interface WindowRow {
  row: FileEvent<unknown>;
  labelled: FileEvent<unknown> | undefined;
  earlier?: BuiltIn;
}

/** One window's labelled rows, with its traffic. */
export class WindowSample implements Accumulator<WindowRow, Report> {
  constructor(
    private readonly job: Job,
    readonly labelled = maker(job.recipe)(),
    private readonly traffic = trafficMaker(job)(),
  ) {}

  add({ row, labelled, earlier }: WindowRow): this {
    if (labelled) this.labelled.add(labelled);
    if (earlier) this.traffic.merge(earlier);
    this.traffic.add(row);
    return this;
  }

  merge(other: this): this {
    this.labelled.merge(other.labelled);
    this.traffic.merge(other.traffic);
    return this;
  }

  clone(): this {
    return new WindowSample(this.job, this.labelled.clone(), this.traffic.clone()) as this;
  }

  report(options?: ReportOptions): Report {
    return this.labelled.report({ ...options, ...samplingOptions(this.job, this.traffic) });
  }

  toJSON(): SnapshotHeader {
    return this.labelled.toJSON();
  }
}

/** What gives a labelled row the weight of its baseline's class, if the job has such weights. */
export function weigher({ classWeights, recipe }: Job): ((row: FileEvent<unknown>) => FileEvent<unknown>) | undefined {
  if (!classWeights) return undefined;
  const [weights, task] = [new Map(classWeights), overallOf(maker({ ...recipe, paired: undefined })())];
  return (row) => ({ ...row, weight: (row.weight ?? 1) * (weights.get(task.predict(row as never)[0]) ?? 1) });
}
