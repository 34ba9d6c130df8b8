import { isDeepStrictEqual } from "node:util";
import type { MulticlassAccumulator } from "../../../accumulators/classes/multiclass.js";
import type { TaskAccumulator } from "../../../accumulators/labelled.js";
import { restoreTrusted } from "../../../accumulators/restore.js";
import type { Snapshot } from "../../../accumulators/shared/types.js";
import { type BuiltIn, maker, type Recipe } from "../../../accumulators/tasks.js";
import { sum } from "../../../metrics/arithmetic.js";
import { binaryRows, classRows, type RowFormat, type RowNames } from "./quality-rows.js";
import type { Packed, Tally, TallyKind } from "./tally.js";

/** The most numbers that stay rows, however large the histograms are. */
const MAX_HEAVY = 2 ** 22;

/** A task's snapshot, less its options and bins, and how many of its events replicas counted. */
interface QualityData {
  snapshot: Snapshot;
  sent: number;
}

/** A copy of a task's snapshot with something else in place of each histogram's bins. */
function mapBins<From, To>(snapshot: Snapshot, change: (bins: From) => To): Snapshot {
  const changed = (summary: unknown): unknown => {
    if (!summary) return summary;
    const { bins, detail } = summary as { bins: From; detail?: { bins: From; loose: From } };
    return {
      ...summary,
      bins: change(bins),
      detail: detail && { bins: change(detail.bins), loose: change(detail.loose) },
    };
  };
  return {
    ...snapshot,
    scores: changed(snapshot.scores),
    confidence: changed(snapshot.confidence),
    classScores: (snapshot.classScores as unknown[] | undefined)?.map(changed),
  };
}

/** The options are left out, so that a cell merges under whatever threshold the model has by then. */
function pack(whole: Snapshot, sent: number): Packed {
  const lists: number[][] = [];
  const snapshot = mapBins(
    { ...whole, options: undefined, checksum: undefined, shards: undefined },
    (bins: number[]) => {
      lists.push(bins);
      return bins.length;
    },
  );
  const numbers = new Float64Array(sum(lists, (bins) => bins.length));
  let at = 0;
  for (const bins of lists) {
    numbers.set(bins, at);
    at += bins.length;
  }
  return { data: { snapshot, sent } satisfies QualityData, numbers };
}

/** Labelled events. */
export class QualityTally implements Tally {
  /** How many of them replicas counted. The rest are in the traffic too. */
  sent = 0;

  constructor(
    readonly accumulator: TaskAccumulator,
    private readonly kind: QualityKind,
  ) {}

  addRows(rows: ArrayLike<number>, from: number): number {
    return this.kind.rows.addTo(this.accumulator, rows, from);
  }

  addPacked(packed: Packed): void {
    (this.accumulator as BuiltIn).merge(this.kind.unpack(packed) as BuiltIn);
    this.sent += (packed.data as QualityData).sent;
  }

  pack(): Packed {
    return pack(this.accumulator.toJSON(), this.sent);
  }
}

/** How a model's labelled events become rows, and rows a tally. */
export class QualityKind implements TallyKind<QualityTally> {
  readonly rows: RowFormat;
  private readonly makeAccumulator: () => TaskAccumulator;
  private readonly maxBins: number;
  private readonly isSparse: boolean;
  private twin: QualityKind | undefined;
  private readonly options: { classes?: string[] | null; other?: string };

  constructor(
    private readonly recipe: Recipe,
    readonly names: RowNames = { classes: [], scored: [] },
    private readonly readsScores = true,
  ) {
    this.makeAccumulator = maker({ ...recipe, by: [] }) as () => TaskAccumulator;
    const empty = this.makeAccumulator();
    this.rows =
      empty.kind === "binary"
        ? binaryRows(empty.options, readsScores)
        : classRows(names, empty.options, empty.kind === "multilabel", readsScores);
    this.maxBins = empty.options.maxBins;
    this.isSparse = recipe.options.sparseScores ?? false;
    this.options = empty.toJSON().options as object;
  }

  get heavy(): number {
    const scored = this.isSparse ? this.names.classes : this.names.scored;
    return Math.min(MAX_HEAVY, 4 * this.maxBins * (1 + scored.length));
  }

  /**
   * The same for a reader that needs only the decisions. Its tallies of one class an event know only the classes that
   * they have met, since an hour of a slice has few.
   */
  get unscored(): QualityKind {
    const { task, options } = this.recipe;
    const classes = task === "multiclass" && options.other === undefined ? { classes: undefined } : {};
    this.twin ??= new QualityKind({ ...this.recipe, options: { ...options, ...classes } }, this.names, false);
    return this.twin;
  }

  make(): QualityTally {
    return new QualityTally(this.makeAccumulator(), this);
  }

  packSnapshot(snapshot: Snapshot, isSent: boolean): Packed {
    return pack(snapshot, isSent ? (snapshot.count as number) : 0);
  }

  /** The accumulator that was packed. */
  unpack({ data, numbers }: Packed): TaskAccumulator {
    let at = 0;
    const whole = mapBins((data as QualityData).snapshot, (length: number) => {
      at += length;
      return numbers.subarray(at - length, at);
    });
    return this.restore(this.readsScores ? whole : { ...whole, classScores: [], unmetScores: undefined });
  }

  /** The accumulator of a task's snapshot that has been checked, under the model's present options. It may have fewer classes. */
  restore(snapshot: Snapshot): TaskAccumulator {
    const { options } = this;
    const own = (snapshot.classes as string[] | undefined)?.filter((name) => name !== options.other) ?? [];
    if (!options.classes || isDeepStrictEqual(own, options.classes))
      return restoreTrusted({ ...snapshot, options }) as TaskAccumulator;
    const narrow = restoreTrusted({ ...snapshot, options: { ...options, classes: own.length > 0 ? own : null } });
    return (this.makeAccumulator() as MulticlassAccumulator).absorb(narrow as MulticlassAccumulator);
  }
}
