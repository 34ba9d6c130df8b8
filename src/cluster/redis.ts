import type * as BullMQ from "bullmq";
import type { Redis } from "ioredis";
import { codeOf, messageOf } from "../base/errors.js";

const CONNECT_TIMEOUT = 4000;

/** A live connection, with the queue library. */
export interface Connection {
  bullmq: typeof BullMQ;
  client: Redis;
  /** The server, without any password. */
  address: string;
}

/** Connects within seconds or throws. After that it reconnects for as long as it is open. */
export async function connect(redis: string): Promise<Connection> {
  if (!URL.canParse(redis) || !/^rediss?:$/.test(new URL(redis).protocol)) {
    throw new RangeError(
      "The Redis address must be a URL such as redis://localhost:6379, with any password percent-encoded.",
    );
  }
  const { protocol, host } = new URL(redis);
  const address = `${protocol}//${host}`;
  const [bullmq, ioredis] = await Promise.all([import("bullmq"), import("ioredis")]).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === "ERR_MODULE_NOT_FOUND"
        ? new Error("A cluster needs two more packages: npm install bullmq ioredis")
        : error;
    },
  );
  const client = new ioredis.Redis(redis, {
    password: process.env.METRICFOLD_REDIS_PASSWORD,
    maxRetriesPerRequest: null,
    retryStrategy: (tries) => Math.min(100 * tries, 1000),
  });
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise((resolve, reject) => {
      // This listener stays, so that errors while reconnecting are not thrown.
      client.on("error", reject).once("ready", resolve);
      timer = setTimeout(() => reject(new Error(`no answer in ${CONNECT_TIMEOUT / 1000} seconds`)), CONNECT_TIMEOUT);
    });
  } catch (error) {
    client.disconnect();
    // The error itself is left behind: one from AUTH holds the password.
    throw new Error(`Cannot reach Redis at ${address}: ${messageOf(error) || codeOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
  return { bullmq, client, address };
}
