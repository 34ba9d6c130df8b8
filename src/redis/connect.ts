import { isIP } from "node:net";
import type { Redis, RedisOptions } from "ioredis";
import { codeOf, messageOf } from "../base/errors.js";
import { optional } from "../base/optional.js";
import { addressOf, isRedisUrl, REDIS_URL } from "./address.js";

const CONNECT_TIMEOUT = 4000;

/** The client's class. Before 5.2.5, ioredis exports it only as the default. */
export async function loadClient(advice: string): Promise<typeof Redis> {
  return (await optional(import("ioredis"), advice)).default as unknown as typeof Redis;
}

/** Why Redis refused a command. A transaction's own error says only that one of its commands was refused. */
export function reasonOf(error: unknown): string {
  const [first = error]: unknown[] = Object(error).previousErrors ?? [];
  return messageOf(first) || String(codeOf(first));
}

/** Whether a server is a node of a Redis Cluster. One that will not say is taken not to be, and is not asked again. */
async function isCluster(client: Redis): Promise<boolean> {
  const info = await client.info("cluster").catch(() => undefined);
  // ioredis and BullMQ would send INFO on each further connection, and a user may not be allowed it.
  if (info === undefined) Object.assign(client.options, { enableReadyCheck: false, skipVersionCheck: true });
  return /^cluster_enabled:1/m.test(info ?? "");
}

/** Connects within seconds, or throws. The password is the URL's, or else `METRICFOLD_REDIS_PASSWORD`. */
export async function connect(Client: typeof Redis, redis: string, options: RedisOptions): Promise<Redis> {
  if (!isRedisUrl(redis)) throw new RangeError(`The Redis address must be ${REDIS_URL}.`);
  const url = new URL(redis);
  // ioredis puts a URL's password, even an empty one, before that of its options.
  url.password ||= encodeURIComponent(process.env.METRICFOLD_REDIS_PASSWORD ?? "");
  // Node sends no server name unless it is given one, and an IP address may not be one.
  const isNamed = url.protocol === "rediss:" && !isIP(url.hostname.replace(/^\[|\]$/g, ""));
  const client = new Client(url.href, { ...options, ...(isNamed && { tls: { servername: url.hostname } }) });
  let timer: NodeJS.Timeout | undefined;
  let isNode: boolean;
  try {
    isNode = await new Promise((resolve, reject) => {
      // This listener stays, so that later errors are not thrown.
      client.on("error", reject).once("ready", () => isCluster(client).then(resolve));
      timer = setTimeout(() => reject(new Error(`no answer in ${CONNECT_TIMEOUT / 1000} seconds`)), CONNECT_TIMEOUT);
    });
  } catch (error) {
    client.disconnect();
    // The error itself is left behind: one from AUTH holds the password.
    throw new Error(`Cannot reach Redis at ${addressOf(redis)}: ${reasonOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
  if (!isNode) return client;
  client.disconnect();
  throw new Error(
    `${addressOf(redis)} is a node of a Redis Cluster, which metricfold cannot use. Give it a Redis with cluster mode off.`,
  );
}
