// Two simulated models on the same events, and how often a comparison tells them apart.

import { BinaryAccumulator, MulticlassAccumulator, PairedAccumulator } from "../../src/index.js";
import { normal, seeded, sigmoid } from "./simulate.js";

/**
 * Each model sees the label through noise that they share, and some of its own. `gain` makes the candidate better. With
 * `perUser`, so many rows in a row are one user's, and nearly alike.
 */
export function twoModels(seed, { rows = 2000, rate = 0.3, gain = 0, perUser = 1 } = {}) {
  const random = seeded(seed);
  let user;
  return Array.from({ length: rows }, (_, i) => {
    if (i % perUser === 0) user = { label: +(random() < rate), noise: [0, 1, 2].map(() => normal(random)) };
    const { label, noise } = user;
    const said = (k, gap) => ({
      score: sigmoid(1.5 * (noise[0] + 0.4 * noise[k] + 0.1 * normal(random) + gap * label) - 1.5),
    });
    return {
      label,
      baseline: said(1, 1.5),
      candidate: said(2, 1.5 + gain),
      user: `${seed} ${Math.floor(i / perUser)}`,
    };
  });
}

/** The same events in three classes, one of which is as rare as the positives were. */
function inThreeClasses(events) {
  const classOf = (isPositive, half) => (isPositive ? "rare" : half ? "b" : "c");
  const said = ({ score }, label) => ({ prediction: classOf(score >= 0.5, score < 0.3 === (label === "b")) });
  return events.map((event) => {
    const label = classOf(event.label, event.user.at(-1) % 2);
    return { label, baseline: said(event.baseline, label), candidate: said(event.candidate, label), user: event.user };
  });
}

export const comparisonOf = (events, options, make = () => new BinaryAccumulator()) =>
  events.reduce((sum, event) => sum.add(event), new PairedAccumulator(make, options)).report();

const differs = ({ verdict }) => verdict === "better" || verdict === "worse";

/** For five figures, the share of runs that find a difference at 95%. */
export function findingRates(runs, shape, options) {
  const found = { auc: 0, averagePrecision: 0, f1: 0, logLoss: 0, macroF1: 0 };
  for (let seed = 0; seed < runs; seed++) {
    const events = twoModels(seed, shape);
    const macroF1 = comparisonOf(inThreeClasses(events), options, () => new MulticlassAccumulator()).difference.macro
      .f1;
    const all = { ...comparisonOf(events, options).difference, macroF1 };
    for (const name in found) found[name] += differs(all[name]) / runs;
  }
  return found;
}

/** The candidate's AUC less the baseline's, with DeLong's paired standard error, from every pair of events. */
export function pairedDeLong(events) {
  const [negatives, positives] = [0, 1].map((label) => events.filter((event) => event.label === label));
  const [ofPositives, ofNegatives] = [positives, negatives].map(({ length }) => new Float64Array(length));
  for (let i = 0; i < positives.length; i++) {
    const [baseline, candidate] = [positives[i].baseline.score, positives[i].candidate.score];
    for (let k = 0; k < negatives.length; k++) {
      const gain =
        (Math.sign(candidate - negatives[k].candidate.score) - Math.sign(baseline - negatives[k].baseline.score)) / 2;
      ofPositives[i] += gain / negatives.length;
      ofNegatives[k] += gain / positives.length;
    }
  }
  const value = ofPositives.reduce((a, b) => a + b) / positives.length;
  const ofMean = (values) => values.reduce((sum, x) => sum + (x - value) ** 2, 0) / (values.length - 1) / values.length;
  return { value, standardError: Math.sqrt(ofMean(ofPositives) + ofMean(ofNegatives)) };
}

/** The share of runs in which each finds a slightly better model's AUC to be better. */
export function powers(runs) {
  const found = { ours: 0, deLong: 0 };
  for (let seed = 0; seed < runs; seed++) {
    const events = twoModels(seed, { gain: 0.08 });
    const { value, standardError } = pairedDeLong(events);
    found.ours += (comparisonOf(events).difference.auc.verdict === "better") / runs;
    found.deLong += (value > 1.96 * standardError) / runs;
  }
  return found;
}

export const SCENARIOS = [
  ["2,000 rows, 30% positives", {}],
  ["300 rows", { rows: 300 }],
  ["2,000 rows, 2% positives", { rate: 0.02 }],
  ["2,000 rows, ten a user, with cluster", { perUser: 10 }, { cluster: "user" }],
];
