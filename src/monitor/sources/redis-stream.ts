import type { Redis } from "ioredis";
import type { StreamPlace } from "../ingest/commands.js";

/** How long one wait for a new entry lasts. */
const BLOCK = 2000;

/** One entry of a stream. */
export interface Entry {
  id: string;
  /** Its field of that name. */
  data: Buffer | undefined;
}

/** What a stream holds after some place, at one instant. */
export interface Stretch {
  /** The first few entries. */
  entries: Entry[];
  /** How many of the stream's entries come before those, and how many of them were gone before they were read. */
  before: number;
  missed: number;
  /** How many it has ever had. */
  added: number;
  /** The last id that it has had. */
  lastId: string;
}

/** Orders two ids. Each is two numbers of up to 64 bits. */
export function compareIds(a: string, b: string): number {
  const [first, second] = [a, b].map((id) => id.split("-").reduce((high, part) => (high << 64n) + BigInt(part), 0n));
  return Math.sign(Number(first - second));
}

/** A reply that lists names and values in turn, by name. */
function byName<Value>(reply: readonly Value[]): Map<string, Value> {
  return new Map(reply.flatMap((name, at) => (at % 2 === 0 ? [[String(name), reply[at + 1]] as const] : [])));
}

/** Up to `count` entries after a place. Undefined while there is no such stream. */
export async function readAfter(
  client: Redis,
  key: string,
  place: StreamPlace,
  count: number,
): Promise<Stretch | undefined> {
  // In one transaction, so that the counts are of the very entries that are read.
  const replies = await client
    .multi()
    .exists(key)
    .xrangeBuffer(key, `(${place.id}`, "+", "COUNT", count)
    .callBuffer("XINFO", "STREAM", key, "FULL", "COUNT", 1)
    .exec();
  const [[, exists], ...rest] = replies ?? [];
  if (!exists) return undefined;
  for (const [error] of rest) if (error) throw error;
  const [[, range], [, details]] = rest as [[null, [Buffer, Buffer[]][]], [null, unknown[]]];
  const info = byName(details);
  if (!info.has("entries-added"))
    throw new Error("Streams need Redis 7 or later, which counts the entries that it trims.");
  const [added, length] = ["entries-added", "length"].map((name) => Number(info.get(name)));
  const entries = range.map(([id, fields]) => ({ id: String(id), data: byName(fields).get("data") }));
  const isAllUnread = compareIds(String(info.get("recorded-first-entry-id")), place.id) > 0;
  // Entries that were deleted from the middle show only once the end is reached.
  let before = isAllUnread ? added - length : Math.min(place.passed, added - entries.length);
  if (entries.length < count) before = added - entries.length;
  return {
    entries,
    before,
    missed: Math.max(0, before - place.passed),
    added,
    lastId: String(info.get("last-generated-id")),
  };
}

/** Resolves once a stream has an entry after this id, or a little time has passed. */
export async function waitAfter(client: Redis, key: string, id: string): Promise<void> {
  await client.xreadBuffer("COUNT", 1, "BLOCK", BLOCK, "STREAMS", key, id);
}
