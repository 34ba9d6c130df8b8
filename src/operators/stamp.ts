import type { AnyAccumulator, Snapshot } from "../accumulators/shared/types.js";
import { InvalidOptionError } from "../base/errors.js";

/** Whose snapshots these are. */
export interface ShardOptions {
  /** This source's name, such as a replica's or a partition's. */
  shard: string;
  /** Default: a random one for each subscription. Fix it only for a job whose retry is to replace it. */
  run?: string;
}

/** A snapshot that `ShardMerger`, `mergedMetrics` and the monitor can count exactly once. */
export interface ShardSnapshot {
  shard: string;
  run: string;
  sequence: number;
  snapshot: Snapshot;
}

/** Checks the options. Each call of the result starts a run, which stamps snapshots in sequence. */
export function stamper(options: ShardOptions): () => (accumulator: AnyAccumulator) => ShardSnapshot {
  const { shard, run } = options;
  if (Reflect.get(options, "state") !== undefined) {
    const problem = "is not for snapshots. A restarted replica takes a new run, which adds to what it has sent.";
    throw new InvalidOptionError("state", undefined, problem);
  }
  if (typeof shard !== "string" || shard === "") throw new InvalidOptionError("shard", shard, "must be a name.");
  return () => {
    // Not randomUUID, which browsers offer on secure pages alone.
    const id = run ?? crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
    let sequence = 0;
    return (accumulator) => ({ shard, run: id, sequence: sequence++, snapshot: accumulator.toJSON() as Snapshot });
  };
}
