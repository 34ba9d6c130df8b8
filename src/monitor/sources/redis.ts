import type { ChainableCommander, Redis } from "ioredis";
import { show } from "../../base/errors.js";
import { connect, loadClient, reasonOf } from "../../redis/connect.js";
import type { SourceSettings } from "../config/sources.js";
import type { Position } from "../ingest/commands.js";
import type { Fetched, Source } from "./source.js";

/** How long one wait for a new entry lasts. */
const BLOCK = 2000;
/** A new connection is made after any failure, such as this long with no answer, or a Redis that is still loading. */
const CONNECTION = { commandTimeout: 15_000, retryStrategy: () => null, enableReadyCheck: false };

interface RedisPosition extends Position {
  /** How many of all the entries that the stream has ever had are behind it, read or not. */
  passed?: number;
}

/** Orders two ids. Each is two numbers of up to 64 bits. */
function compareIds(a: string, b: string): number {
  const [first, second] = [a, b].map((id) => id.split("-").reduce((high, part) => (high << 64n) + BigInt(part), 0n));
  return Math.sign(Number(first - second));
}

/** A reply that lists names and values in turn, by name. */
function byName<Value>(reply: readonly Value[]): Map<string, Value> {
  return new Map(reply.flatMap((name, at) => (at % 2 === 0 ? [[String(name), reply[at + 1]] as const] : [])));
}

async function readAfter(client: Redis, key: string, from: RedisPosition, count: number): Promise<Fetched> {
  const { id, trimmed, passed = 0 } = from;
  const read = (commands: ChainableCommander): ReturnType<ChainableCommander["exec"]> =>
    commands
      .exists(key)
      .xrangeBuffer(key, `(${id}`, "+", "COUNT", count)
      .callBuffer("XINFO", "STREAM", key, "FULL", "COUNT", 1)
      .exec();
  // In one transaction, so that the counts are of the very entries that are read. A Redis that is out of memory refuses
  // one, and then takes no new entry between the commands either.
  const replies = await read(client.multi()).catch((error: unknown) =>
    reasonOf(error).startsWith("OOM") ? read(client.pipeline()) : Promise.reject(error),
  );
  const [[, exists], ...rest] = replies ?? [];
  if (!exists) return { entries: [], lag: 0, positionAfter: () => from, absence: `Redis has no key ${show(key)}.` };
  for (const [error] of rest) if (error) throw error;
  const [[, range], [, details]] = rest as [[null, [Buffer, Buffer[]][]], [null, unknown[]]];
  const info = byName(details);
  if (!info.has("entries-added"))
    throw new Error("Streams need Redis 7 or later, which counts the entries that it trims.");
  const lastId = String(info.get("last-generated-id"));
  if (compareIds(lastId, id) < 0)
    throw new Error(
      `The stream ends at ${lastId}, but ${id} has been read, so only entries past that count. If it is a new stream, give the source a new name.`,
    );
  const [added, length] = ["entries-added", "length"].map((name) => Number(info.get(name)));
  const entries = range.map(([id, fields]) => ({
    id: String(id),
    data: byName(fields).get("data") ?? "it has no field called data.",
  }));
  const isAllUnread = compareIds(String(info.get("recorded-first-entry-id")), id) > 0;
  // Entries that were deleted from the middle show only once the end is reached.
  let before = isAllUnread ? added - length : Math.min(passed, added - entries.length);
  if (entries.length < count) before = added - entries.length;
  const positionAfter = (taken: number): RedisPosition =>
    taken === 0 && before === passed
      ? from
      : { id: entries[taken - 1]?.id ?? id, passed: before + taken, trimmed: trimmed + Math.max(0, before - passed) };
  return { entries, lag: added - before, positionAfter };
}

/** A Redis stream, whose entries hold JSON in a field called `data`. */
export async function redisSource({ redis, stream }: SourceSettings & { redis: string }): Promise<Source> {
  const Client = await loadClient("A Redis source needs one more package: npm install ioredis");
  let connection: Promise<Redis> | undefined;
  const using = <T>(work: (client: Redis) => Promise<T>): Promise<T> => {
    connection ??= connect(Client, redis, CONNECTION);
    return connection.then(work).catch((error: unknown) => Promise.reject(new Error(reasonOf(error))));
  };
  return {
    maxEntries: 1000,
    fetch: (from, count) => using((client) => readAfter(client, stream, from, count)),
    wait: ({ id }) =>
      using(async (client) => void (await client.xreadBuffer("COUNT", 1, "BLOCK", BLOCK, "STREAMS", stream, id))),
    disconnect() {
      connection?.then((client) => client.disconnect()).catch(() => {});
      connection = undefined;
    },
  };
}
