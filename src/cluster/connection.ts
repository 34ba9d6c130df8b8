import type * as BullMQ from "bullmq";
import type { Redis } from "ioredis";
import { optional } from "../base/optional.js";
import { addressOf } from "../redis/address.js";
import { connect, loadClient } from "../redis/connect.js";

const ADVICE = "A cluster needs two more packages: npm install bullmq ioredis";

/** A live connection, with the queue library. */
export interface Connection {
  bullmq: typeof BullMQ;
  client: Redis;
  /** The server, without any password. */
  address: string;
}

/** Connects within seconds or throws. After that it reconnects for as long as it is open. */
export async function connectQueue(redis: string): Promise<Connection> {
  const [bullmq, Client] = await Promise.all([optional(import("bullmq"), ADVICE), loadClient(ADVICE)]);
  const retryStrategy = (tries: number): number => Math.min(100 * tries, 1000);
  const client = await connect(Client, redis, { maxRetriesPerRequest: null, retryStrategy });
  return { bullmq, client, address: addressOf(redis) };
}
