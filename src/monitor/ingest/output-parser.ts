import { DECISIONS } from "../../accumulators/shared/binary-classes.js";
import { scoreOf as finiteScore } from "../../accumulators/shared/fields.js";
import type { Recipe } from "../../accumulators/tasks.js";
import { InvalidEventError } from "../../base/errors.js";
import { recordOf } from "../../base/record.js";
import type { ClassCells } from "../../input/class-cells.js";
import type { ScoreCells } from "../../input/score-cells.js";
import type { Output } from "../storage/events/records.js";
import type { Post } from "./commands.js";
import { type Fields, keepable } from "./records.js";

/** The request's options that affect parsing. */
export interface ParseOptions extends Pick<Post, "type" | "isStandard" | "scoreOf" | "replace" | "page"> {
  /** For records that have been acknowledged already: they pass the checks that only guess at a mistake. */
  isLenient?: boolean;
}

/** Checks what a model or a challenger said, and names the classes that it predicts. */
export type Predict = (said: Fields, challenger?: string) => string[];

/** Throws for a score that the default threshold, which is for probabilities, is not meant for. */
function checkProbabilities({ score, scores }: Fields): void {
  const isOutside = (value: unknown): boolean => typeof value === "number" && (value < 0 || value > 1);
  const outside = isOutside(score) ? score : scores && Object.values(scores).find(isOutside);
  if (outside === undefined) return;
  const problem =
    "is not from 0 to 1, so it cannot be cut at the default of 0.5. Set the model's threshold in the config: to 0 for logits. Or send a prediction too.";
  throw new InvalidEventError("score", outside, problem);
}

/** Checked scores under their classes' names, so that they keep their meaning when the model gets more classes. */
function byName(scores: unknown, classes: Recipe["options"]["classes"] = []): Output["scores"] {
  if (scores === undefined) return undefined;
  if (Array.isArray(scores)) return recordOf(classes.map((name, k) => [String(name), scores[k] ?? 0]));
  const given = scores as Record<string, number>;
  const names = Object.keys(given);
  return names.every((name) => typeof given[name] === "number")
    ? given
    : recordOf(names.map((name) => [name, given[name] ?? 0]));
}

/** A model's output, from some fields that have been read. `own` is the threshold that came with them. */
export function outputOf({ task, options }: Recipe, said: Fields, predicted: string[], own?: number): Output {
  const [score, scores] = [
    said.score as number | undefined,
    task === "binary" ? undefined : byName(said.scores, options.classes),
  ];
  let decision = task === "multilabel" ? predicted : predicted[0];
  if (own !== undefined)
    decision = scores ? Object.keys(scores).filter((name) => scores[name] >= own) : DECISIONS[+(Number(score) >= own)];
  return { decision, score, scores };
}

/** Reads what a model, or a challenger, said. A field that is not for its task is not read. */
export class OutputParser {
  private readonly read: Record<"score" | "scores" | "threshold", (cell: unknown) => unknown>;

  constructor(
    private readonly recipe: Recipe,
    private readonly classes: ClassCells,
    private readonly numbers: ScoreCells,
    private readonly predict: Predict,
  ) {
    const [score, scores] = [numbers.score("score"), numbers.scores("scores", classes)];
    this.read = { score, scores, threshold: numbers.number("threshold") };
  }

  /** With the `prediction` or the `threshold` that the sender gave, if the model's own threshold did not decide. */
  parse(
    fields: Fields,
    { scoreOf, isLenient }: ParseOptions,
    challenger?: string,
  ): Output & { prediction: unknown; threshold?: number } {
    const { task, options } = this.recipe;
    const { prediction: given } = fields;
    const name = this.classes.prediction("prediction", given);
    // An accumulator tells the number 1 from the text "1" when the positive class is a word.
    const prediction = keepable("prediction", typeof given !== "object" && name === String(given) ? given : name);
    const own = task === "multilabel" ? undefined : (this.read.score(fields.score) as number | undefined);
    const said = {
      prediction,
      score: task === "binary" ? this.numbers.ofPositive("score", own, prediction, scoreOf) : own,
      scores: task === "binary" ? undefined : keepable("scores", this.read.scores(fields.scores)),
    };
    const isCut = prediction === undefined && task !== "multiclass";
    const threshold = isCut ? this.thresholdIn(fields.threshold) : undefined;
    if (isCut && !isLenient && (threshold ?? options.threshold) === undefined) checkProbabilities(said);
    const { decision, score, scores } = outputOf(this.recipe, said, this.predict(said, challenger), threshold);
    return { decision, score, scores, prediction, threshold };
  }

  private thresholdIn(cell: unknown): number | undefined {
    const threshold = cell === undefined || cell === null ? undefined : this.read.threshold(cell);
    return threshold === undefined ? undefined : finiteScore("threshold", threshold);
  }
}
