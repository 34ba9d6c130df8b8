import { sideOf } from "../accumulators/shared/binary-classes.js";
import { InvalidEventError, show } from "../base/errors.js";
import { recordOf } from "../base/record.js";
import { narrowCopiesBelow } from "../metrics/narrow-floats.js";
import type { ClassCells } from "./class-cells.js";
import { className } from "./classes.js";
import { namedScores } from "./named-scores.js";
import { structureIn } from "./nested.js";
import { numberReader } from "./numbers.js";
import type { ValueOptions } from "./options.js";

type ReadNumber = (cell: unknown) => number | undefined;

/** What differs from one source to another. */
export interface NumberDialect {
  decimal: "." | ",";
  /** Whether the user has named that mark. */
  isStated: boolean;
  /** Told of each event whose score is missing by one of the `missing` words. */
  onExcused?(): void;
}

/** 1 less a probability. That of a short decimal is short too, so 0.9 gives 0.1 and meets a threshold of 0.1. */
function complement(score: number): number {
  const digits = Math.round(score * 1e15);
  return digits / 1e15 === score ? (1e15 - digits) / 1e15 : 1 - score;
}

/** Scores by class, or undefined when every one is missing. */
export function present(scores: Record<string, unknown>): object | undefined {
  for (const name in scores) if (scores[name] !== undefined) return scores;
  return undefined;
}

/** Makes the readers of scores and weights. The `field` that each method takes is for its errors. */
export class ScoreCells {
  private readonly missingWords: ReadonlySet<string>;
  private readonly missingNumbers: ReadonlySet<number>;

  constructor(
    private readonly options: ValueOptions,
    private readonly dialect: NumberDialect,
  ) {
    const words = (options.missing ?? []).map((word) => className(String(word)).toLowerCase());
    this.missingWords = new Set(words);
    this.missingNumbers = new Set(words.filter((word) => word !== "").map(Number));
  }

  /** Whether a score that is a finite number is read as it is. */
  get keepsNumbers(): boolean {
    return this.missingWords.size === 0 && narrowCopiesBelow(this.options.threshold ?? 0).length === 0;
  }

  /** A number; undefined for an empty cell. */
  number(field: string, onExcused?: () => void): ReadNumber {
    const read = numberReader(field, this.dialect.decimal, this.dialect.isStated);
    if (this.missingWords.size === 0) return read;
    return (cell) => {
      const value = Number(cell);
      const isStated = value
        ? this.missingNumbers.has(value)
        : this.missingWords.has(className(String(cell ?? "")).toLowerCase());
      if (!isStated) return read(cell);
      onExcused?.();
      return undefined;
    };
  }

  /** A score. Of several that an event has, only one `isFirst`. */
  score(field: string, isFirst = true): ReadNumber {
    const read = this.number(field, isFirst ? this.dialect.onExcused : undefined);
    const { threshold = 0 } = this.options;
    const [first, second = first] = narrowCopiesBelow(threshold);
    if (first === undefined) return read;
    return (cell) => {
      const score = read(cell);
      return score === first || score === second ? threshold : score;
    };
  }

  /** The probability of the positive class, from that of the class which `scoreOf` names. */
  ofPositive(
    field: string,
    score: number | undefined,
    prediction: unknown,
    scoreOf = this.options.scoreOf,
  ): number | undefined {
    if (score === undefined || scoreOf === undefined || scoreOf === "positive") return score;
    if (score < 0 || score > 1)
      throw new InvalidEventError(field, score, `is not from 0 to 1, so it is no probability of the ${scoreOf} class.`);
    if (scoreOf === "negative") return complement(score);
    if (prediction === undefined)
      throw new InvalidEventError("prediction", undefined, "is missing, and the score is that of the predicted class.");
    const { positive } = this.options;
    const classes = { positive: positive === undefined ? undefined : String(positive), negative: undefined };
    return sideOf("prediction", prediction, classes) ? score : complement(score);
  }

  /** A score for each class, from an object or a list in the order of `classes`. A lone number is `onlyClass`'s. */
  scores(field: string, names: ClassCells, onlyClass?: string): (cell: unknown) => unknown {
    const [readLone, read] = [this.score(field), this.score(field, false)];
    const classes = this.options.classes?.map(String);
    const entriesOf = (scores: object): [string, unknown][] => {
      const list = scores as unknown[];
      const named = Array.isArray(scores) ? typeof list[0] === "object" && namedScores(list) : Object.entries(scores);
      if (named) return named.map(([name, value]) => [names.key(name), value]);
      if (classes?.length === list.length) return classes.map((name, k) => [name, list[k]]);
      const problem = classes
        ? `does not have one score for each of ${classes.length} classes.`
        : "is an array, which needs the classes option to give its order. That order must be the same in every row.";
      throw new InvalidEventError(field, scores, problem);
    };
    return (cell) => {
      const scores = structureIn(field, cell);
      if (typeof scores !== "object" || scores === null) {
        const lone = readLone(scores);
        if (lone === undefined || onlyClass !== undefined) return present({ [onlyClass ?? ""]: lone });
        throw new InvalidEventError(field, cell, "is not an object or an array.");
      }
      const entries = entriesOf(scores).map(([name, value]) => [name, read(value)] as const);
      const all = recordOf(entries);
      if (Object.keys(all).length < entries.length)
        throw new InvalidEventError(field, undefined, `names a class twice: ${show(entries.map(([name]) => name))}.`);
      return entries.length === 0 && this.options.sparseScores ? all : present(all);
    };
  }
}
