// The three requests that a Kafka source makes. It joins no consumer group, and writes nothing.

import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import type * as Kafka from "@platformatic/kafka";
import { messageOf } from "../../base/errors.js";
import { optional } from "../../base/optional.js";
import { readFailure } from "../../files/bytes.js";
import type { KafkaSettings } from "../config/sources.js";
import { completeCodecs } from "./kafka-codecs.js";

const CLIENT_ID = "metricfold";
const TIMEOUTS = { connectTimeout: 5000, requestTimeout: 15_000 };
/** How soon a new partition, or a new leader, is found. */
const METADATA_AGE = 3000;
/** How many bytes one fetch asks a broker for. It gets a whole batch, however large that is. */
const FETCH_BYTES = 2 ** 21;
const READ_COMMITTED = 1;
const EARLIEST = -2n;

type Partition = Kafka.fetchV12.FetchResponsePartition;

/** A topic as it is now. A topic that is deleted and made again has a new `id`. */
export type Topic = Kafka.ClusterTopicMetadata & Pick<Kafka.ClusterMetadata, "brokers">;

/** The innermost cause of one of the client's errors, which wrap each other. */
export function causeOf(error: unknown): string {
  const inner: unknown = Object(error).errors?.at(-1) ?? Object(error).cause;
  return inner ? causeOf(inner) : messageOf(error);
}

/** Loads the client and the certificates. Returns how to make a connection, which starts at its first request. */
export async function loadKafka({ brokers, ssl, sasl }: KafkaSettings): Promise<() => KafkaClient> {
  const kafka = await optional(
    import("@platformatic/kafka"),
    "A Kafka source needs one more package: npm install @platformatic/kafka",
  );
  completeCodecs(kafka);
  const files = Object.entries<string | undefined>(typeof ssl === "object" ? ssl : {}).map(
    async ([part, path = ""]) => [
      part,
      await readFile(path).catch((error: unknown) => Promise.reject(readFailure(path, error))),
    ],
  );
  const tls = ssl ? Object.fromEntries(await Promise.all(files)) : undefined;
  const options: Kafka.ConnectionOptions = {
    ...TIMEOUTS,
    // A managed cluster routes by the server's name, which may not be an IP address.
    ...(tls && { tls, tlsServerName: !isIP(new URL(`kafka://${brokers[0]}`).hostname.replace(/^\[|\]$/g, "")) }),
    ...(sasl && { sasl: { mechanism: sasl.mechanism, username: sasl.username, password: sasl.password } }),
  };
  return () => new KafkaClient(kafka, brokers, options);
}

/** Connections to a cluster's brokers. A failed request is not tried again here. */
export class KafkaClient {
  private readonly cluster: Kafka.Base;
  private readonly leaders: Kafka.ConnectionPool;

  constructor(
    private readonly kafka: typeof Kafka,
    bootstrapBrokers: string[],
    options: Kafka.ConnectionOptions,
  ) {
    const once = { retries: 0, autocreateTopics: false, metadataMaxAge: METADATA_AGE };
    this.cluster = new kafka.Base({ ...options, ...once, clientId: CLIENT_ID, bootstrapBrokers });
    this.leaders = new kafka.ConnectionPool(CLIENT_ID, options);
  }

  /** Undefined while there is no such topic. */
  async topic(name: string, forceUpdate = false): Promise<Topic | undefined> {
    try {
      const { topics, brokers } = await this.cluster.metadata({ topics: [name], forceUpdate });
      const topic = topics.get(name);
      return topic && { ...topic, brokers };
    } catch (error) {
      if (error instanceof this.kafka.UserError && error.message.startsWith("Unknown topic")) return undefined;
      throw error;
    }
  }

  /** The first offset that each partition still has. */
  async earliest(name: string, topic: Topic): Promise<Map<number, bigint>> {
    const answers = await this.askLeaders(topic, async (connection, numbers) => {
      const partitions = numbers.map((partitionIndex) => ({
        partitionIndex,
        currentLeaderEpoch: -1,
        timestamp: EARLIEST,
      }));
      return (await this.kafka.listOffsetsV6.api.async(connection, -1, READ_COMMITTED, [{ name, partitions }]))
        .topics[0].partitions;
    });
    return new Map(answers.map(({ partitionIndex, offset }) => [partitionIndex, offset]));
  }

  /** What each partition has from its offset on. Undefined if some offset is one that its partition does not have. */
  async fetch(name: string, topic: Topic, offsets: readonly bigint[]): Promise<Partition[] | undefined> {
    try {
      return await this.askLeaders(topic, async (connection, numbers) => {
        const partitionMaxBytes = Math.ceil(FETCH_BYTES / numbers.length);
        // A broker fills its answer in the order asked, so no partition may always be last.
        const turn = Math.floor(Math.random() * numbers.length);
        const partitions = [...numbers.slice(turn), ...numbers.slice(0, turn)].map((partition) => ({
          partition,
          fetchOffset: offsets[partition],
          currentLeaderEpoch: -1,
          lastFetchedEpoch: -1,
          partitionMaxBytes,
        }));
        // It waits for nothing, and keeps no session. In this version of the request, `topicId` is the name.
        const request: Kafka.fetchV12.FetchRequest = [
          0,
          0,
          FETCH_BYTES,
          READ_COMMITTED,
          0,
          -1,
          [{ topicId: name, partitions }],
          [],
          "",
        ];
        return (await this.kafka.fetchV12.api.async(connection, ...request)).responses.flatMap(
          (each) => each.partitions,
        );
      });
    } catch (error) {
      if (error instanceof this.kafka.ResponseError && error.findBy("apiId", "OFFSET_OUT_OF_RANGE")) return undefined;
      throw error;
    }
  }

  close(): void {
    for (const each of [this.cluster, this.leaders]) each.close().catch(() => {});
  }

  private async askLeaders<T>(
    { partitions, brokers }: Topic,
    ask: (connection: Kafka.Connection, partitions: number[]) => Promise<T[]>,
  ): Promise<T[]> {
    const answers = [...new Set(partitions.map(({ leader }) => leader))].map(async (leader) => {
      const led = partitions.flatMap((partition, number) => (partition.leader === leader ? [number] : []));
      const broker = brokers.get(leader);
      if (!broker) throw new Error(`partition ${led[0]} has no leader.`);
      return ask(await this.leaders.get(broker), led);
    });
    return (await Promise.all(answers)).flat();
  }
}
