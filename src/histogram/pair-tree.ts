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

// A node's numbers: the sums of all under it, and then its own.
const [NEGATIVES, POSITIVES, ORDERED, ORDERED_SQUARES, MISORDERED, MISORDERED_SQUARES, UNKNOWN] = [0, 1, 2, 3, 4, 5, 6];
/** `OWN` is two places, by label. `ANCHOR` is any score in it, and `MIXED` is 1 once it has had another. */
const [OWN, ANCHOR, CUT, MIXED, NUMBERS] = [7, 9, 10, 11, 12];
// A node's links. Scores up to its cut are on the low side. Its level is the least shift at which all of it is one key.
const [LOW, HIGH, PARENT, LEVEL, LINKS] = [0, 1, 2, 3, 4];
/** No node. Its sums are all 0. */
const NONE = 0;

/**
 * Weights by label and score, with the sums of AUC kept up to date as they change. It is a trie over the keys of the
 * scores, and a change works out one path again from its children, so nothing is ever subtracted.
 */
export class PairTree {
  private numbers = new Float64Array(64 * NUMBERS);
  private links = new Int32Array(64 * LINKS);
  private root = NONE;
  private made = 1;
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
    while (links[node * LINKS + LEVEL] > level) {
      const child = links[node * LINKS + +(least > numbers[node * NUMBERS + CUT])];
      if (child === NONE) break;
      node = child;
    }
    const anchor = numbers[node * NUMBERS + ANCHOR];
    const apart = Math.max(level, separation(anchor, least));
    const own = links[node * LINKS + LEVEL];
    if (apart === level && own === level) {
      if (least !== anchor || greatest !== anchor) numbers[node * NUMBERS + MIXED] = 1;
      return node;
    }
    if (apart <= own) return this.attach(this.leaf(least, greatest, level), node);
    while (node !== this.root && links[links[node * LINKS + PARENT] * LINKS + LEVEL] < apart)
      node = links[node * LINKS + PARENT];
    const parent = links[node * LINKS + PARENT];
    const fresh = this.leaf(least, greatest, level);
    const above = apart === level ? fresh : this.leaf(Math.min(anchor, least), Math.max(anchor, least), apart);
    this.attach(node, this.attach(above, parent));
    return above === fresh ? fresh : this.attach(fresh, above);
  }

  weightOf(node: number, label: number): number {
    return this.numbers[node * NUMBERS + OWN + label];
  }

  /** Sets a node's own weight of one label. Follow it with `update`, or many with `updateAll`. */
  setWeight(node: number, label: number, weight: number): void {
    this.numbers[node * NUMBERS + OWN + label] = weight;
  }

  /** Brings the sums above a node up to date. One with no weight goes, and must then have nothing under it. */
  update(node: number): void {
    const { links } = this;
    const isEmpty = this.weightOf(node, 0) + this.weightOf(node, 1) === 0;
    for (let at = isEmpty ? this.remove(node) : node; at !== NONE; at = links[at * LINKS + PARENT]) this.sum(at);
  }

  updateAll(node = this.root): void {
    if (node === NONE) return;
    this.updateAll(this.links[node * LINKS + LOW]);
    this.updateAll(this.links[node * LINKS + HIGH]);
    this.sum(node);
  }

  /** The sums of all the weight, times some power of two. */
  sums(): PairSums {
    const { numbers } = this;
    const at = this.root * NUMBERS;
    const total = numbers[at + NEGATIVES] + numbers[at + POSITIVES];
    if (total > 0 && (total * this.unit > 2 ** 40 || total * this.unit < 2 ** -40)) {
      this.unit = 2 ** Math.min(1023, -Math.round(Math.log2(total)));
      this.updateAll();
    }
    return {
      tp: numbers[at + POSITIVES] * this.unit,
      fp: numbers[at + NEGATIVES] * this.unit,
      ordered: numbers[at + ORDERED],
      orderedSquares: numbers[at + ORDERED_SQUARES],
      misorderedSquares: numbers[at + MISORDERED_SQUARES],
      unknownPairs: numbers[at + UNKNOWN],
    };
  }

  /** A node's sums from its children's and its own weight. Each event's "above" grows by the same, so squares expand. */
  private sum(node: number): void {
    const { numbers, links, unit } = this;
    const at = node * NUMBERS;
    const low = links[node * LINKS + LOW] * NUMBERS;
    const high = links[node * LINKS + HIGH] * NUMBERS;
    const lowN = numbers[low + NEGATIVES] * unit;
    const lowP = numbers[low + POSITIVES] * unit;
    const overN = 2 * numbers[high + NEGATIVES] * unit;
    const overP = 2 * numbers[high + POSITIVES] * unit;
    numbers[at + NEGATIVES] = numbers[low + NEGATIVES] + numbers[high + NEGATIVES];
    numbers[at + POSITIVES] = numbers[low + POSITIVES] + numbers[high + POSITIVES];
    numbers[at + ORDERED] = numbers[high + ORDERED] + numbers[low + ORDERED] + lowN * overP;
    numbers[at + MISORDERED] = numbers[high + MISORDERED] + numbers[low + MISORDERED] + lowP * overN;
    numbers[at + ORDERED_SQUARES] =
      numbers[high + ORDERED_SQUARES] +
      numbers[low + ORDERED_SQUARES] +
      overP * (2 * numbers[low + ORDERED] + lowN * overP);
    numbers[at + MISORDERED_SQUARES] =
      numbers[high + MISORDERED_SQUARES] +
      numbers[low + MISORDERED_SQUARES] +
      overN * (2 * numbers[low + MISORDERED] + lowP * overN);
    numbers[at + UNKNOWN] = numbers[low + UNKNOWN] + numbers[high + UNKNOWN];
    if (numbers[at + OWN] + numbers[at + OWN + 1] > 0) this.addOwn(at);
  }

  /** A node's own weight is level with all that is under it. */
  private addOwn(at: number): void {
    const { numbers, unit } = this;
    const n = numbers[at + NEGATIVES] * unit;
    const p = numbers[at + POSITIVES] * unit;
    const ownN = numbers[at + OWN] * unit;
    const ownP = numbers[at + OWN + 1] * unit;
    numbers[at + ORDERED_SQUARES] += ownP * (2 * numbers[at + ORDERED] + n * ownP) + ownN * (p + ownP) * (p + ownP);
    numbers[at + MISORDERED_SQUARES] +=
      ownN * (2 * numbers[at + MISORDERED] + p * ownN) + ownP * (n + ownN) * (n + ownN);
    numbers[at + ORDERED] += n * ownP + ownN * (p + ownP);
    numbers[at + MISORDERED] += p * ownN + ownP * (n + ownN);
    numbers[at + UNKNOWN] += ownN * p + ownP * n + ownN * ownP * numbers[at + MIXED];
    numbers[at + NEGATIVES] += numbers[at + OWN];
    numbers[at + POSITIVES] += numbers[at + OWN + 1];
  }

  /** A node with no weight and no links. */
  private leaf(least: number, greatest: number, level: number): number {
    const node = this.spare.pop() ?? this.made++;
    if (node * LINKS === this.links.length) this.grow();
    const { numbers, links } = this;
    numbers[node * NUMBERS + ANCHOR] = least;
    numbers[node * NUMBERS + CUT] = level > this.shift ? cutBetween(least, greatest) : greatest;
    numbers[node * NUMBERS + MIXED] = +(least < greatest);
    links[node * LINKS + LOW] = NONE;
    links[node * LINKS + HIGH] = NONE;
    links[node * LINKS + LEVEL] = level;
    return node;
  }

  /** Puts a node under a parent, in the place of what was on its side. */
  private attach(node: number, parent: number): number {
    const { numbers, links } = this;
    links[node * LINKS + PARENT] = parent;
    if (parent === NONE) this.root = node;
    else links[parent * LINKS + +(numbers[node * NUMBERS + ANCHOR] > numbers[parent * NUMBERS + CUT])] = node;
    return node;
  }

  /** Takes out a node and its parent, which is then no fork. Returns the lowest node whose sums have changed. */
  private remove(node: number): number {
    const { links } = this;
    const parent = links[node * LINKS + PARENT];
    this.spare.push(node);
    if (parent === NONE) return this.attach(NONE, NONE);
    this.spare.push(parent);
    const above = links[parent * LINKS + PARENT];
    this.attach(links[parent * LINKS + +(links[parent * LINKS + LOW] === node)], above);
    return above;
  }

  private grow(): void {
    const { numbers, links } = this;
    this.numbers = new Float64Array(numbers.length * 2);
    this.links = new Int32Array(links.length * 2);
    this.numbers.set(numbers);
    this.links.set(links);
  }
}
