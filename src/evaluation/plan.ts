import { stat } from "node:fs/promises";
import { readFailure } from "../files/bytes.js";
import { openTable } from "../files/open.js";
import type { Range } from "../files/options.js";
import { sum } from "../metrics/arithmetic.js";
import { isOrdered, type Job, type Piece } from "./job.js";

/** Large enough that starting a shard is a small part of its cost, and small enough to share out evenly. */
const DEFAULT_SHARD_SIZE = 16 * 2 ** 20;
/** A paired snapshot is some 64 times as large, so fewer are made. */
const PAIRED_SHARD_SIZE = 256 * 2 ** 20;
/** How many times smaller than the rest the last shards of a tapered plan are. */
const TAPER = 4;
/** A larger file gets larger shards. */
const MAX_SHARDS_A_FILE = 4096;

/** Pieces that one worker reads, in order. */
export interface Shard {
  /** For messages. */
  name: string;
  pieces: Piece<string>[];
  /** Its share of the input, for progress. */
  bytes: number;
}

/** A file's size, or undefined when it is a pipe. */
export async function sizeOf(path: string): Promise<number | undefined> {
  try {
    const stats = await stat(path);
    return stats.isFile() || stats.isDirectory() ? stats.size : undefined;
  } catch (error) {
    throw readFailure(path, error);
  }
}

const usualSize = ({ recipe }: Job): number => (recipe.paired ? PAIRED_SHARD_SIZE : DEFAULT_SHARD_SIZE);

async function shardsOf(source: string, job: Job, shardSize: number): Promise<Shard[]> {
  const bytes = (await sizeOf(source)) ?? 0;
  const whole = [{ name: source, pieces: [{ source }], bytes }];
  if (bytes <= shardSize || isOrdered(job)) return whole;
  const table = await openTable(source, job.read);
  let ranges: Range[] | undefined;
  try {
    ranges = table.split?.(Math.max(shardSize, Math.ceil(bytes / MAX_SHARDS_A_FILE)));
  } finally {
    await table.close();
  }
  if (!ranges || ranges.length < 2) return whole;
  const length = ranges[ranges.length - 1].end;
  return ranges.map((range, i) => ({
    name: `${source} (part ${i + 1} of ${ranges.length})`,
    pieces: [{ source, range }],
    bytes: (bytes * (range.end - range.start)) / length,
  }));
}

/** The shards of a job, in file order. They do not depend on the number of workers. */
export async function plan(job: Job, files: readonly string[], shardSize = usualSize(job)): Promise<Shard[]> {
  const shards: Shard[] = [];
  for (const file of files) shards.push(...(await shardsOf(file, job, shardSize)));
  if (!isOrdered(job)) return shards;
  const bytes = sum(shards, (shard) => shard.bytes);
  return [{ name: files.join(", "), pieces: shards.flatMap((shard) => shard.pieces), bytes }];
}

/** A shard with the range that follows it in the same file; undefined if `next` is no such range. */
function joined(shard: Shard, next: Shard): Shard | undefined {
  const [{ source, range }, following] = [shard.pieces[0], next.pieces[0]];
  if (!range || following.source !== source || following.range?.start !== range.end) return undefined;
  const pieces = [{ source, range: { start: range.start, end: following.range.end } }];
  return { ...shard, pieces, bytes: shard.bytes + next.bytes };
}

/** Shards that shrink towards the end of the input, so that a few threads all finish at about the same time. */
export async function taperedPlan(
  job: Job,
  files: readonly string[],
  threads: number,
  shardSize = usualSize(job),
): Promise<Shard[]> {
  const parts = await plan(job, files, Math.ceil(shardSize / TAPER));
  let left = sum(parts, (part) => part.bytes);
  const shards: Shard[] = [];
  let room = 0;
  for (const part of parts) {
    const longer = room >= part.bytes / 2 && shards.length > 0 && joined(shards[shards.length - 1], part);
    if (longer) shards[shards.length - 1] = longer;
    else shards.push(part);
    room = (longer ? room : Math.min(shardSize, left / (2 * threads))) - part.bytes;
    left -= part.bytes;
  }
  return shards;
}
