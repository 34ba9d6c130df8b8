// The pieces that a config's schemas share.

import * as v from "valibot";
import { parseDuration } from "../../base/duration.js";
import { formatPath } from "../../base/path.js";
import { instantOf } from "../../input/times.js";

/** The longest name of a model, shard, class or slice, and the longest id or idempotency key. */
export const MAX_NAME = 256;
/** The most windows that a model lists. */
export const MAX_WINDOWS = 10_000;

export const whole = (least: number, most: number) =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
export const time = (least: number) =>
  v.pipe(
    v.union([v.number(), v.string()]),
    v.transform((value) => (typeof value === "number" ? value : (parseDuration(value) ?? value))),
    v.number('expected milliseconds, or a time such as "30s", "5m" or "2h"'),
    v.integer(),
    v.minValue(least),
  );
/** The length of a window, as it was written: weeks and months have their own starts. */
export const Length = v.pipe(
  v.union([v.number(), v.string()]),
  v.check(
    (value) => /^[1-9]\d* ?mo$/.test(String(value)) || v.is(time(1), value),
    'expected milliseconds, or a time such as "5m", "1h", "1d", "1w" or "1mo"',
  ),
);
/** How long something is kept. A small bare number is surely days or hours, and as milliseconds would keep nothing. */
export const Retention = v.pipe(
  v.union([v.number(), v.string()]),
  v.check(
    (value) => typeof value === "string" || value <= 0 || value >= 1000,
    ({ input }) =>
      `${input} lacks its unit, and as milliseconds would drop all that is older. Write "${input}d" for days, or "${input}h" for hours`,
  ),
  time(1),
);
export const Instant = v.pipe(
  v.union([v.number(), v.string()]),
  v.rawTransform(({ dataset, addIssue, NEVER }) => {
    try {
      return Math.round(instantOf(dataset.value));
    } catch {
      addIssue({ message: 'expected epoch milliseconds, or a date such as "2024-01-01T00:00-03:00"' });
      return NEVER;
    }
  }),
);
export const Class = v.union([v.string(), v.number(), v.boolean()]);
export const Name = v.pipe(v.string(), v.minLength(1), v.maxLength(MAX_NAME));

/** Part of a config, checked. An error names the field, which lies under `path`. */
export function parse<Schema extends v.GenericSchema>(
  schema: Schema,
  data: unknown,
  ...path: string[]
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, data, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = formatPath([...path, ...(issue.path ?? []).map((step) => String(step.key))]);
  throw new RangeError(
    `${field || "The config"}: ${issue.expected === "never" ? "there is no such setting" : issue.message}.`,
  );
}
