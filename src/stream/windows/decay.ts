import { type BinaryEvent, isPlainlyBinary } from "../../accumulators/binary/binary.js";
import { restore } from "../../accumulators/restore.js";
import { checkEvent, NO_FIELDS, weightOf } from "../../accumulators/shared/fields.js";
import { checkScalable } from "../../accumulators/shared/options.js";
import { stored } from "../../accumulators/shared/snapshot.js";
import type { AnyAccumulator, RestoreOptions, SnapshotHeader } from "../../accumulators/shared/types.js";

/** Half-lives after which the landmark moves up, which keeps weights within a factor of 65,536 of their own. */
const RESCALE_AFTER = 16;

/** `Decay` as JSON data. */
export interface DecayState {
  snapshot: SnapshotHeader;
  landmark: number | null;
  newest: number | null;
}

/**
 * Exponential forgetting by forward decay: rather than shrink the past at each event, each event is weighted by how
 * far it lies after a landmark. So the order of events does not matter, and an event costs one `add`.
 */
export class Decay<A extends AnyAccumulator> {
  private accumulator: A;
  private landmark = -Infinity;
  private newest = -Infinity;

  constructor(
    private readonly make: () => A,
    private readonly halfLife: number,
  ) {
    this.accumulator = make();
    checkScalable(this.accumulator);
  }

  add(event: unknown, time: number): void {
    checkEvent(event);
    const fields = event as BinaryEvent;
    const weight = weightOf(fields.weight);
    if (time - this.landmark > RESCALE_AFTER * this.halfLife) {
      // A refused event must not age the rest.
      this.make().add(event);
      this.accumulator.scale?.(this.growth(this.landmark - time));
      this.landmark = time;
    }
    const { accumulator } = this;
    const grown = weight * this.growth(time - this.landmark);
    // A copy of the event costs more than all the rest.
    if (isPlainlyBinary(accumulator)) accumulator.fold(accumulator.cellOf(fields), fields.score, weightOf(grown));
    else accumulator.add({ ...NO_FIELDS, ...fields, weight: grown });
    this.newest = Math.max(this.newest, time);
  }

  /** A fresh accumulator in which an event at `time` has its own weight, and one a half-life older has half. */
  at(time = this.newest): A {
    const copy = this.accumulator.clone();
    if (this.landmark > -Infinity) copy.scale?.(this.growth(this.landmark - Math.max(time, this.newest)));
    return copy;
  }

  state(): DecayState {
    return { snapshot: this.accumulator.toJSON(), landmark: stored(this.landmark), newest: stored(this.newest) };
  }

  /** Fills a fresh one from `state()`. */
  load({ snapshot, landmark, newest }: DecayState, options?: RestoreOptions): this {
    this.accumulator.merge(restore<A>(snapshot, options));
    this.landmark = landmark ?? -Infinity;
    this.newest = newest ?? -Infinity;
    return this;
  }

  private growth(elapsed: number): number {
    const halfLives = elapsed / this.halfLife;
    // A power takes four times as long, but is exact for whole half-lives.
    return Number.isInteger(halfLives) ? 2 ** halfLives : Math.exp(halfLives * Math.LN2);
  }
}
