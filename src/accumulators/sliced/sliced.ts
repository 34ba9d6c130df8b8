import * as v from "valibot";
import { checkNames, countOption } from "../../base/checks.js";
import { InvalidOptionError, showList } from "../../base/errors.js";
import { type BinaryAccumulator, type BinaryBatch, isPlainlyBinary } from "../binary/binary.js";
import type { TaskAccumulator } from "../labelled.js";
import { givenSupport } from "../labelling/supported.js";
import { PairedAccumulator } from "../paired/paired.js";
import { type Batch, pickRows, slicesOfRows } from "../shared/batch.js";
import { checkEvent, sliceKey } from "../shared/fields.js";
import type { Withheld } from "../shared/labelling.js";
import { makeEmpty } from "../shared/make.js";
import { checkMergeable, checkScalable, DEFAULT_MAX_SLICES } from "../shared/options.js";
import type { FigureOf, FigureOptions, Figures } from "../shared/pick-figures.js";
import { demand, parse } from "../shared/snapshot.js";
import type {
  Accumulator,
  AnyAccumulator,
  EventOf,
  ReportOf,
  ReportOptions,
  SlicedReport,
  Snapshot,
} from "../shared/types.js";
import { maxMatrixAmong, type SlicedParts, slicedReport, slicedSnapshot } from "./sliced-report.js";

/** What to slice by. */
export interface SlicedOptions {
  /** An event field, or several. */
  by: string | readonly string[];
  /** Events of slices past this many go to `overflow`. Default 1000. */
  maxSlices?: number;
}

interface Slice<A> {
  accumulator: A;
  partial: boolean;
}

const Schema = v.object({
  options: v.object({ by: v.array(v.string()), maxSlices: v.number() }),
  empty: v.unknown(),
  overall: v.unknown(),
  overflow: v.unknown(),
  slices: v.array(v.object({ key: v.string(), partial: v.boolean(), snapshot: v.unknown() })),
});

/** The labelled events of one model or, of two, the baseline's. */
const modelOf = (part: object): TaskAccumulator =>
  (part instanceof PairedAccumulator ? part.baseline() : part) as TaskAccumulator;

/**
 * One accumulator for each value of a field, and one for everything. A missing field is the slice "".
 *
 * @example new SlicedAccumulator(() => new BinaryAccumulator(), { by: "country" }).report().slices.DE?.recall
 */
export class SlicedAccumulator<A extends AnyAccumulator> implements Accumulator<EventOf<A>, SlicedReport<ReportOf<A>>> {
  readonly kind = "sliced";
  /** The options in force. */
  readonly options: { readonly by: readonly string[]; readonly maxSlices: number };
  private all: A;
  private overflow: A | undefined = undefined;
  private readonly slices = new Map<string, Slice<A>>();

  constructor(
    private readonly make: () => A,
    options: SlicedOptions,
  ) {
    checkNames(options, ["by", "maxSlices"]);
    const { maxSlices = DEFAULT_MAX_SLICES } = options;
    const by = [options.by].flat();
    if (by.length === 0 || by.some((field) => typeof field !== "string" || field === "")) {
      throw new InvalidOptionError("by", options.by, "must name a field, or list several.");
    }
    this.options = Object.freeze({ by: Object.freeze(by), maxSlices: countOption("maxSlices", maxSlices) });
    this.all = makeEmpty(make);
  }

  /** The accumulator of all events, for its curves. Read it; do not add to it. */
  get overall(): A {
    return this.all;
  }

  /** @internal The accumulator of each slice. */
  get bySlice(): Map<string, A> {
    return new Map(Array.from(this.slices, ([key, { accumulator }]) => [key, accumulator]));
  }

  add<Event extends EventOf<A>>(event: Event): this {
    checkEvent(event);
    const key = sliceKey(event as object, this.options.by);
    // What the whole accepts, a part accepts too, so a refusal comes before any change.
    this.all.add(event);
    this.destination(key).add(event);
    return this;
  }

