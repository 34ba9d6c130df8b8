import type { Accumulator, RestoreOptions, Snapshot } from "../../accumulators/shared/types.js";
import type { SeriesName } from "../storage/cells/kinds.js";
import type { Span } from "../storage/cells/spans.js";

/** Where some events that a replica counted are stored. */
export interface Sent {
  series: SeriesName;
  span: Span;
  /** The base whose layout it has, unless that is the first. */
  base?: number;
}

/** One update of one replica, in the store. */
export interface Part extends Sent {
  /** A later part with the same key takes this one's place. */
  key: string;
  shard: string;
  count: number;
}

/**
 * What the monitor gives a `ShardMerger` in place of the replicas' accumulators: where they are stored. So the
 * merger decides which updates count, by the library's own rules, and the events stay out of memory.
 */
export class Parts implements Accumulator<Part, Part[]> {
  private readonly byKey = new Map<string, Part>();

  add(part: Part): this {
    this.byKey.set(part.key, part);
    return this;
  }

  merge(other: this): this {
    for (const part of other.byKey.values()) this.add(part);
    return this;
  }

  clone(): this {
    return new Parts().merge(this) as this;
  }

  report(): Part[] {
    return [...this.byKey.values()];
  }

  toJSON(): Snapshot {
    return { format: "metricfold", version: 1, kind: "parts", parts: this.report() };
  }
}

/** The options of a merger of `Parts`. */
export const OF_PARTS: RestoreOptions = {
  restore: ({ parts }) => (parts as Part[]).reduce((all, part) => all.add(part), new Parts()),
};

/** The parts that count in a merger. */
export function partsIn(merger: { result(): { accumulator: unknown } } | undefined): Part[] {
  const accumulator = merger?.result().accumulator;
  return accumulator instanceof Parts ? accumulator.report() : [];
}

/** Where those parts are stored. */
export const sentIn = (merger: Parameters<typeof partsIn>[0]): Sent[] =>
  partsIn(merger).map(({ series, span, base }) => ({ series, span, base }));
