import { cutBetween, separation } from "./key.js";

/** What AUC is made from. A weight "above" an event is counted twice, and one that is level with it once. */
export interface PairSums {
  /** The positive and the negative weight. */
  tp: number;
  fp: number;
  /** Over the negatives: the positive weight above, and its square. */
  ordered: number;
  orderedSquares: number;
  /** Over the positives: the square of the negative weight above. */
  misorderedSquares: number;
  /** The pairs of a positive and a negative whose order is not known. They count as level. */
  unknownPairs: number;
}

// A node is the offset of its 16 numbers, so `|` finds one of them. The first are the sums of all that is under it.
const NEGATIVES = 0;
const POSITIVES = 1;
const ORDERED = 2;
const ORDERED_SQUARES = 3;
const MISORDERED = 4;
const MISORDERED_SQUARES = 5;
const UNKNOWN = 6;
/** Its own weight, in two places by label. */
const OWN = 8;
/** Any score in it, and 1 once it has had another. */
const ANCHOR = 10;
const MIXED = 11;
/** Scores up to this are on its low side. */
const CUT = 12;
export const NODE_SIZE = 16;
const SIZE = NODE_SIZE;
// Its links are whole numbers in the same bytes, counted from twice its offset. One fetch from memory then brings both.
const LOW = 26;
const HIGH = 27;
const PARENT = 28;
/** The least shift at which all of it is one key. */
const LEVEL = 29;
/** No node. Its sums are all 0. */
const NONE = 0;

/** Where one of a node's links is. `| 0` keeps V8 from checking for overflow. */
const link = (node: number, which: number): number => ((node << 1) + which) | 0;

/**
 * Weights by label and score, with the sums of AUC kept up to date as they change. It is a trie over the keys of the
 * scores, and a change works out one path again from its children, so nothing is ever subtracted.
 */
export class PairTree {
  private numbers = new Float64Array(64 * SIZE);
  private links = new Int32Array(this.numbers.buffer);
  private root = NONE;
  private latest = NONE;
  private readonly spare: number[] = [];
  /** A power of two that keeps products of weights finite. */
  private unit = 1;

  /** Scores that have one key at `shift` share a node. */
  constructor(private readonly shift = 0) {}

  /** The node for weight that lies somewhere from `least` to `greatest`. It is made if there is none. */
  nodeFor(least: number, greatest = least): number {
    const { numbers, links } = this;
    const level = least === greatest ? this.shift : Math.max(this.shift, separation(least, greatest));
    let node = this.root;
    if (node === NONE) return this.attach(this.leaf(least, greatest, level), NONE);
    while (links[link(node, LEVEL)] > level) {
      const child = links[link(node, LOW + +(least > numbers[node + CUT]))];
      if (child === NONE) break;
      node = child;
    }
    const anchor = numbers[node + ANCHOR];
    const apart = Math.max(level, separation(anchor, least));
    const own = links[link(node, LEVEL)];
    if (apart === level && own === level) {
      if (least !== anchor || greatest !== anchor) numbers[node + MIXED] = 1;
      return node;
    }
    if (apart <= own) return this.attach(this.leaf(least, greatest, level), node);
    while (node !== this.root && links[link(links[link(node, PARENT)], LEVEL)] < apart)
      node = links[link(node, PARENT)];
    const parent = links[link(node, PARENT)];
    const fresh = this.leaf(least, greatest, level);
    const above = apart === level ? fresh : this.leaf(Math.min(anchor, least), Math.max(anchor, least), apart);
    this.attach(node, this.attach(above, parent));
    return above === fresh ? fresh : this.attach(fresh, above);
  }

  /** A score that a node was made for. */
  scoreOf(node: number): number {
    return this.numbers[node + ANCHOR];
  }

  weightOf(node: number, label: number): number {
    return this.numbers[node + OWN + label];
  }

  /** Sets a node's own weight of one label. Follow it with `update`, or many with `updateAll`. */
  setWeight(node: number, label: number, weight: number): void {
    this.numbers[node + OWN + label] = weight;
  }

  /** Brings the sums above a node up to date. One with no weight goes, and must then have nothing under it. */
  update(node: number): void {
    const { links } = this;
    const isEmpty = this.weightOf(node, 0) + this.weightOf(node, 1) === 0;
    for (let at = isEmpty ? this.remove(node) : node; at !== NONE; at = links[link(at, PARENT)]) this.sum(at);
  }

  updateAll(node = this.root): void {
    if (node === NONE) return;
    this.updateAll(this.links[link(node, LOW)]);
    this.updateAll(this.links[link(node, HIGH)]);
    this.sum(node);
  }

