// The streams that a monitor reads. Their settings may hold passwords, so no message here shows a value.

import * as v from "valibot";
import { show } from "../../base/errors.js";
import { addressOf, isRedisUrl, REDIS_URL } from "../../redis/address.js";
import { Name } from "./schema.js";

/** Each has a connection of its own. */
const MAX_SOURCES = 1000;
const NOT_A_URL = `expected ${REDIS_URL}`;
const NOT_BROKERS = 'expected a list such as ["kafka-1:9092", "kafka-2:9092"]';
const MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] as const;

const Text = v.string("expected text");
const Common = {
  model: Name,
  kind: v.picklist(["events", "labels"], 'expected "events" or "labels"'),
  name: v.optional(Name),
  replace: v.optional(v.boolean()),
};

const RedisConfig = v.strictObject(
  { redis: v.pipe(v.string(NOT_A_URL), v.check(isRedisUrl, NOT_A_URL)), stream: Name, ...Common },
  'expected an object with "redis" and "stream", or "kafka" and "topic", and with "model" and "kind"',
);

const Sasl = v.strictObject(
  {
    mechanism: v.pipe(Text, v.toUpperCase(), v.picklist(MECHANISMS, `expected one of ${MECHANISMS.join(", ")}`)),
    username: Text,
    password: v.optional(Text),
    passwordEnv: v.optional(v.pipe(Text, v.regex(/^\w+$/, "expected the name of an environment variable"))),
  },
  'expected an object with "mechanism", "username", and "password" or "passwordEnv"',
);

const Kafka = v.strictObject(
  {
    brokers: v.pipe(
      v.array(v.pipe(v.string(NOT_BROKERS), v.regex(/^(\[[\da-f:]+\]|[\w.-]+):\d{1,5}$/i, NOT_BROKERS)), NOT_BROKERS),
      v.minLength(1, NOT_BROKERS),
    ),
    ssl: v.optional(
      v.union(
        [v.boolean(), v.strictObject({ ca: v.optional(Text), cert: v.optional(Text), key: v.optional(Text) })],
        'expected true, or an object with the files "ca", "cert" and "key"',
      ),
    ),
    sasl: v.optional(Sasl),
  },
  'expected an object with "brokers"',
);

const KafkaConfig = v.strictObject(
  { kafka: Kafka, topic: Name, ...Common },
  'expected "kafka", "topic", "model" and "kind"',
);

export const SourcesConfig = v.pipe(
  v.array(
    v.lazy((source) => ("kafka" in Object(source) ? KafkaConfig : RedisConfig)),
    "expected a list",
  ),
  v.maxLength(MAX_SOURCES),
);

/** How to reach a Kafka cluster. */
export type KafkaSettings = v.InferOutput<typeof Kafka>;

/** One stream or topic, read into one model. The state knows it by its `name` alone, so that its broker may move. */
export type SourceSettings = Pick<v.InferOutput<typeof RedisConfig>, "model" | "kind" | "stream" | "replace"> & {
  name: string;
  /** Where it is, with no password. */
  address: string;
} & ({ redis: string } | { kafka: KafkaSettings });

function withPassword({ sasl, ...kafka }: KafkaSettings, place: string): KafkaSettings {
  if (!sasl) return kafka;
  const { password, passwordEnv } = sasl;
  if ((password === undefined) === (passwordEnv === undefined))
    throw new RangeError(`${place}: expected one of password and passwordEnv.`);
  const secret = password ?? process.env[passwordEnv ?? ""];
  if (secret === undefined) throw new RangeError(`${place}: the environment variable ${passwordEnv} is not set.`);
  return { ...kafka, sasl: { ...sasl, password: secret } };
}

/** The sources of a config, each with a name. */
export function sourcesOf(configs: v.InferOutput<typeof SourcesConfig>): SourceSettings[] {
  const sources = configs.map((config, at): SourceSettings => {
    if ("redis" in config) return { ...config, name: config.name ?? config.stream, address: addressOf(config.redis) };
    const { topic: stream, name = stream, model, kind, replace } = config;
    const kafka = withPassword(config.kafka, `sources.${at}.kafka.sasl`);
    return { name, model, kind, replace, stream, kafka, address: kafka.brokers.join(", ") };
  });
  for (const [at, { name, model }] of sources.entries())
    if (sources.findIndex((other) => other.name === name && other.model === model) < at)
      throw new RangeError(
        `sources.${at}: the model ${show(model)} already has a source called ${show(name)}. Give one a name.`,
      );
  return sources;
}
