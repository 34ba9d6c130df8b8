import {
  BinaryAccumulator,
  MulticlassAccumulator,
  MultilabelAccumulator,
  PairedAccumulator,
  SlicedAccumulator,
  TrafficAccumulator,
} from "../../src/index.js";
import { fill } from "./check.js";
import { CROWDED, events } from "./simulate.js";

/** One small accumulator of each kind, from simulated events. */
export function samples() {
  const base = events(40).map((e, i) => ({ ...e, weight: 1 + (i % 3) / 2, region: "abc"[i % 3] }));
  const scores = (e) => ({ cat: e.score, dog: 1 - e.score });
  return {
    binary: fill(new BinaryAccumulator({ maxBins: 8, positive: 1, negative: 0 }), base),
    multiclass: fill(
      new MulticlassAccumulator({ maxBins: 8, topK: 1 }),
      base.map((e) => ({ label: e.label ? "cat" : "dog", scores: scores(e) })),
    ),
    multilabel: fill(
      new MultilabelAccumulator({ maxBins: 8 }),
      base.map((e) => ({ label: e.label ? ["cat", "dog"] : [], scores: scores(e) })),
    ),
    sliced: fill(
      new SlicedAccumulator(() => new BinaryAccumulator({ maxBins: 4 }), { by: "region", maxSlices: 2 }),
      base,
    ),
  };
}

/** The same for predictions with no labels. */
export const trafficSample = () =>
  fill(new TrafficAccumulator({ maxBins: 8, positive: 1 }), [...events(40), { prediction: 1, weight: 2.5 }]);

/** The same for two models, with and without ids. */
export const pairedSample = () =>
  fill(
    new PairedAccumulator(() => new BinaryAccumulator({ maxBins: 4 }), { groups: 5 }),
    events(40).map(({ label, score }, i) => ({
      label,
      baseline: { score },
      candidate: { score: score ** 2 },
      id: i < 2 ? i : undefined,
    })),
  );

/** The same with the options that make a snapshot version 2. */
export const lenientSample = () =>
  fill(new MulticlassAccumulator({ maxBins: 4, classes: ["cat", "dog"], other: "junk", sparseScores: true }), [
    { label: "cat", scores: { cat: 0.9 } },
    { label: "dog", prediction: "I cannot say" },
    { label: "dog", scores: { cat: 0.4, dog: 0.6 }, weight: 2 },
  ]);

/** A user's own accumulator: the ids of its events. It counts the merges made on all of its kind. */
export class Ids {
  static merges = 0;
  constructor(public ids = []) {}
  add({ id }) {
    this.ids.push(id);
    return this;
  }
  merge(other) {
    Ids.merges++;
    this.ids = this.ids.concat(other.ids);
    return this;
  }
  clone() {
    return new Ids([...this.ids]);
  }
  report() {
    return this.ids.toSorted((a, b) => a - b);
  }
  toJSON() {
    return { format: "metricfold", version: 1, kind: "ids", ids: this.report() };
  }
  static restore = (snapshot) => new Ids([...snapshot.ids]);
}

/** One whose histogram has detail, with some of it loose. */
export const crowdedSample = () =>
  events(2000, CROWDED).reduce((sum, event) => sum.add(event), new BinaryAccumulator({ maxBins: 64 }));
