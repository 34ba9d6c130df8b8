import { stat } from "node:fs/promises";
import { readFailure } from "../files/bytes.js";
import { openTable } from "../files/open.js";
import type { Range } from "../files/options.js";
import { isOrdered, type Job, type Piece } from "./job.js";

/** Large enough that starting a shard is a small part of its cost, and small enough to share out evenly. */
const DEFAULT_SHARD_SIZE = 16 * 2 ** 20;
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

async function shardsOf(source: string, job: Job, shardSize: number): Promise<Shard[]> {
  const bytes = (await sizeOf(source)) ?? 0;
  const whole = [{ name: source, pieces: [{ source }], bytes }];
  if (bytes <= shardSize || isOrdered(job)) return whole;
  const table = await openTable(source, job.read);
  let ranges: Range[] | undefined;
  try {
    ranges = await table.split?.(Math.max(shardSize, Math.ceil(bytes / MAX_SHARDS_A_FILE)));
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
export async function plan(job: Job, files: readonly string[], shardSize = DEFAULT_SHARD_SIZE): Promise<Shard[]> {
  const shards: Shard[] = [];
  for (const file of files) shards.push(...(await shardsOf(file, job, shardSize)));
  if (!isOrdered(job)) return shards;
  const bytes = shards.reduce((sum, shard) => sum + shard.bytes, 0);
  return [{ name: files.join(", "), pieces: shards.flatMap((shard) => shard.pieces), bytes }];
}
