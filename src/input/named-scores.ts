// Scores that carry the names of their classes, so that their order may differ from row to row.

import { InvalidEventError } from "../base/errors.js";
import { structureIn } from "./nested.js";

const NAME_KEY = /label|class|name|category|tag/i;
const SCORE_KEY = /score|prob|conf/i;

const isNamed = (name: unknown): boolean => ["string", "number", "bigint", "boolean"].includes(typeof name);

/** The class and score of `{ label, score }` under any usual names, or of `[label, score]`. */
function pairIn(item: unknown): [string, unknown] | undefined {
  if (typeof item !== "object" || item === null) return undefined;
  if (Array.isArray(item)) return item.length === 2 && typeof item[0] === "string" ? [item[0], item[1]] : undefined;
  const entries = Object.entries(item);
  const scores = entries.filter(([key]) => SCORE_KEY.test(key));
  const names = entries.filter(([key, value]) => NAME_KEY.test(key) && !SCORE_KEY.test(key) && isNamed(value));
  return scores.length === 1 && names.length === 1 ? [String(names[0][1]), scores[0][1]] : undefined;
}

/** Each class with its score, if every item of a list names its own. A batch of one such list is that list. */
export function namedScores(list: readonly unknown[]): [string, unknown][] | undefined {
  const pairs = list.map(pairIn).filter((pair) => pair !== undefined);
  if (pairs.length === list.length) return pairs.length > 0 ? pairs : undefined;
  return list.length === 1 && Array.isArray(list[0]) ? namedScores(list[0]) : undefined;
}

/** A list of scores and a list of their classes as one list of pairs. A cell that holds no list is as it was. */
export function withClasses(field: string, scoresCell: unknown, namesCell: unknown): unknown {
  const [scores, names] = [structureIn(field, scoresCell), structureIn(field, namesCell)];
  if (!Array.isArray(scores)) return scoresCell;
  if (!Array.isArray(names) || names.length !== scores.length || !names.every(isNamed))
    throw new InvalidEventError(field, scores, "does not have a list of as many classes beside it.");
  return scores.length === 0 ? {} : scores.map((score, k) => [String(names[k]), score]);
}
