// Simulated payments, and the ways in which they come by their labels.

import { of } from "rxjs";
import { alertOn, BinaryAccumulator, MulticlassAccumulator, TrafficAccumulator } from "../../src/index.js";
import { seeded } from "./simulate.js";

export const THRESHOLD = 0.5;

/** A score is the true chance of fraud, and falls off steeply: about 2% are fraud, and the model flags 1.6%. */
const scoreAt = (place) => place ** 44;

export function payment(random) {
  const score = scoreAt(random());
  return { score, label: +(random() < score) };
}

/** The figures of all such payments, by summing over a fine grid. */
export const TRUTH = (() => {
  const steps = 200_000;
  let [tp, fp, fn, tn, ordered] = [0, 0, 0, 0, 0];
  for (let k = 0; k < steps; k++) {
    const score = scoreAt((k + 0.5) / steps);
    ordered += score * (fp + tn + (1 - score) / 2);
    if (score >= THRESHOLD) [tp, fp] = [tp + score, fp + 1 - score];
    else [fn, tn] = [fn + score, tn + 1 - score];
  }
  const [recall, specificity] = [tp / (tp + fn), tn / (tn + fp)];
  return {
    recall,
    specificity,
    precision: tp / (tp + fp),
    f1: (2 * tp) / (2 * tp + fp + fn),
    accuracy: (tp + tn) / steps,
    balancedAccuracy: (recall + specificity) / 2,
    mcc: (tp * tn - fp * fn) / Math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
    auc: ordered / ((tp + fn) * (fp + tn)),
  };
})();

/** The chance that an unflagged payment, and a flagged one, comes by its label. */
export const WAYS = {
  "chargebacks, settled": [1, 1],
  "blocked, but for 2%": [1, 0.02],
  "flagged reviewed, and a tenth of the rest": [0.1, 1],
  "flagged reviewed, and 2% of the rest": [0.02, 1],
};

/** Tickets of some classes, of which the first is far the commonest. */
export function ticketsOf(classes) {
  const shares = Array.from({ length: classes }, (_, k) => (k === 0 ? 0.9 : 0.1 / (classes - 1)));
  const recalls = shares.map((_, k) => (k === 0 ? 0.98 : 0.6 + (0.3 * k) / classes));
  const predicted = shares.map((share, k) => share * recalls[k]);
  // A missed ticket is taken for the commonest class, and a mistaken one of those for any other.
  for (let k = 1; k < classes; k++) {
    predicted[0] += shares[k] * (1 - recalls[k]);
    predicted[k] += (shares[0] * (1 - recalls[0])) / (classes - 1);
  }
  const mean = (of) => shares.reduce((sum, _, k) => sum + of(k), 0) / classes;
  const truth = {
    accuracy: classes * mean((k) => shares[k] * recalls[k]),
    "macro.recall": mean((k) => recalls[k]),
    "macro.precision": mean((k) => (shares[k] * recalls[k]) / predicted[k]),
    "macro.f1": mean((k) => (2 * shares[k] * recalls[k]) / (shares[k] + predicted[k])),
    "perClass.c1.recall": recalls[1],
  };
  const other = (random) => 1 + Math.floor(random() * (classes - 1));
  const ticket = (random) => {
    const k = random() < shares[0] ? 0 : other(random);
    return { label: `c${k}`, prediction: `c${random() < recalls[k] ? k : k === 0 ? other(random) : 0}` };
  };
  return { truth, ticket };
}

/** So many payments, labelled by chances such as those of `WAYS`. */
export function sampledPayments(size, chances, random) {
  const [labelled, traffic] = [new BinaryAccumulator(), new TrafficAccumulator({ task: "binary", maxBins: 64 })];
  for (let i = 0; i < size; i++) {
    const event = payment(random);
    traffic.add(event);
    if (random() < chances[+(event.score >= THRESHOLD)]) labelled.add(event);
  }
  return { labelled, traffic };
}

/** The same for tickets. The first chance is that of the commonest predicted class. */
export function sampledTickets(size, chances, random, { ticket }) {
  const [labelled, traffic] = [new MulticlassAccumulator(), new TrafficAccumulator({ task: "multiclass" })];
  for (let i = 0; i < size; i++) {
    const event = ticket(random);
    traffic.add(event);
    if (random() < chances[+(event.prediction !== "c0")]) labelled.add(event);
  }
  return { labelled, traffic };
}

function fires(report, rule) {
  let status;
  of(report)
    .pipe(alertOn(rule))
    .subscribe((alert) => {
      status = alert.status;
    });
  return status === "firing";
}

/**
 * For each figure of `truth`, over the runs that give it: its mean error, how often its 95% interval holds the truth and
 * how wide that is, and how often a rule at the truth fires, on the worse side.
 */
export function trial(sample, truth, runs, seed = 1) {
  const random = seeded(seed);
  const reports = Array.from({ length: runs }, () => {
    const { labelled, traffic } = sample(random);
    return labelled.report({ traffic, labelSampling: "by-prediction", confidence: 0.95 });
  });
  const results = Object.entries(truth).map(([metric, value]) => {
    const figureIn = (report) => metric.split(".").reduce((node, key) => node?.[key], report);
    const valueIn = (report) => figureIn(report)?.value ?? figureIn(report) ?? NaN;
    const given = reports.filter((report) => !Number.isNaN(valueIn(report)));
    const mean = (of) => given.reduce((sum, report) => sum + of(report), 0) / given.length;
    const result = {
      given: given.length / runs,
      bias: mean((report) => valueIn(report) - value),
      holds: mean(({ intervals: { [metric]: own } }) => own.lower <= value && value <= own.upper),
      width: mean(({ intervals: { [metric]: own } }) => own.upper - own.lower),
      falseAlarms: Math.max(
        ...["below", "above"].map((side) => mean((report) => fires(report, { metric, [side]: value }))),
      ),
    };
    return [metric, result];
  });
  return Object.fromEntries(results);
}
