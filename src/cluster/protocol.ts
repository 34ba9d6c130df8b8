// What a coordinator and its workers put in Redis.

import { gunzipSync, gzipSync } from "node:zlib";
import { SNAPSHOT_VERSION } from "../accumulators/shared/version.js";
import type { Work } from "../evaluation/work.js";
import type { Fingerprints } from "./fingerprint.js";

/** Both sides must have the same. Raise the second number whenever a job or a result changes shape or meaning. */
export const VERSION = `snapshot version ${SNAPSHOT_VERSION}, job version 3`;

/** The reason of a failure that another try would meet again. BullMQ keeps only text, so the code goes in front. */
export function permanentReason(message: string, code = ""): string {
  return `permanent: ${code && `[${code}] `}${message}`;
}

/** The parts of a failed job's reason. */
export function readReason(reason: string): { message: string; code?: string; permanent: boolean } {
  const [mark = "", code] = /^permanent: (?:\[([\w-]+)\] )?/.exec(reason) ?? [];
  return { message: reason.slice(mark.length), code, permanent: mark !== "" };
}

/** A job's data. It covers the shards from `from` up to `to`. */
export interface JobData {
  version: string;
  from: number;
  to: number;
  /** A merge's `parts` are filled in from its children. */
  work: Work;
  /** For a shard, the files that it must find. For the root, all of them. */
  files?: Fingerprints;
}

/** A job's return value. */
export interface JobResult {
  from: number;
  to: number;
  packed: string;
}

/** Redis keeps each result twice until the run ends, so it is compressed. */
export function pack(result: unknown): string {
  return gzipSync(JSON.stringify(result), { level: 1 }).toString("base64");
}

/** The results in order. Throws unless they cover the shards from `from` up to `to`, each exactly once. */
export function unpackAll(results: readonly JobResult[], from: number, to: number): unknown[] {
  const sorted = results.toSorted((a, b) => a.from - b.from);
  if (sorted.at(-1)?.to !== to || sorted.some((result, i) => result.from !== (sorted[i - 1]?.to ?? from))) {
    const found = sorted.map((result) => `${result.from + 1}-${result.to}`).join(", ");
    throw new Error(`The results cover shards ${found || "none"}, and not exactly ${from + 1}-${to}.`);
  }
  return sorted.map(({ packed }) => JSON.parse(gunzipSync(Buffer.from(packed, "base64")).toString()));
}

/** The queue of a program. Files have their own. */
export function queueName(name: string | undefined): string {
  if (name !== undefined && !/^[\w.-]+$/.test(name))
    throw new RangeError("name may hold only letters, digits, dots, dashes and underscores.");
  return name === undefined ? "metricfold" : `metricfold-${name}`;
}
