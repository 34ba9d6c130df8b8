import type { AnyAccumulator } from "./types.js";

/**
 * The classes of several accumulators that will be merged, with none of their weight. Two accumulators may each accept
 * their own events and still not merge, as when one's scores lack a class of the other. What this admits, every merge does.
 */
export class ClassSchema<A extends AnyAccumulator = AnyAccumulator> {
  /** It takes over the accumulator, and empties it. */
  constructor(readonly accumulator: A) {
    accumulator.scale?.(0);
  }

  /** Takes in an event's classes, or throws `InvalidEventError` and changes nothing. */
  admit(event: unknown): void {
    const { label, prediction, score, scores, baseline, candidate } = Object(event);
    this.accumulator.add({ label, prediction, score, scores, baseline, candidate, weight: 0 });
  }

  /** Takes in an accumulator's classes, or throws `IncompatibleMergeError` and changes nothing. */
  merge(other: A): this {
    this.accumulator.merge(other).scale?.(0);
    return this;
  }

  clone(): ClassSchema<A> {
    return new ClassSchema(this.accumulator.clone());
  }
}
