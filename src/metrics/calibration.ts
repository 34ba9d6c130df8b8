/** Probabilities are grouped in tenths: [0, 0.1], (0.1, 0.2], and so on. */
export const CALIBRATION_BINS = 10;

/** One group of the reliability curve. A calibrated model has `observedRate` near `meanScore`. */
export interface ReliabilityPoint {
  lower: number;
  upper: number;
  weight: number;
  meanScore: number;
  observedRate: number;
}

// A tally holds three sums a group: negative weight, positive weight, and weight times score.

/** The groups that hold any weight, by rising score. */
export function reliabilityCurve(tally: ArrayLike<number>): ReliabilityPoint[] {
  const points: ReliabilityPoint[] = [];
  for (let bin = 0; bin < CALIBRATION_BINS; bin++) {
    const weight = tally[bin * 3] + tally[bin * 3 + 1];
    if (weight === 0) continue;
    points.push({
      lower: bin / CALIBRATION_BINS,
      upper: (bin + 1) / CALIBRATION_BINS,
      weight,
      meanScore: tally[bin * 3 + 2] / weight,
      observedRate: tally[bin * 3 + 1] / weight,
    });
  }
  return points;
}

/** The weighted mean gap between score and observed rate over the groups. NaN when there are none. */
export function expectedCalibrationError(tally: ArrayLike<number>): number {
  let gap = 0;
  let weight = 0;
  for (let at = 0; at < CALIBRATION_BINS * 3; at += 3) {
    gap += Math.abs(tally[at + 1] - tally[at + 2]);
    weight += tally[at] + tally[at + 1];
  }
  return gap / weight;
}
