// Two accumulators of one task: the baseline's, and the candidate's.

import { InvalidEventError } from "../../base/errors.js";
import type { BinaryAccumulator } from "../binary/binary.js";
import type { MulticlassAccumulator, MulticlassEvent } from "../classes/multiclass.js";
import type { TaskAccumulator } from "../labelled.js";
import { sideOf } from "../shared/binary-classes.js";
import type { ClassSchema } from "../shared/class-schema.js";
import type { AnyAccumulator } from "../shared/types.js";

export const SIDES = ["baseline", "candidate"] as const;

export type Pair = [baseline: TaskAccumulator, candidate: TaskAccumulator];

/** The classes of each of the two models. */
export type Schemas = ClassSchema<TaskAccumulator>[];

/** What one model said of an event. */
export interface Output {
  prediction?: unknown;
  score?: unknown;
  scores?: unknown;
}

/** A paired event that has yet to be checked. */
export interface AnyEvent {
  label: unknown;
  baseline: unknown;
  candidate: unknown;
  weight?: unknown;
  id?: unknown;
}

export const clonedPair = ([baseline, candidate]: Pair): Pair => [baseline.clone(), candidate.clone()];

/** Adds a pair to another, or to none. */
export function mergedPair(own: Pair | undefined, other: Pair): Pair {
  if (!own) return clonedPair(other);
  for (const side of [0, 1]) (own[side] as AnyAccumulator).merge(other[side]);
  return own;
}

function outputOf(event: AnyEvent, side: number): Output {
  const output = side === 0 ? event.baseline : event.candidate;
  if (typeof output === "object" && output !== null) return output;
  const problem = output === undefined ? "is missing." : "is not an object with a score or a prediction.";
  throw new InvalidEventError(SIDES[side], output, problem);
}

/** A refusal of what one model said, with that model named. Any other error as it is. */
function onSide(side: number, error: unknown): unknown {
  if (!(error instanceof InvalidEventError) || !/^(prediction|score)/.test(error.field)) return error;
  return new InvalidEventError(`${SIDES[side]}.${error.field}`, error.value, error.problem, undefined, error.code);
}

/** An event as one model's accumulator takes it. */
export function ownEvent(event: AnyEvent, side: number, weight: number): MulticlassEvent {
  const { prediction, score, scores } = outputOf(event, side);
  return { label: event.label, prediction, score, scores, weight } as MulticlassEvent;
}

/** Checks an event of two classes. Returns four times the baseline's cell of the confusion matrix, plus the candidate's. */
export function cellsOf(empty: BinaryAccumulator, event: AnyEvent): number {
  const actual = sideOf("label", event.label, empty.options) << 1;
  let cells = 0;
  for (let side = 0; side < 2; side++) {
    const { prediction, score } = outputOf(event, side);
    try {
      cells = (cells << 2) | actual | empty.predictedSide(prediction, score);
    } catch (error) {
      throw onSide(side, error);
    }
  }
  return cells;
}

/**
 * Checks an event of many classes, and only then lets each model's schema take in its classes. Returns twice whether the
 * baseline is right, plus whether the candidate is.
 */
export function admit(schemas: Schemas, event: AnyEvent): number {
  const inspections = schemas.map(({ accumulator }, side) => {
    try {
      return (accumulator as MulticlassAccumulator).inspect(ownEvent(event, side, 0));
    } catch (error) {
      throw onSide(side, error);
    }
  });
  for (const [side, { isNovel }] of inspections.entries()) if (isNovel) schemas[side].admit(ownEvent(event, side, 0));
  return 2 * +inspections[0].isRight + +inspections[1].isRight;
}

/** Whether two models gave the same scores, be they by name or in order. */
export function haveSameScores(a: Output, b: Output): boolean {
  if (a.score !== b.score) return false;
  if (a.scores === b.scores) return true;
  if (!a.scores || !b.scores) return false;
  const entries = Object.entries(a.scores);
  const isInOther = ([name, score]: [string, unknown]): boolean => Reflect.get(b.scores as object, name) === score;
  return entries.length === Object.keys(b.scores).length && entries.every(isInOther);
}

/** Whether two models were given the same predictions. */
export function haveSamePredictions({ prediction: a }: Output, { prediction: b }: Output): boolean {
  const text = (prediction: unknown): string => JSON.stringify([prediction ?? []].flat().map(String).sort());
  return a === b || text(a) === text(b);
}
