import { groupOf } from "../../accumulators/paired/grouping.js";
import { DEFAULT_GROUPS } from "../../accumulators/paired/paired.js";
import { InvalidEventError, show, showList } from "../../base/errors.js";
import type { Challenges, Output } from "../storage/events/records.js";
import type { ParseOptions } from "./output-parser.js";
import { type Fields, fieldsOf, keepable } from "./records.js";

const KEYS = ["prediction", "score", "scores", "threshold"];

/** The result of some work as a list of one, or none and a warning. */
function guarded<T>(whose: string, warnings: string[], work: () => T): T[] {
  try {
    return [work()];
  } catch (error) {
    if (!(error instanceof InvalidEventError)) throw error;
    warnings.push(`${whose}: ${error.message}`);
    return [];
  }
}

/** The good ones of an event's challengers. A fault in one is a warning, and never costs the model its own event. */
export function challengesOf(
  challengers: unknown,
  event: { id: unknown; cluster: unknown },
  parse: (fields: Fields, name: string) => Output,
  { isLenient }: ParseOptions,
  warnings: string[],
): Challenges | undefined {
  const outputOf = (name: string, fields: Fields): Challenges["outputs"][number] => {
    const unknown = isLenient ? undefined : Object.keys(fields).find((key) => !KEYS.includes(key));
    if (unknown !== undefined) throw new InvalidEventError("the key", unknown, `is not one of ${showList(KEYS)}.`);
    const { decision, score, scores } = parse(fields, name);
    return [name, { decision, score, scores }];
  };
  return guarded("challengers", warnings, (): Challenges => {
    if (typeof challengers !== "object" || Array.isArray(challengers))
      throw new InvalidEventError("value", challengers, "is not an object with a prediction for each name.");
    const outputs = Object.entries(keepable("challengers", challengers as object)).flatMap(([name, given]) =>
      guarded(`challenger ${show(name)}`, warnings, () => outputOf(name, fieldsOf(given))),
    );
    return { group: groupOf(event, "cluster", DEFAULT_GROUPS), outputs };
  })[0];
}