  /** Adds every row or none. The slice fields are columns too, and the inner accumulator needs an `addBatch`. */
  addBatch<Columns extends Batch>(batch: Columns): this {
    const { keys, numbers } = slicesOfRows(batch, this.options.by);
    const { all } = this;
    if (isPlainlyBinary(all)) {
      const slicesOf = (): BinaryAccumulator[] =>
        keys.map((key) => this.destination(key) as object as BinaryAccumulator);
      all.addWithSlices(batch as object as BinaryBatch, numbers, slicesOf);
      return this;
    }
    const addTo = (accumulator: unknown, columns: object): void => {
      (accumulator as { addBatch(columns: object): unknown }).addBatch(columns);
    };
    addTo(all, batch);
    const groups = keys.map((): number[] => []);
    for (let i = 0; i < numbers.length; i++) groups[numbers[i]].push(i);
    for (const [k, rows] of groups.entries()) addTo(this.destination(keys[k]), pickRows(batch, rows));
    return this;
  }

  merge(other: this): this {
    checkMergeable(this, other);
    if (other === this) return this.merge(other.clone());
    this.all.merge(other.all);
    // A slice that one side does not list may sit in that side's overflow.
    if (other.overflow) {
      for (const [key, slice] of this.slices) slice.partial ||= !other.slices.has(key);
    }
    for (const [key, { accumulator, partial }] of other.slices) {
      this.destination(key).merge(accumulator);
      const slice = this.slices.get(key);
      if (slice) slice.partial ||= partial;
    }
    if (other.overflow) this.overflow = (this.overflow ?? this.make()).merge(other.overflow);
    return this;
  }

  clone(): this {
    return new SlicedAccumulator(this.make, this.options).merge(this) as this;
  }

  scale(factor: number): this {
    checkScalable(this.all);
    this.all.scale?.(factor);
    this.overflow?.scale?.(factor);
    for (const { accumulator } of this.slices.values()) accumulator.scale?.(factor);
    return this;
  }

  /** Only some fields of each slice's report. */
  report<Figure extends FigureOf<ReportOf<A>>>(
    options: ReportOptions & FigureOptions<Figure>,
  ): SlicedReport<Figures<ReportOf<A>, Figure>>;
  report(options?: ReportOptions): SlicedReport<ReportOf<A>>;
  report(options?: ReportOptions): object {
    const [optionsFor, trafficOf] = [this.optionsBySlice(options), this.trafficBySlice(options)];
    const of = (accumulator: A, slice?: string | null): ReportOf<A> =>
      accumulator.report(slice === undefined ? options : trafficOf(slice, optionsFor(slice))) as ReportOf<A>;
    return slicedReport(this.options.by, this.parts(of));
  }

  /** @internal Why the figures of some slices are withheld. */
  withheld(options: ReportOptions): Map<string, Withheld> {
    const trafficOf = this.trafficBySlice(options);
    const all = Array.from(this.slices, ([key, { accumulator }]) => {
      const { withheld } = givenSupport(modelOf(accumulator), trafficOf(key, options) ?? options).support;
      return withheld ? [[key, withheld] as const] : [];
    });
    return new Map(all.flat());
  }

  /** @internal A copy with each part as its labels support it. A slice whose figures are withheld is left empty. */
  supported(options: ReportOptions): SlicedAccumulator<A> {
    const trafficOf = this.trafficBySlice(options);
    const of = (accumulator: A, own = options): A | undefined => {
      const { events, support } = givenSupport(modelOf(accumulator), own);
      return support.withheld ? undefined : (events as object as A);
    };
    const copy = new SlicedAccumulator(this.make, this.options);
    copy.all = of(this.all) ?? this.make();
    copy.overflow = this.overflow && of(this.overflow, trafficOf(null, options));
    for (const [key, { accumulator, partial }] of this.slices) {
      const events = of(accumulator, trafficOf(key, options));
      copy.slices.set(key, { accumulator: events ?? this.make(), partial: partial || !events });
    }
    return copy;
  }

