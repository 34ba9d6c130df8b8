import { setTimeout as sleep } from "node:timers/promises";
import { show } from "../../base/errors.js";
import { sum } from "../../metrics/arithmetic.js";
import type { KafkaSettings, SourceSettings } from "../config/sources.js";
import type { Position } from "../ingest/commands.js";
import { START } from "../ingest/commands.js";
import type { KafkaClient } from "./kafka-client.js";
import { causeOf, loadKafka } from "./kafka-client.js";
import type { KafkaEntry } from "./kafka-records.js";
import { entriesOf } from "./kafka-records.js";
import type { Source } from "./source.js";

/** How long a topic that has nothing new is left alone. */
const POLL_EVERY = 200;
const NEW_NAME = "If it is a new topic, give the source a new name.";
const ANOTHER_TOPIC = `the topic is not the one that has been read so far. ${NEW_NAME}`;

/** Its `id` lists the next offset of each partition. */
interface KafkaPosition extends Position {
  topicId?: string;
}

/** What one fetch has brought that has not counted yet. */
interface Unread {
  topicId: string;
  /** Where each partition stands before the entries, and where it ends. */
  offsets: bigint[];
  ends: bigint[];
  trimmed: number;
  entries: KafkaEntry[];
}

async function fetchFrom(client: KafkaClient, name: string, from: KafkaPosition): Promise<Unread | undefined> {
  const topic = await client.topic(name);
  if (!topic) return undefined;
  if ((from.topicId ?? topic.id) !== topic.id || (from.topicId === undefined && from.id !== START.id))
    throw new Error(ANOTHER_TOPIC);
  const known = from.topicId === undefined ? [] : from.id.split(",");
  const offsets = topic.partitions.map((_, partition) => BigInt(known[partition] ?? 0));
  if (known.length > offsets.length) throw new Error("a broker does not know of all the topic's partitions yet.");
  let { trimmed } = from;
  let partitions = await client.fetch(name, topic, offsets);
  if (!partitions) {
    for (const [partition, earliest] of await client.earliest(name, topic)) {
      if (earliest <= offsets[partition]) continue;
      trimmed += Number(earliest - offsets[partition]);
      offsets[partition] = earliest;
    }
    if (trimmed === from.trimmed) throw new Error(`a partition ends before the offset that has been read. ${NEW_NAME}`);
    // Retention may have moved on again. The next fetch goes on from here.
    partitions = (await client.fetch(name, topic, offsets)) ?? [];
  }
  const ends = offsets.map((offset) => offset + 1n);
  const entries = partitions.flatMap((fetched) => {
    const { partitionIndex: partition, highWatermark } = fetched;
    const { entries, end } = entriesOf(fetched, offsets[partition]);
    if (entries.length === 0) offsets[partition] = end;
    ends[partition] = highWatermark;
    return entries;
  });
  // What is known of the topic may be seconds old, and a fetch goes by its name.
  if (entries.length > 0 && (await client.topic(name, true))?.id !== topic.id) throw new Error(ANOTHER_TOPIC);
  return { topicId: topic.id, offsets, ends, trimmed, entries: entries.sort((a, b) => a.order - b.order) };
}

/** What is left once the first few entries have counted. */
function after(unread: Unread, count: number): Unread {
  const offsets = [...unread.offsets];
  for (const { partition, next } of unread.entries.slice(0, count)) offsets[partition] = next;
  return { ...unread, offsets, entries: unread.entries.slice(count) };
}

/** A Kafka topic, whose values are JSON. Its partitions are read together, in the order of their records' times. */
export async function kafkaSource({
  kafka,
  stream,
  address,
}: SourceSettings & { kafka: KafkaSettings }): Promise<Source> {
  const connect = await loadKafka(kafka);
  let client: KafkaClient | undefined;
  /** The last position that was given out, and the entries after it that are in hand. */
  let kept: { position: KafkaPosition; unread: Unread } | undefined;
  return {
    maxEntries: 10_000,
    async fetch(from, count) {
      client ??= connect();
      const inHand = kept?.position === from && kept.unread.entries.length > 0 ? kept.unread : undefined;
      const unread =
        inHand ??
        (await fetchFrom(client, stream, from).catch((error: unknown) => {
          const hint = /closed|ECONNRESET|timed out/i.test(causeOf(error))
            ? " If it is running, check ssl and sasl."
            : "";
          throw new Error(`Cannot read from Kafka at ${address}: ${causeOf(error)}${hint}`);
        }));
      if (!unread)
        return { entries: [], lag: 0, positionAfter: () => from, absence: `Kafka has no topic ${show(stream)}.` };
      return {
        entries: unread.entries.slice(0, count),
        lag: sum([...unread.ends.entries()], ([partition, end]) =>
          Math.max(0, Number(end - unread.offsets[partition])),
        ),
        positionAfter(taken) {
          const left = after(unread, taken);
          const position = { id: left.offsets.join(), trimmed: left.trimmed, topicId: left.topicId };
          kept = { position: position.id === from.id ? from : position, unread: left };
          return kept.position;
        },
      };
    },
    wait: () => sleep(POLL_EVERY),
    disconnect() {
      client?.close();
      client = undefined;
    },
  };
}
