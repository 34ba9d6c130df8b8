import { clamp, sum, unitScale } from "./arithmetic.js";
import { type ClassCounts, recall } from "./ratios.js";
import { kishSize, proportionSize, sizeFromError } from "./sample-size.js";

/** One occupied cell of a confusion matrix, with classes as indexes. */
export interface Cell {
  actual: number;
  predicted: number;
  weight: number;
  /** The sum of squared weights. */
  squares: number;
}

/** One class against the rest: weights, and sums of squared weights. */
export interface ClassTally extends ClassCounts {
  squares: ClassCounts;
}

type MatrixMetric = "accuracy" | "balancedAccuracy" | "mcc" | "kappa";

/** The figures that speak of a whole matrix. */
export interface MatrixFigures extends Record<MatrixMetric, number> {
  weight: number;
  baselineAccuracy: number;
  sizes: Record<MatrixMetric, number>;
}

/** A tally with nothing in it. */
export function emptyTally(): ClassTally {
  return { tp: 0, fp: 0, fn: 0, squares: { tp: 0, fp: 0, fn: 0 } };
}

/** Each class's hits, false alarms and misses. */
export function tallyClasses(cells: readonly Cell[], classCount: number): ClassTally[] {
  const tallies: ClassTally[] = [];
  while (tallies.length < classCount) tallies.push(emptyTally());
  for (const { actual, predicted, weight, squares } of cells) {
    if (actual === predicted) {
      tallies[actual].tp += weight;
      tallies[actual].squares.tp += squares;
    } else {
      tallies[actual].fn += weight;
      tallies[actual].squares.fn += squares;
      tallies[predicted].fp += weight;
      tallies[predicted].squares.fp += squares;
    }
  }
  return tallies;
}

/** The delta-method standard error of a figure, from its slope in each cell's weight. */
export function deltaError(cells: readonly Cell[], slope: (actual: number, predicted: number) => number): number {
  return Math.sqrt(sum(cells, (cell) => (Math.sqrt(cell.squares) * slope(cell.actual, cell.predicted)) ** 2));
}

/** The effective size of the rarest class that occurs as a label. */
export function rarestSize(tallies: readonly ClassTally[]): number {
  let least = Infinity;
  for (const { tp, fn, squares } of tallies) {
    if (tp + fn > 0) least = Math.min(least, kishSize(tp + fn, squares.tp + squares.fn));
  }
  return least === Infinity ? 0 : least;
}

/** For each entry, the sum of all the others. Taking it from the total would leave residue where 0 is meant. */
function others(values: readonly number[]): number[] {
  const result: number[] = [];
  for (let i = 0, before = 0; i < values.length; before += values[i++]) result.push(before);
  for (let i = values.length - 1, after = 0; i >= 0; after += values[i--]) result[i] += after;
  return result;
}

/** Accuracy, balanced accuracy, Matthews' correlation and Cohen's kappa, for any number of classes. */
export function matrixFigures(cells: readonly Cell[], tallies: readonly ClassTally[]): MatrixFigures {
  const right = sum(tallies, (tally) => tally.tp);
  const wrong = sum(tallies, (tally) => tally.fn);
  const weight = right + wrong;
  const unit = unitScale(weight);
  const actual = tallies.map(({ tp, fn }) => (tp + fn) * unit);
  const predicted = tallies.map(({ tp, fp }) => (tp + fp) * unit);
  const notActual = others(actual);
  const notPredicted = others(predicted);

  const covariance = sum(tallies, ({ tp, fp }, k) => tp * unit * notActual[k] - fp * unit * actual[k]);
  const actualSpread = sum(actual, (share, k) => share * notActual[k]);
  const predictedSpread = sum(predicted, (share, k) => share * notPredicted[k]);
  const chanceErrors = sum(actual, (share, k) => share * notPredicted[k]);
  const spread = Math.sqrt(actualSpread * predictedSpread) || Math.sqrt(actualSpread) * Math.sqrt(predictedSpread);
  const mcc = spread > 0 ? clamp(covariance / spread, -1, 1) : NaN;
  const kappa = chanceErrors > 0 ? clamp(covariance / chanceErrors, -1, 1) : NaN;
  const present = sum(tallies, ({ tp, fn }) => +(tp + fn > 0));
  const balancedAccuracy = sum(tallies, (tally) => recall(tally) || 0) / present;

  const covarianceSlope = (a: number, p: number): number =>
    ((a === p ? weight : 0) + right) * unit - predicted[a] - actual[p];
  const mccError = deltaError(cells, (a, p) => {
    const spreadSlope = notActual[a] / actualSpread + notPredicted[p] / predictedSpread;
    return unit * (covarianceSlope(a, p) / spread - mcc * spreadSlope);
  });
  const kappaError = deltaError(
    cells,
    (a, p) => (unit * (covarianceSlope(a, p) - kappa * (notPredicted[a] + notActual[p]))) / chanceErrors,
  );
  const balancedError = deltaError(cells, (a, p) =>
    actual[a] > 0 ? (unit * (+(a === p) - recall(tallies[a]))) / actual[a] / present : 0,
  );
  const rarest = rarestSize(tallies);
  const rightSquares = sum(tallies, (tally) => tally.squares.tp);
  const wrongSquares = sum(tallies, (tally) => tally.squares.fn);

  return {
    weight,
    accuracy: right / weight,
    baselineAccuracy: Math.min(1, tallies.reduce((most, { tp, fn }) => Math.max(most, tp + fn), 0) / weight),
    balancedAccuracy,
    mcc,
    kappa,
    sizes: {
      accuracy: proportionSize(right, rightSquares, wrong, wrongSquares),
      balancedAccuracy: sizeFromError("balancedAccuracy", balancedAccuracy, balancedError, rarest),
      mcc: sizeFromError("mcc", mcc, mccError, rarest),
      kappa: sizeFromError("kappa", kappa, kappaError, rarest),
    },
  };
}