  toJSON(): Snapshot {
    const parts = this.parts((accumulator) => accumulator.toJSON());
    return slicedSnapshot(this.options, parts);
  }

  /** @internal */
  static restore(
    snapshot: Snapshot,
    restoreInner: (snapshot: unknown) => AnyAccumulator,
  ): SlicedAccumulator<AnyAccumulator> {
    const state = parse(Schema, snapshot);
    const empty = restoreInner(state.empty);
    // Merging into an empty one proves that each part has the same kind and options.
    const part = (inner: unknown): AnyAccumulator => empty.clone().merge(restoreInner(inner));
    const restored = new SlicedAccumulator(() => empty.clone(), state.options);
    restored.all = part(state.overall);
    restored.overflow = state.overflow === null ? undefined : part(state.overflow);
    for (const { key, partial, snapshot: inner } of state.slices) {
      const fits = !restored.slices.has(key) && restored.slices.size < state.options.maxSlices;
      demand(fits, "slice", key, "repeats or is past maxSlices");
      restored.slices.set(key, { accumulator: part(inner), partial });
    }
    return restored;
  }

  /** A sliced reference serves each slice with its own. The overflow, which is null, has no counterpart. */
  private optionsBySlice(given: ReportOptions | undefined): (slice: string | null) => ReportOptions | undefined {
    const hasMatrix = ["multiclass", "paired"].includes(String(Reflect.get(this.all, "kind")));
    const options = hasMatrix ? { ...given, maxMatrix: maxMatrixAmong(this.slices.size) } : given;
    const { reference, referenceTraffic } = options ?? {};
    if (!(reference instanceof SlicedAccumulator)) return () => options;
    const [theirs, ours] = [reference.options.by, this.options.by].map((by) => showList(by));
    if (theirs !== ours)
      throw new InvalidOptionError("reference", undefined, `is sliced by ${theirs}, and the traffic by ${ours}.`);
    const partOf = (whole: SlicedAccumulator<AnyAccumulator>, slice: string | null): AnyAccumulator =>
      (slice !== null && whole.slices.get(slice)?.accumulator) || whole.make();
    return (slice) => ({
      ...options,
      reference: partOf(reference, slice),
      referenceTraffic: referenceTraffic instanceof SlicedAccumulator ? partOf(referenceTraffic, slice) : undefined,
      isReferenceSlice: true,
    });
  }

  /** Each slice is a sample of its own traffic. One that is not whole in both goes by what all events support. */
  private trafficBySlice(
    given: ReportOptions = {},
  ): (slice: string | null, options?: ReportOptions) => ReportOptions | undefined {
    const { traffic } = given;
    if (traffic === undefined) return (_, options) => options;
    if (!(traffic instanceof SlicedAccumulator) || showList(traffic.options.by) !== showList(this.options.by))
      throw new InvalidOptionError("traffic", undefined, `must be sliced by ${showList(this.options.by)} too.`);
    const inherited = { ...givenSupport(modelOf(this.all), given).support, predictions: undefined };
    return (slice, options) => {
      const [ours, theirs] = [this, traffic].map(({ slices }) => (slice === null ? undefined : slices.get(slice)));
      return theirs && !theirs.partial && !ours?.partial
        ? { ...options, traffic: theirs.accumulator }
        : { ...options, inherited };
    };
  }

  private parts<T>(of: (accumulator: A, slice?: string | null) => T): SlicedParts<T> {
    return {
      empty: of(this.make(), null),
      overall: of(this.all),
      overflow: this.overflow && of(this.overflow, null),
      slices: Array.from(this.slices, ([key, { accumulator, partial }]) => ({
        key,
        partial,
        value: of(accumulator, key),
      })),
    };
  }

  private destination(key: string): A {
    const slice = this.slices.get(key);
    if (slice) return slice.accumulator;
    if (this.slices.size >= this.options.maxSlices) {
      this.overflow ??= this.make();
      return this.overflow;
    }
    const accumulator = this.make();
    this.slices.set(key, { accumulator, partial: false });
    return accumulator;
  }
}
