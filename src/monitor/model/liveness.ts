import { runKey } from "../../accumulators/shard-merger.js";
import { show } from "../../base/errors.js";
import type { ModelSettings } from "../config/config.js";
import { Refusal } from "../refusal.js";

/** The most shards heard from at once, and the most runs whose totals may still grow. */
const MAX_SHARDS = 1000;

/** One replica. */
export interface ShardStatus {
  name: string;
  /** Null for an expected one that has never reported. */
  lastHeard: number | null;
  quiet: boolean;
}

/** One life of one replica. */
export interface Run {
  shard: string;
  run: string;
}

/** A `ReplicaLiveness` as JSON data. */
export interface ReplicaLivenessState {
  lastHeardFrom: [shard: string, time: number][];
  openRuns: (Run & { lastGrew: number })[];
  /** When the first shard reported, of a fleet that had been silent. */
  wokeAt: number;
}

/** Which replicas a model has, and which of them have gone quiet. `patience` is how long one may be silent. */
export class ReplicaLiveness {
  private readonly lastHeardFrom: Map<string, number>;
  /** The runs whose totals may still grow, from the one that has been silent longest. */
  private readonly openRuns: Map<string, ReplicaLivenessState["openRuns"][number]>;
  private wokeAt: number;

  constructor(
    private readonly settings: ModelSettings["shards"],
    private readonly patience: () => number,
    state?: ReplicaLivenessState,
  ) {
    this.lastHeardFrom = new Map(state?.lastHeardFrom);
    this.openRuns = new Map(state?.openRuns.map((run) => [runKey(run), run]));
    this.wokeAt = state?.wokeAt ?? 0;
  }

  statuses(now: number): ShardStatus[] {
    const patience = this.patience();
    return [...new Set([...(this.settings.expect ?? []), ...this.lastHeardFrom.keys()])].sort().map((name) => {
      const lastHeard = this.lastHeardFrom.get(name) ?? null;
      return { name, lastHeard, quiet: lastHeard === null || now - lastHeard > patience };
    });
  }

  /** The shards that a window waits for: those that the config expects or, without a list, those that are not quiet. */
  awaited(now: number): string[] {
    return this.settings.expect ?? this.statuses(now).flatMap(({ name, quiet }) => (quiet ? [] : [name]));
  }

  /** Whether `awaited` can be trusted. With no list, the first replica to speak may be one of many. */
  isKnown(now: number): boolean {
    return this.settings.expect !== undefined || now >= this.wokeAt + this.settings.timeout;
  }

  /** Throws if there is no room for a shard. At the limit, returns the quiet one whose place it would take. */
  makeRoomForShard(shard: string, now: number): string | undefined {
    if (this.lastHeardFrom.has(shard) || this.lastHeardFrom.size < MAX_SHARDS) return undefined;
    const gone = this.statuses(now).find(({ quiet, lastHeard }) => quiet && lastHeard !== null);
    if (gone) return gone.name;
    throw new Refusal("too-many", `A model takes ${MAX_SHARDS} shards at a time, so ${show(shard)} is refused.`);
  }

  /** The same for a run. Restarts leave runs behind, so at the limit the one silent longest is taken as ended. */
  makeRoomForRun(run: Run, now: number): Run | undefined {
    if (this.hasRun(run) || this.openRuns.size < MAX_SHARDS) return undefined;
    const [oldest] = this.openRuns.values();
    if (now - oldest.lastGrew > this.patience()) return oldest;
    throw new Refusal("too-many", `A model takes ${MAX_SHARDS} live runs at a time.`);
  }

  hasRun(run: Run): boolean {
    return this.openRuns.has(runKey(run));
  }

  noteShard(shard: string, now: number, inPlaceOf?: string): void {
    if (inPlaceOf !== undefined) this.lastHeardFrom.delete(inPlaceOf);
    const patience = this.patience();
    if ([...this.lastHeardFrom.values()].every((time) => now - time > patience)) this.wokeAt = now;
    this.lastHeardFrom.set(shard, now);
  }

  noteGrowth(run: Run, now: number, inPlaceOf?: Run): void {
    if (inPlaceOf) this.openRuns.delete(runKey(inPlaceOf));
    this.openRuns.delete(runKey(run));
    this.openRuns.set(runKey(run), { ...run, lastGrew: now });
  }

  /** For a clock that has stepped back: nothing has happened after `now`. */
  rewind(now: number): void {
    for (const [shard, time] of this.lastHeardFrom) this.lastHeardFrom.set(shard, Math.min(time, now));
    for (const run of this.openRuns.values()) run.lastGrew = Math.min(run.lastGrew, now);
    this.wokeAt = Math.min(this.wokeAt, now);
  }

  state(): ReplicaLivenessState {
    return { lastHeardFrom: [...this.lastHeardFrom], openRuns: [...this.openRuns.values()], wokeAt: this.wokeAt };
  }
}
