// The Redis streams that a monitor reads. A URL may hold a password, so no message here shows one.

import * as v from "valibot";
import { show } from "../../base/errors.js";
import { isRedisUrl, REDIS_URL } from "../../redis/address.js";
import { Name } from "./schema.js";

/** Each has a connection of its own. */
const MAX_SOURCES = 1000;
const NOT_A_URL = `expected ${REDIS_URL}`;

const SourceConfig = v.strictObject(
  {
    redis: v.pipe(v.string(NOT_A_URL), v.check(isRedisUrl, NOT_A_URL)),
    stream: Name,
    model: Name,
    kind: v.picklist(["events", "labels"], 'expected "events" or "labels"'),
    name: v.optional(Name),
  },
  'expected an object with "redis", "stream", "model" and "kind"',
);

export const SourcesConfig = v.pipe(v.array(SourceConfig, "expected a list"), v.maxLength(MAX_SOURCES));

/** One stream, read into one model. The state knows it by its `name` alone, so that Redis may move. */
export type SourceSettings = Required<v.InferOutput<typeof SourceConfig>>;

/** The sources of a config, each with a name. */
export function sourcesOf(configs: v.InferOutput<typeof SourcesConfig>): SourceSettings[] {
  const sources = configs.map((config) => ({ ...config, name: config.name ?? config.stream }));
  for (const [at, { name, model }] of sources.entries())
    if (sources.findIndex((other) => other.name === name && other.model === model) < at)
      throw new RangeError(
        `sources.${at}: the model ${show(model)} already has a source called ${show(name)}. Give one a name.`,
      );
  return sources;
}
