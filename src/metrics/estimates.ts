// Figures without labels: each score is taken to be positive as often as it was among some labelled events.

import type { Bins } from "../histogram/bins.js";
import { sum } from "./arithmetic.js";
import { weightAt, weightIn } from "./drift.js";
import type { Calibration, Step } from "./isotonic.js";
import { ranking } from "./ranking.js";
import type { BinaryCounts } from "./ratios.js";
import { proportionSize, shareScale, sizeFromError } from "./sample-size.js";

/** An estimated figure. Its effective sample size allows for chance in the traffic and in the calibration. */
export interface Estimate {
  value: number;
  size: number;
}

/** The shares of some traffic that lie on one step of a calibration. */
interface Group extends Step {
  unflagged: number;
  flagged: number;
}

/** Unlabelled traffic, laid over a calibration. */
export interface Calibrated {
  groups: Group[];
  /** The share of the traffic that one unflagged event is, and one flagged. */
  units: number[];
}

type Cell = keyof BinaryCounts;

/** The cells that count for a ratio, and those that count against it. */
const RATIOS = {
  accuracy: { hits: ["tp", "tn"], misses: ["fp", "fn"] },
  precision: { hits: ["tp"], misses: ["fp"] },
  recall: { hits: ["tp"], misses: ["fn"] },
  f1: { hits: ["tp"], misses: ["fp", "fn"] },
} satisfies Record<string, Record<"hits" | "misses", Cell[]>>;

/**
 * Lays traffic, whose bins hold unflagged and flagged weight, over a calibration. A bin that covers several of the
 * calibration's is spread as their weight is. `units` are what one unflagged and one flagged event weigh.
 */
export function calibrated(
  traffic: Bins,
  units: readonly number[],
  { bins, steps, stepOfBin }: Calibration,
): Calibrated {
  const total = weightIn(traffic);
  const groups = steps.map(({ rate, variance }) => ({ rate, variance, unflagged: 0, flagged: 0 }));
  const place = (at: number, step: number, share: number): void => {
    groups[step].unflagged += (traffic[at] / total) * share;
    groups[step].flagged += (traffic[at + 1] / total) * share;
  };
  for (let at = 0, from = 0; at < traffic.length; at += 4) {
    const [least, greatest] = [traffic[at + 2], traffic[at + 3]];
    while (bins[from + 3] < least) from += 4;
    let [to, covered] = [from, 0];
    for (; bins[to + 2] <= greatest; to += 4) covered += weightAt(bins, to);
    for (let k = from; k < to; k += 4) place(at, stepOfBin[k / 4], weightAt(bins, k) / covered);
    if (to > from) continue;
    if (from === 0 || from === bins.length) place(at, from === 0 ? 0 : steps.length - 1, 1);
    else place(at, stepOfBin[from / 4 - +(least - bins[from - 1] < bins[from + 2] - greatest)], 1);
  }
  return { groups, units: units.map((unit) => unit / total) };
}

/** The size behind a share, from that of the traffic alone and the share's slope in each group's rate. */
function sizeWith(groups: readonly Group[], share: number, size: number, slope: (group: Group) => number): number {
  const variance = sum(groups, (group) => slope(group) ** 2 * group.variance);
  // A share of 0 or 1 has no spread of its own to set the calibration's error against.
  const spread = Math.max(share * (1 - share), Math.sqrt(variance));
  return 1 / (1 / size + (variance > 0 ? variance / spread : 0)) || 0;
}

/** The accuracy, precision, recall or F1 of the expected counts. */
export function estimatedRatio(name: keyof typeof RATIOS, { groups, units }: Calibrated): Estimate {
  const { hits, misses }: Record<string, Cell[]> = RATIOS[name];
  const expected: BinaryCounts = {
    tp: sum(groups, ({ flagged, rate }) => flagged * rate),
    fp: sum(groups, ({ flagged, rate }) => flagged * (1 - rate)),
    fn: sum(groups, ({ unflagged, rate }) => unflagged * rate),
    tn: sum(groups, ({ unflagged, rate }) => unflagged * (1 - rate)),
  };
  const weight = (cells: Cell[]): number => sum(cells, (cell) => expected[cell]);
  const squares = (cells: Cell[]): number =>
    sum(cells, (cell) => expected[cell] * units[+(cell === "tp" || cell === "fp")]);
  const total = weight(hits) + weight(misses);
  const share = weight(hits) / total;
  const slopeIn = (cell: Cell): number =>
    (hits.includes(cell) ? 1 - share : misses.includes(cell) ? -share : 0) / total;
  const [ofFlagged, ofUnflagged] = [slopeIn("tp") - slopeIn("fp"), slopeIn("fn") - slopeIn("tn")];
  const size = proportionSize(weight(hits), squares(hits), weight(misses), squares(misses));
  return {
    value: shareScale(name).fromShare(share),
    size: sizeWith(groups, share, size, ({ flagged, unflagged }) => flagged * ofFlagged + unflagged * ofUnflagged),
  };
}

const shareOf = ({ flagged, unflagged }: Group): number => flagged + unflagged;
const unitOf = ({ groups, units }: Calibrated): number =>
  sum(groups, ({ unflagged, flagged }) => unflagged * units[0] + flagged * units[1]);

/** The share of all events that are expected to be positive. Over confidences, that is accuracy. */
export function estimatedRate(traffic: Calibrated): Estimate {
  const value = Math.min(
    1,
    sum(traffic.groups, (group) => shareOf(group) * group.rate),
  );
  return { value, size: sizeWith(traffic.groups, value, 1 / unitOf(traffic), shareOf) };
}

/** The AUC of the expected labels. */
export function estimatedAuc(traffic: Calibrated): Estimate {
  const { groups } = traffic;
  const labels = groups.map((group) => [shareOf(group) * (1 - group.rate), shareOf(group) * group.rate]);
  const [negatives, positives] = [0, 1].map((label) => sum(labels, (shares) => shares[label]));
  const [negativeSize, positiveSize] = [negatives, positives].map((share) => share / unitOf(traffic));
  const bins = Float64Array.from(labels.flatMap((shares, k) => [...shares, k, k]));
  const { value, standardError } = ranking(bins, 1, positiveSize, negativeSize).auc;
  const size = sizeFromError("auc", value, standardError, Math.min(positiveSize, negativeSize));

  // A label that turns positive wins against the negatives below it, and no longer loses to the positives above.
  let below = 0;
  const slopes = new Map<Group, number>();
  for (const group of groups) {
    const gained = below + shareOf(group) / 2 - positives;
    slopes.set(group, (shareOf(group) * (gained - value * (negatives - positives))) / (positives * negatives));
    below += shareOf(group);
  }
  return { value, size: sizeWith(groups, value, size, (group) => slopes.get(group) ?? 0) };
}
