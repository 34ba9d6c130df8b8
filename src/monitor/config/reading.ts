// How a model's records are written.

import * as v from "valibot";
import type { Task } from "../../accumulators/shared/types.js";
import { show, showList } from "../../base/errors.js";
import { SCORE_MEANINGS } from "../../input/options.js";
import { Class, Name } from "./schema.js";

/** The usual names of an event's fields. */
export const EVENT_FIELDS = [
  "label",
  "prediction",
  "score",
  "scores",
  "weight",
  "time",
  "id",
  "threshold",
  "challengers",
  "unobserved",
];

export const ReadingConfig = v.object({
  fields: v.optional(v.record(v.string(), v.union([Name, v.pipe(v.array(Name), v.minLength(1))]))),
  scoreOf: v.optional(v.picklist(SCORE_MEANINGS)),
  ignore: v.optional(v.array(Class)),
  missing: v.optional(v.array(Class)),
  listSeparator: v.optional(Name),
});

/** `fields` has the place of an event's field in a record, or several to try in turn. */
export type ReadingSettings = v.InferOutput<typeof ReadingConfig>;

/** Throws unless the settings suit a model of some task, with some `kept` fields. */
export function checkReading(
  { fields = {}, scoreOf, listSeparator }: ReadingSettings,
  task: Task,
  kept: readonly string[],
): void {
  const known = [...EVENT_FIELDS, ...kept];
  const unknown = Object.keys(fields).find((field) => !known.includes(field));
  if (unknown !== undefined)
    throw new Error(`fields names ${show(unknown)}, which is not one of ${showList(known, 20)}.`);
  if (scoreOf !== undefined && task !== "binary") throw new Error("scoreOf is for the binary task.");
  if (listSeparator !== undefined && task !== "multilabel")
    throw new Error("listSeparator is for the multilabel task.");
}
