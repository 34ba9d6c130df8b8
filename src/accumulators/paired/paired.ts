import * as v from "valibot";
import { checkNames, numberOption } from "../../base/checks.js";
import { InvalidOptionError } from "../../base/errors.js";
import type { TaskAccumulator } from "../labelled.js";
import { asksForSupport, givenSupport, type Supported } from "../labelling/supported.js";
import { type Batch, eachEvent } from "../shared/batch.js";
import { ClassSchema } from "../shared/class-schema.js";
import { checkEvent, weightOf } from "../shared/fields.js";
import { makeEmpty } from "../shared/make.js";
import { checkMergeable, checkReportOptions, DEFAULT_CONFIDENCE, factorOption } from "../shared/options.js";
import { type FigureOf, type FigureOptions, type Figures, pickFigures } from "../shared/pick-figures.js";
import { Count, demand, parse, Pair as Sums, seal, storedOptions, storedPair } from "../shared/snapshot.js";
import { addInto, addWeight, scalePairs } from "../shared/sums.js";
import {
  type Accumulator,
  type AnyAccumulator,
  type EventOf,
  type ReportOf,
  type ReportOptions,
  type Snapshot,
  TASKS,
} from "../shared/types.js";
import { groupOf } from "./grouping.js";
import type { Schemas } from "./pair.js";
import {
  type AnyEvent,
  admit,
  cellsOf,
  clonedPair,
  haveSamePredictions,
  haveSameScores,
  mergedPair,
  type Output,
  ownEvent,
  type Pair,
  SIDES,
} from "./pair.js";
import { PairGroup } from "./pair-group.js";
import { type PairedReport, pairedReport } from "./paired-report.js";

/** How a `PairedAccumulator` groups its events. */
export interface PairedOptions {
  /** How many groups the intervals are worked out from. Default 32. */
  groups?: number;
  /** An event field, such as a user's id, whose events are not independent of each other. */
  cluster?: string;
}

/** One label, with what two models said. */
export interface PairedEvent<Event extends { label: unknown }> {
  label: Event["label"];
  baseline: Omit<Event, "label" | "weight">;
  candidate: Omit<Event, "label" | "weight">;
  weight?: number | undefined;
  id?: string | number | bigint | undefined;
}

/** Events as columns of one length. `baseline` and `candidate` each hold a model's columns. */
export interface PairedBatch extends Batch {
  label: ArrayLike<unknown>;
  baseline: Omit<Batch, "label">;
  candidate: Omit<Batch, "label">;
}

export const DEFAULT_GROUPS = 32;

/** The weights that are kept. The first four go by twice whether the baseline is right, plus whether the candidate is. */
const SUMS = ["bothWrong", "fixed", "broken", "bothRight", "otherScores", "otherPredictions"] as const;
const [FIXED, BROKEN, OTHER_SCORES, OTHER_PREDICTIONS] = [1, 2, 4, 5];

const Groups = v.array(v.nullable(v.strictTuple([v.unknown(), v.unknown()])));
const Schema = v.object({
  options: v.object({ groups: v.number(), cluster: v.nullable(v.string()) }),
  empty: v.unknown(),
  turn: Count,
  sums: v.object(v.entriesFromList(SUMS, Sums)),
  hashed: Groups,
  dealt: Groups,
});

/**
 * Compares two models on the same events, which shows far smaller differences than two separate intervals do.
 *
 * @example new PairedAccumulator(() => new BinaryAccumulator()).add({ label: 1, baseline: { score: 0.4 }, candidate: { score: 0.7 } }).report().changed.fixed // 1
 */
