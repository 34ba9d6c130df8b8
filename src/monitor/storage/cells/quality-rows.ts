// A labelled event as numbers. A row holds the decision that was made, so a later threshold does not change it.

import type { BinaryAccumulator } from "../../../accumulators/binary/binary.js";
import type { ClassSettings } from "../../../accumulators/classes/class-options.js";
import type { TaskAccumulator } from "../../../accumulators/labelled.js";
import { type BinaryClasses, sideOf } from "../../../accumulators/shared/binary-classes.js";
import type { BuiltIn } from "../../../accumulators/tasks.js";
import { recordOf } from "../../../base/record.js";
import { unlessNaN } from "../../../metrics/arithmetic.js";
import { ClassNames } from "./class-names.js";
import { numberOrNaN } from "./tally.js";

/** The fields of an event that has been checked. */
export interface Labelled {
  label?: unknown;
  score?: unknown;
  scores?: unknown;
  weight?: unknown;
}

/** What a model's rows need in order to be read. Binary ones need nothing. */
export interface RowNames {
  classes: string[];
  /** The classes that a row's scores are for, in order. They are the declared ones, or those of the first event that has any. */
  scored: string[];
}

/** How one task's events are written as rows, and read back. */
export interface RowFormat {
  /** `predicted` is what the accumulator's `predict` gave. */
  push(rows: number[], event: Labelled, predicted: readonly string[]): void;
  /** Adds the rows from `from` on, until about `STRETCH` numbers are in. Returns where it stopped. */
  addTo(accumulator: TaskAccumulator, rows: ArrayLike<number>, from: number): number;
  /** The event of the row at a cursor, which moves past it. A binary one's label and prediction are 0 or 1. */
  next(rows: ArrayLike<number>, cursor: { at: number }): Labelled & { prediction: unknown };
}

const WEIGHTED = 4;
/** So many numbers take a few milliseconds to add. */
const STRETCH = 2 ** 16;

/** The cell of the confusion matrix, the score or NaN, and then the weight if there is one. */
export function binaryRows(classes: BinaryClasses, readsScores = true): RowFormat {
  return {
    push(rows, { label, score, weight }, predicted) {
      const cell = (sideOf("label", label, classes) << 1) | +(predicted[0] === "positive");
      if (weight === undefined) rows.push(cell, numberOrNaN(score));
      else rows.push(cell | WEIGHTED, numberOrNaN(score), weight as number);
    },
    addTo(accumulator, rows, from) {
      let at = from;
      for (const end = Math.min(rows.length, from + STRETCH); at < end; ) {
        const code = rows[at++] | 0;
        const score = rows[at++];
        const weight = code & WEIGHTED ? rows[at++] : 1;
        (accumulator as BinaryAccumulator).fold(
          code & 3,
          readsScores && !Number.isNaN(score) ? score : undefined,
          weight,
        );
      }
      return at;
    },
    next(rows, cursor) {
      const [code, score] = [rows[cursor.at++] | 0, rows[cursor.at++]];
      const weight = code & WEIGHTED ? rows[cursor.at++] : 1;
      return { label: (code >> 1) & 1, prediction: code & 1, score: unlessNaN(score), weight };
    },
  };
}

/** How an event's `scores` are written as a list of numbers. An event that has some never gives an empty list. */
interface ScoreFormat {
  write(scores: object): number[];
  read(values: number[]): object;
}

/** The score of a class that came after the event did is 0. */
export const scoreIn = (scores: object, name: string): number =>
  Object.hasOwn(scores, name) ? Reflect.get(scores, name) : 0;

/** A score for each of `names.scored`. */
function denseScores(names: RowNames, declared: readonly string[] | undefined): ScoreFormat {
  names.scored = [...new Set([...names.scored, ...(declared ?? [])])];
  const placeOf = new Map(names.scored.map((name, k) => [name, k]));
  const places = declared?.map((name) => placeOf.get(name) as number);
  return {
    write(scores) {
      if (names.scored.length === 0) names.scored = Object.keys(scores);
      return names.scored.map((name) => scoreIn(scores, name));
    },
    read: (values) =>
      places?.map((k) => values[k] ?? 0) ?? recordOf(values.map((value, k) => [names.scored[k], value])),
  };
}

/** How many classes have a score, and then each one's number and score. */
function sparseScores(classes: ClassNames): ScoreFormat {
  return {
    write(scores) {
      const entries = Object.entries(scores);
      return [entries.length, ...entries.flatMap(([name, score]) => [classes.numberOf(name), score ?? 0])];
    },
    read: (values) =>
      Object.fromEntries(
        Array.from({ length: values[0] }, (_, k) => [classes.names[values[2 * k + 1]], values[2 * k + 2]]),
      ),
  };
}

/** The weight, the score or NaN, and three lists, each after its length: the labels, the predictions and the scores. */
export function classRows(names: RowNames, options: ClassSettings, hasLists: boolean, readsScores = true): RowFormat {
  const classes = new ClassNames(names.classes);
  const format = options.sparseScores ? sparseScores(classes) : denseScores(names, options.classes);
  const numbersOf = (list: readonly unknown[]): number[] => [
    ...new Set(list.map((name) => classes.numberOf(String(name)))),
  ];
  const next: RowFormat["next"] = (rows, cursor) => {
    const nextList = (): number[] => {
      const list: number[] = [];
      for (let left = rows[cursor.at++]; left > 0; left--) list.push(rows[cursor.at++]);
      return list;
    };
    const nextClasses = (): string | string[] => {
      const list = nextList().map((number) => classes.names[number]);
      return hasLists ? list : list[0];
    };
    const [weight, score] = [rows[cursor.at++], rows[cursor.at++]];
    const [label, prediction] = [nextClasses(), nextClasses()];
    const values = readsScores ? nextList() : [];
    if (!readsScores) cursor.at += 1 + rows[cursor.at];
    return {
      label,
      prediction,
      weight,
      score: unlessNaN(score),
      scores: values.length > 0 ? format.read(values) : undefined,
    };
  };
  return {
    next,
    push(rows, { label, score, scores, weight = 1 }, predicted) {
      rows.push(weight as number, numberOrNaN(score));
      for (const list of [numbersOf([label].flat()), numbersOf(predicted), scores ? format.write(scores) : []]) {
        rows.push(list.length);
        for (const number of list) rows.push(number);
      }
    },
    addTo(accumulator, rows, from) {
      const cursor = { at: from };
      while (cursor.at < Math.min(rows.length, from + STRETCH)) (accumulator as BuiltIn).add(next(rows, cursor));
      return cursor.at;
    },
  };
}