  /** The sums of all the weight, times some power of two. */
  sums(): PairSums {
    const { numbers } = this;
    const at = this.root;
    const total = numbers[at | NEGATIVES] + numbers[at | POSITIVES];
    if (total > 0 && (total * this.unit > 2 ** 40 || total * this.unit < 2 ** -40)) {
      this.unit = 2 ** Math.min(1023, -Math.round(Math.log2(total)));
      this.updateAll();
    }
    return {
      tp: numbers[at | POSITIVES] * this.unit,
      fp: numbers[at | NEGATIVES] * this.unit,
      ordered: numbers[at | ORDERED],
      orderedSquares: numbers[at | ORDERED_SQUARES],
      misorderedSquares: numbers[at | MISORDERED_SQUARES],
      unknownPairs: numbers[at | UNKNOWN],
    };
  }

  /** A node's sums from its children's and its own weight. Each event's "above" grows by the same, so squares expand. */
  private sum(at: number): void {
    const { numbers, links, unit } = this;
    const low = links[link(at, LOW)];
    const high = links[link(at, HIGH)];
    const lowN = numbers[low | NEGATIVES];
    const lowP = numbers[low | POSITIVES];
    const highN = numbers[high | NEGATIVES];
    const highP = numbers[high | POSITIVES];
    const ordered = numbers[low | ORDERED];
    const misordered = numbers[low | MISORDERED];
    const overN = 2 * (highN * unit);
    const overP = 2 * (highP * unit);
    const moreOrdered = lowN * unit * overP;
    const moreMisordered = lowP * unit * overN;
    numbers[at | NEGATIVES] = lowN + highN;
    numbers[at | POSITIVES] = lowP + highP;
    numbers[at | ORDERED] = numbers[high | ORDERED] + ordered + moreOrdered;
    numbers[at | MISORDERED] = numbers[high | MISORDERED] + misordered + moreMisordered;
    numbers[at | ORDERED_SQUARES] =
      numbers[high | ORDERED_SQUARES] + numbers[low | ORDERED_SQUARES] + overP * (2 * ordered + moreOrdered);
    numbers[at | MISORDERED_SQUARES] =
      numbers[high | MISORDERED_SQUARES] +
      numbers[low | MISORDERED_SQUARES] +
      overN * (2 * misordered + moreMisordered);
    numbers[at | UNKNOWN] = numbers[low | UNKNOWN] + numbers[high | UNKNOWN];
    if (numbers[at | OWN] + numbers[at + OWN + 1] > 0) this.addOwn(at);
  }

  /** A node's own weight is level with all that is under it. */
  private addOwn(at: number): void {
    const { numbers, unit } = this;
    const n = numbers[at | NEGATIVES] * unit;
    const p = numbers[at | POSITIVES] * unit;
    const ownN = numbers[at | OWN] * unit;
    const ownP = numbers[at + OWN + 1] * unit;
    numbers[at | ORDERED_SQUARES] += ownP * (2 * numbers[at | ORDERED] + n * ownP) + ownN * (p + ownP) * (p + ownP);
    numbers[at | MISORDERED_SQUARES] +=
      ownN * (2 * numbers[at | MISORDERED] + p * ownN) + ownP * (n + ownN) * (n + ownN);
    numbers[at | ORDERED] += n * ownP + ownN * (p + ownP);
    numbers[at | MISORDERED] += p * ownN + ownP * (n + ownN);
    numbers[at | UNKNOWN] += ownN * p + ownP * n + ownN * ownP * numbers[at | MIXED];
    numbers[at | NEGATIVES] += numbers[at | OWN];
    numbers[at | POSITIVES] += numbers[at + OWN + 1];
  }

  /** A node with no weight and no links. */
  private leaf(least: number, greatest: number, level: number): number {
    const node = this.spare.pop() ?? this.extend();
    const { numbers, links } = this;
    numbers[node + ANCHOR] = least;
    numbers[node + CUT] = level > this.shift ? cutBetween(least, greatest) : greatest;
    numbers[node + MIXED] = +(least < greatest);
    links[link(node, LOW)] = NONE;
    links[link(node, HIGH)] = NONE;
    links[link(node, LEVEL)] = level;
    return node;
  }

  /** Puts a node under a parent, in the place of what was on its side. */
  private attach(node: number, parent: number): number {
    const { numbers, links } = this;
    links[link(node, PARENT)] = parent;
    if (parent === NONE) this.root = node;
    else links[link(parent, LOW + +(numbers[node + ANCHOR] > numbers[parent + CUT]))] = node;
    return node;
  }

  /** Takes out a node and its parent, which is then no fork. Returns the lowest node whose sums have changed. */
  private remove(node: number): number {
    const { links } = this;
    const parent = links[link(node, PARENT)];
    this.spare.push(node);
    if (parent === NONE) return this.attach(NONE, NONE);
    this.spare.push(parent);
    const above = links[link(parent, PARENT)];
    this.attach(links[link(parent, LOW + +(links[link(parent, LOW)] === node))], above);
    return above;
  }

  /** Room for one more node. */
  private extend(): number {
    this.latest += SIZE;
    if (this.latest === this.numbers.length) {
      const grown = new Float64Array(2 * this.latest);
      grown.set(this.numbers);
      this.numbers = grown;
      this.links = new Int32Array(grown.buffer);
    }
    return this.latest;
  }
}