export class PairedAccumulator<A extends TaskAccumulator = TaskAccumulator>
  implements Accumulator<PairedEvent<EventOf<A> & { label: unknown }>, PairedReport<ReportOf<A>>>
{
  readonly kind = "paired";
  /** The options in force. */
  readonly options: { readonly groups: number; readonly cluster: string | undefined };
  /** @internal */
  count = 0;
  /** The groups of events with a cluster or an id, and of those that were dealt out in turn, which a merge goes on with. */
  private readonly hashed: (PairGroup | undefined)[];
  private readonly dealt: (PairGroup | undefined)[];
  private turn = 0;
  private schemas: Schemas;
  private readonly sums = new Float64Array(2 * SUMS.length);

  constructor(
    private readonly make: () => A,
    options: PairedOptions = {},
  ) {
    checkNames(options, ["groups", "cluster"]);
    const { groups = DEFAULT_GROUPS, cluster } = options;
    numberOption("groups", groups, "a whole number from 5 to 1000", (n) => Number.isInteger(n) && n >= 5 && n <= 1000);
    if (cluster !== undefined && (typeof cluster !== "string" || cluster === ""))
      throw new InvalidOptionError("cluster", cluster, "must name a field.");
    this.options = Object.freeze({ groups, cluster });
    const empty = makeEmpty(make);
    if (!TASKS.includes(empty?.kind)) {
      const problem =
        "must give a new binary, multiclass or multilabel accumulator. To slice, put a SlicedAccumulator outside.";
      throw new InvalidOptionError("make", undefined, problem);
    }
    this.schemas = [empty, make()].map((side) => new ClassSchema<TaskAccumulator>(side));
    [this.hashed, this.dealt] = [0, 1].map(() => new Array<PairGroup | undefined>(groups).fill(undefined));
  }

  /** @internal An accumulator that has met the baseline's classes, with no weight. */
  get schema(): TaskAccumulator {
    return this.schemas[0].accumulator;
  }

  /** The baseline's accumulator of all events, for its curves. It is a fresh copy. */
  baseline(): A {
    return this.whole(0);
  }

  /** The same for the candidate. */
  candidate(): A {
    return this.whole(1);
  }

  add<Event extends PairedEvent<EventOf<A> & { label: unknown }>>(event: Event): this {
    checkEvent(event);
    this.addTo(groupOf(event, this.options.cluster, this.options.groups), event);
    return this;
  }

  /** Adds every row, or throws with the first bad row's `index` and adds none. */
  addBatch<Columns extends PairedBatch>(batch: Columns): this {
    const { cluster, groups } = this.options;
    const fields = ["label", ...SIDES, "weight", "id", ...(cluster === undefined ? [] : [cluster])];
    const schemas = this.schemas.map((schema) => schema.clone());
    eachEvent<AnyEvent>(batch, fields, (event) => {
      groupOf(event, cluster, groups);
      weightOf(event.weight);
      if (this.schema.kind === "binary") cellsOf(this.schema, event);
      else admit(schemas, event);
    });
    eachEvent<AnyEvent>(batch, fields, (event) => this.addTo(groupOf(event, cluster, groups), event));
    return this;
  }

  /** @internal Adds an event to a group or, with -1, to the next in turn. */
  addTo(group: number, event: AnyEvent): void {
    const weight = weightOf(event.weight);
    const { schema } = this;
    const rights =
      schema.kind === "binary"
        ? this.foldBinary(group, event, cellsOf(schema, event), weight)
        : this.foldClasses(group, event, weight);
    const [baseline, candidate] = [event.baseline as Output, event.candidate as Output];
    this.count++;
    addWeight(this.sums, rights, weight);
    if (!haveSameScores(baseline, candidate)) addWeight(this.sums, OTHER_SCORES, weight);
    else if (!haveSamePredictions(baseline, candidate)) addWeight(this.sums, OTHER_PREDICTIONS, weight);
  }

  merge(other: this): this {
    checkMergeable(this, other);
    if (other === this) return this.merge(other.clone());
    const { groups } = this.options;
    this.schemas = this.schemas.map((schema, side) => schema.clone().merge(other.schemas[side].accumulator));
    for (let k = 0; k < groups; k++) {
      const [hashed, dealt, at] = [other.hashed[k], other.dealt[k], (k + this.turn) % groups];
      if (hashed) this.hashed[k] = new PairGroup(mergedPair(this.hashed[k]?.pair, hashed.pair));
      if (dealt) this.dealt[at] = new PairGroup(mergedPair(this.dealt[at]?.pair, dealt.pair));
    }
    this.turn = (this.turn + other.turn) % groups;
    this.count += other.count;
    addInto(this.sums, other.sums);
    return this;
  }

  clone(): this {
    return new PairedAccumulator(this.make, this.options).merge(this) as this;
  }

  scale(factor: number): this {
    scalePairs(this.sums, factorOption(factor));
    for (const side of this.all.flat()) side.scale(factor);
    return this;
  }

  /** Only some of the report's fields. */
  report<Figure extends FigureOf<PairedReport<ReportOf<A>>>>(
    options: ReportOptions & FigureOptions<Figure>,
  ): Figures<PairedReport<ReportOf<A>>, Figure>;
  /** Its differences always have intervals, at 95% unless `confidence` says otherwise. */
  report(options?: ReportOptions): PairedReport<ReportOf<A>>;
  report(options: ReportOptions = {}): object {
    checkReportOptions(options);
    const supportOf = (baseline: TaskAccumulator): Supported => {
      const supported = givenSupport(baseline, options);
      if (!supported.support.weights) return supported;
      const problem =
        "cannot weigh a comparison afterwards. Give each event the weight that its baseline's class has in classWeights.";
      throw new InvalidOptionError("labelSampling", options.labelSampling, problem);
    };
    return pickFigures(this.reportUnder(asksForSupport(options) ? supportOf : undefined, options), options);
  }

  /** @internal `report`, with what says how far the baseline's labels support it. */
  reportUnder(supportOf: ((baseline: TaskAccumulator) => Supported) | undefined, options: ReportOptions): PairedReport {
    const { sums, count } = this;
    const total = (at: number): number => sums[at] + sums[at + 2] + sums[at + 4] + sums[at + 6];
    const groups = this.hashed.flatMap((group, k) => {
      const [hashed, dealt] = [group?.pair, this.dealt[k]?.pair];
      const pair = hashed && dealt ? mergedPair(clonedPair(hashed), dealt) : (hashed ?? dealt);
      return pair ? [pair] : [];
    });
    const state = {
      empty: this.emptyPair(),
      groups,
      mostGroups: this.options.groups,
      count,
      changed: { fixed: sums[2 * FIXED], broken: sums[2 * BROKEN] },
      isPlain: this.options.cluster === undefined && total(0) === count && total(1) === count,
      scoresDiffer: sums[2 * OTHER_SCORES] > 0,
      outputsDiffer: sums[2 * OTHER_SCORES] + sums[2 * OTHER_PREDICTIONS] > 0,
    };
    const confidence = options.confidence ?? DEFAULT_CONFIDENCE;
    const plain = { ...options, confidence, figures: undefined, traffic: undefined, labelSampling: undefined };
    return pairedReport(state, plain, supportOf);
  }

  toJSON(): Snapshot {
    return seal(
      this.kind,
      this.state((side) => side.toJSON()),
    );
  }

  /** @internal Its state, with something in place of each accumulator. */
  state(store: (side: TaskAccumulator) => unknown): object {
    const stored = (groups: readonly (PairGroup | undefined)[]): unknown[] =>
      groups.map((group) => group?.pair.map(store) ?? null);
    return {
      options: storedOptions(this.options),
      empty: store(this.make()),
      turn: this.turn,
      sums: Object.fromEntries(SUMS.map((name, k) => [name, storedPair(this.sums, 2 * k)])),
      hashed: stored(this.hashed),
      dealt: stored(this.dealt),
    };
  }

  /** @internal Drops a binary model's scores, so that merges and reports cost little. */
  forgetScores(): void {
    for (const side of this.all.flat()) if (side.kind === "binary") side.forgetScores();
  }

  /** @internal */
  static restore(snapshot: object, restoreInner: (snapshot: unknown) => AnyAccumulator): PairedAccumulator {
    const { options, empty, turn, sums, ...lists } = parse(Schema, snapshot);
    const first = restoreInner(empty) as TaskAccumulator;
    const restored = new PairedAccumulator(() => first.clone(), { ...options, cluster: options.cluster ?? undefined });
    demand(turn < options.groups, "turn", turn, "is not one of the groups");
    for (const name of ["hashed", "dealt"] as const) {
      demand(lists[name].length === options.groups, name, undefined, "does not have one entry for each group");
      for (const [k, stored] of lists[name].entries()) {
        const pair = stored?.map(restoreInner) as Pair | undefined;
        if (!pair) continue;
        for (const side of pair) checkMergeable(first, side);
        demand(pair[0].count === pair[1].count, `${name}.${k}`, undefined, "has more events for one model");
        if (first.kind !== "binary") for (const side of [0, 1]) restored.schemas[side].merge(pair[side]);
        restored[name][k] = new PairGroup(pair);
        restored.count += pair[0].count;
      }
    }
    restored.turn = turn;
    restored.sums.set(SUMS.flatMap((name) => sums[name]));
    return restored;
  }

  private get all(): Pair[] {
    return [...this.hashed, ...this.dealt].flatMap((group) => (group ? [group.pair] : []));
  }

  private emptyPair(): Pair {
    return [this.make(), this.make()];
  }

  private whole(side: number): A {
    return this.all.reduce<AnyAccumulator>((sum, pair) => sum.merge(pair[side]), this.make()) as A;
  }

  private groupAt(group: number): PairGroup {
    const [list, at] = group < 0 ? [this.dealt, this.turn] : [this.hashed, group];
    if (group < 0) this.turn = (at + 1) % list.length;
    list[at] ??= new PairGroup(this.emptyPair());
    return list[at];
  }

  /** Returns twice whether the baseline is right, plus whether the candidate is. */
  private foldBinary(group: number, { baseline, candidate }: AnyEvent, cells: number, weight: number): number {
    type Scored = { score?: number };
    this.groupAt(group).addBinary(cells, (baseline as Scored).score, (candidate as Scored).score, weight);
    const agreements = ~(cells ^ (cells >> 1));
    return ((agreements >> 1) & 2) | (agreements & 1);
  }

  /** The same for many classes. */
  private foldClasses(group: number, event: AnyEvent, weight: number): number {
    const rights = admit(this.schemas, event);
    for (const [side, accumulator] of this.groupAt(group).pair.entries())
      (accumulator as AnyAccumulator).add(ownEvent(event, side, weight));
    return rights;
  }
}
