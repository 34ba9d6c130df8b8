import type { Bins } from "../histogram/bins.js";

/** A stretch of scores whose events are positive at one rate. */
export interface Step {
  rate: number;
  /** The variance of that rate, from the labels that it rests on. */
  variance: number;
}

/** How often a score is positive, as a rising staircase over the bins of some labelled events. */
export interface Calibration {
  bins: Bins;
  /** The first is for scores below all the bins, and the last for those above. */
  steps: Step[];
  /** For each bin, its place in `steps`. */
  stepOfBin: Int32Array;
}

interface Block {
  negative: number;
  positive: number;
  /** The number of the bin after its last. */
  end: number;
}

const rateOf = ({ negative, positive }: Block): number => positive / (negative + positive);

/** Pools neighbours until each block's rate is above that of the one before. */
function risingBlocks(bins: Bins): Block[] {
  const blocks: Block[] = [];
  for (let at = 0; at < bins.length; at += 4) {
    const block = { negative: bins[at], positive: bins[at + 1], end: at / 4 + 1 };
    for (let last = blocks.at(-1); last && rateOf(last) >= rateOf(block); last = blocks.at(-1)) {
      block.negative += last.negative;
      block.positive += last.positive;
      blocks.pop();
    }
    blocks.push(block);
  }
  return blocks;
}

/**
 * Isotonic regression of the label on the score, for bins that are not empty. `units` are what one negative and one
 * positive event weigh.
 */
export function calibrate(bins: Bins, [negativeUnit, positiveUnit]: readonly number[]): Calibration {
  const blocks = risingBlocks(bins);
  const stepOfBin = new Int32Array(bins.length / 4);
  const steps = blocks.map((block, k): Step => {
    stepOfBin.fill(k + 1, blocks[k - 1]?.end ?? 0, block.end);
    // One more event of each label, since a block that happens to be pure is not thereby certain.
    const [negative, positive] = [block.negative + negativeUnit, block.positive + positiveUnit];
    const spread = (negative / (negative + positive)) * (positive / (negative + positive));
    return { rate: rateOf(block), variance: spread ** 2 * (negativeUnit / negative + positiveUnit / positive) };
  });
  // Past the ends, all that is known is that the rate does not turn back. Two standard errors reach the limit.
  const beyond = ({ rate, variance }: Step, limit: number): Step => ({
    rate,
    variance: variance + ((limit - rate) / 2) ** 2,
  });
  return { bins, steps: [beyond(steps[0], 0), ...steps, beyond(steps[steps.length - 1], 1)], stepOfBin };
}
