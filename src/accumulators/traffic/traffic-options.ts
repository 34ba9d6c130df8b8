// How a `TrafficAccumulator` reads an event: as the labelled accumulator of its task would.

import { checkNames } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";
import { BinaryAccumulator } from "../binary/binary.js";
import { type ClassOptions, type ClassSettings, classSettings } from "../classes/class-options.js";
import type { ClassScores } from "../classes/class-set.js";
import { MulticlassAccumulator } from "../classes/multiclass.js";
import { MultilabelAccumulator } from "../classes/multilabel.js";
import type { BinaryClasses } from "../shared/binary-classes.js";
import { type Label, TASKS, type Task } from "../shared/types.js";

/** One prediction, with no label. It needs a `prediction`, a `score` or `scores`. Other fields are ignored. */
export interface TrafficEvent {
  /** A list is for the multilabel task. */
  prediction?: Label | readonly Label[] | undefined;
  /** The positive class's score or, for many classes, the confidence in the prediction. */
  score?: number | undefined;
  scores?: ClassScores | undefined;
  weight?: number | undefined;
}

/** How a `TrafficAccumulator` reads its events. Give it what the model's labelled accumulator has. */
export interface TrafficOptions extends Pick<ClassOptions, "other" | "sparseScores"> {
  /** Without it or `positive`, a model is binary as long as it predicts only 1, true, 0, -1 or false. */
  task?: Task;
  positive?: Label;
  negative?: Label;
  /** Without a prediction, a score from here up is positive. Default 0.5. */
  threshold?: number;
  /** For many classes: any other is refused, and `scores` may be an array in this order. */
  classes?: readonly Label[];
  /** The size of the score histogram. Default 4096; Infinity is exact and unbounded. */
  maxBins?: number;
}

/** Checked options, with classes as text. */
export interface TrafficSettings extends BinaryClasses, Pick<ClassSettings, "other" | "sparseScores"> {
  readonly task: Task | undefined;
  readonly threshold: number;
  readonly classes: readonly string[] | undefined;
  readonly maxBins: number;
}

/** Checks the options and fills in the defaults. */
export function trafficSettings(options: TrafficOptions): TrafficSettings {
  checkNames(options, ["task", "positive", "negative", "threshold", "classes", "other", "sparseScores", "maxBins"]);
  const { task: given, classes, other, sparseScores, ...rest } = options;
  const { positive, negative, threshold, maxBins } = new BinaryAccumulator(rest).options;
  const task = given ?? (positive !== undefined ? "binary" : classes && "multiclass");
  if (task !== undefined && !TASKS.includes(task))
    throw new InvalidOptionError("task", task, `must be one of ${TASKS.join(", ")}.`);
  if ((task === "binary" ? classes : positive) !== undefined)
    throw new InvalidOptionError(task === "binary" ? "classes" : "positive", undefined, `is not for the ${task} task.`);
  const { maxClasses: _, zeroDivision: __, ...many } = classSettings({ classes, other, sparseScores });
  return Object.freeze({ task, positive, negative, threshold, ...many, maxBins });
}

/** What checks an event and names the classes that it predicts. */
export function classReader(settings: TrafficSettings): (event: TrafficEvent) => string[] {
  const { task, positive, negative, threshold, classes, other, sparseScores } = settings;
  const options = { classes, other, sparseScores };
  const many =
    task === "multilabel" ? new MultilabelAccumulator({ ...options, threshold }) : new MulticlassAccumulator(options);
  const binary = new BinaryAccumulator({ positive, negative, threshold });
  return (event) => {
    const isBinary = task ? task === "binary" : (event.prediction ?? event.scores ?? null) === null;
    return (isBinary ? binary : many).predict(event as never);
  };
}

/** The score of an event that has been checked. For many classes it may be the predicted one's entry in `scores`. */
export function scoreOfEvent(
  { score, scores }: TrafficEvent,
  predicted: readonly string[],
  { task, classes }: Pick<TrafficSettings, "task" | "classes">,
): number | undefined {
  if (task === "multilabel") return undefined;
  if (score !== undefined || scores === undefined || task === "binary") return score;
  const isList = Array.isArray(scores) || ArrayBuffer.isView(scores);
  const own: unknown = Reflect.get(scores, isList ? (classes?.indexOf(predicted[0]) ?? 0) : predicted[0]);
  return typeof own === "number" ? own : 0;
}
