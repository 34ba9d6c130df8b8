import { concat, LAYOUT } from "../../histogram/bins.js";
import { WIDE } from "../../histogram/crowding.js";
import { PairTree } from "../../histogram/pair-tree.js";
import { type Auc, aucOf } from "../../metrics/ranking.js";
import { kishSize, sizeFromError } from "../../metrics/sample-size.js";
import type { ScoreSummary } from "../shared/score-summary.js";
import { addWeight } from "../shared/sums.js";

const { STRIDE, LEAST, GREATEST } = LAYOUT;
/** A tree is built once reads are at most so many events apart, and dropped once they are the second number apart. */
const [FREQUENT, RARE] = [64, 1024];

/** An AUC, with its effective sample size. */
export interface SizedAuc {
  auc: Auc;
  readonly size: number;
}

/** The size is seldom asked for, so it is worked out only then. */
class AucOfSizes implements SizedAuc {
  constructor(
    readonly auc: Auc,
    private readonly rarer: number,
  ) {}

  get size(): number {
    return sizeFromError("auc", this.auc.value, this.auc.standardError, this.rarer);
  }
}

/** The AUC of a tree. `pairs` has a weight and a sum of squares for its negatives, then for its positives. */
export function aucOfTree(tree: PairTree, pairs: ArrayLike<number>): SizedAuc {
  const negatives = kishSize(pairs[0], pairs[1]);
  const positives = kishSize(pairs[2], pairs[3]);
  return new AucOfSizes(aucOf(tree.sums(), positives, negatives), Math.min(positives, negatives));
}

/**
 * Reads a summary's AUC in logarithmic time, while reads are frequent. It mirrors the bins in a tree, and so gives their
 * AUC. Where those are too coarse it starts from the detail, and keeps each later event's own score until it starts again.
 */
export class LiveAuc {
  private tree: PairTree | undefined = undefined;
  private pairs: Float64Array = new Float64Array(4);
  private isDetailed = false;
  /** How many more bins the tree may get. */
  private room = 0;
  private unread = 0;

  constructor(
    private readonly scores: ScoreSummary,
    private readonly maxBins: number,
  ) {}

  /** Call it for each event that the summary gets. */
  add(score: number, label: number, weight: number): void {
    if (++this.unread > RARE) this.tree = undefined;
    const { tree } = this;
    if (tree === undefined || weight === 0) return;
    const node = tree.nodeFor(score);
    const before = tree.weightOf(node, label);
    if (this.isDetailed || before + tree.weightOf(node, 1 - label) === 0) this.room--;
    tree.setWeight(node, label, before + weight);
    tree.update(node);
    addWeight(this.pairs, label, weight);
  }

  read(): SizedAuc {
    const isFrequent = this.unread > 0 && this.unread <= FREQUENT;
    this.unread = 0;
    if (this.room < 0) this.tree = undefined;
    if (this.tree === undefined && !isFrequent) return this.scores.ranking();
    const read = aucOfTree(this.tree ?? this.build(false), this.pairs);
    const isWide = ((read.auc.upper - read.auc.lower) / 2) * this.maxBins > WIDE;
    return isWide && !this.isDetailed ? aucOfTree(this.build(true), this.pairs) : read;
  }

  private build(isDetailed: boolean): PairTree {
    const { scores, maxBins } = this;
    const detailed = isDetailed ? scores.detailed() : undefined;
    const bins = detailed ? concat([detailed.bins, detailed.loose]) : scores.bins();
    const tree = new PairTree(isDetailed ? 0 : scores.shift);
    for (let at = 0; at < bins.length; at += STRIDE) {
      const node = tree.nodeFor(bins[at + LEAST], bins[at + GREATEST]);
      for (let label = 0; label < 2; label++)
        tree.setWeight(node, label, tree.weightOf(node, label) + bins[at + label]);
    }
    tree.updateAll();
    this.tree = tree;
    this.pairs = scores.pairs();
    this.isDetailed = isDetailed;
    this.room = isDetailed ? 4 * maxBins : maxBins - bins.length / STRIDE;
    return tree;
  }
}
