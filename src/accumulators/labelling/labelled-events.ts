// What this folder needs of the accumulators, which themselves report through it.

import type { ByClass, Matrix, Predictions } from "../shared/labelling.js";
import type { Outcomes } from "../shared/outcomes.js";
import type { ReportOptions, Task } from "../shared/types.js";
import type { TaskReport } from "../task-report.js";

interface Events {
  count: number;
  options: object;
}

interface OfAnyTask extends Events {
  clone(): this;
  scale(factor: number): this;
  report(options?: ReportOptions): TaskReport;
}

/** Labelled events that were each predicted to be of one class. */
export interface OfOneClass extends OfAnyTask {
  kind: "binary" | "multiclass";
  matrix(): Matrix;
  outcomes(): Outcomes;
  reweighted(weights: ByClass): OfOneClass;
}

export type Labelled = OfOneClass | (OfAnyTask & { kind: "multilabel" });

export interface Traffic extends Events {
  kind: "traffic";
  predictions(task: Task): Predictions;
}
