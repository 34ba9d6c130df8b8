import { PairedAccumulator } from "../../../accumulators/paired/paired.js";
import type { Recipe } from "../../../accumulators/tasks.js";
import type { ModelSettings } from "../../config/config.js";
import { QualityKind } from "./quality.js";
import type { Labelled, RowFormat, RowNames } from "./quality-rows.js";
import type { Packed, Tally, TallyKind } from "./tally.js";

/** A paired tally has 64 histograms, so rows take less room than it does for a long time. */
const HEAVY = 2 ** 20;

/** What one model said of a labelled event, with the classes that it predicted. */
export type Said = [event: Labelled, predicted: readonly string[]];

/** One of a packed tally's accumulators, with where its bins lie. */
interface Part {
  data: object;
  from: number;
  to: number;
}

/** The labelled events on which a model and one challenger have both had their say. */
export class PairedTally implements Tally {
  constructor(
    readonly accumulator: PairedAccumulator,
    private readonly kind: PairedKind,
  ) {}

  addRows(rows: ArrayLike<number>, from: number): number {
    const [own, theirs] = this.kind.formats;
    for (const cursor = { at: from }; cursor.at < rows.length; ) {
      const group = rows[cursor.at++];
      const [baseline, candidate] = [own.next(rows, cursor), theirs.next(rows, cursor)];
      this.accumulator.addTo(group, { label: baseline.label, baseline, candidate, weight: baseline.weight });
    }
    return rows.length;
  }

  addPacked({ data, numbers }: Packed): void {
    const restoreInner = (stored: unknown): ReturnType<QualityKind["unpack"]> => {
      const part = stored as Part;
      return this.kind.plain.unpack({ data: part.data, numbers: numbers.subarray(part.from, part.to) });
    };
    const options = { ...this.accumulator.options, cluster: this.accumulator.options.cluster ?? null };
    this.accumulator.merge(PairedAccumulator.restore({ ...data, options }, restoreInner));
  }

  pack(): Packed {
    const lists: [at: number, numbers: Float64Array][] = [];
    let length = 0;
    const data = this.accumulator.state((side): Part => {
      const packed = this.kind.plain.packSnapshot(side.toJSON(), false);
      lists.push([length, packed.numbers]);
      length += packed.numbers.length;
      return { data: packed.data, from: length - packed.numbers.length, to: length };
    });
    const numbers = new Float64Array(length);
    for (const [at, list] of lists) numbers.set(list, at);
    return { data, numbers };
  }
}

/** A row is the event's group, the model's own row, and then the challenger's. */
export class PairedKind implements TallyKind<PairedTally> {
  readonly heavy = HEAVY;
  /** How the challenger's side is written. */
  readonly theirs: QualityKind;
  /** The kind of the accumulators. A binary model's rows are 0s and 1s, whatever its classes are called. */
  readonly plain: QualityKind;
  readonly formats: RowFormat[];
  private readonly cluster: string | undefined;

  constructor({ recipe, cluster }: ModelSettings, own: QualityKind, names?: RowNames) {
    const plain: Recipe = { ...recipe, options: { ...recipe.options, positive: undefined, negative: undefined } };
    [this.theirs, this.plain, this.cluster] = [new QualityKind(recipe, names), new QualityKind(plain), cluster];
    this.formats = [own.rows, this.theirs.rows];
  }

  make(): PairedTally {
    return new PairedTally(new PairedAccumulator(() => this.plain.make().accumulator, { cluster: this.cluster }), this);
  }

  packSnapshot(): never {
    throw new Error("A comparison cannot be sent as a snapshot.");
  }

  push(rows: number[], group: number, ...sides: [baseline: Said, candidate: Said]): void {
    rows.push(group);
    for (const [side, [event, predicted]] of sides.entries()) this.formats[side].push(rows, event, predicted);
  }
}
