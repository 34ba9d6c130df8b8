/** Log loss keeps probabilities this far from 0 and 1, as scikit-learn does. */
const CLIP = 2 ** -52;

/** The odds that a probability gave against what happened (`positive` is 0 or 1). Its log loss is ln(1 + odds). */
export function oddsAgainst(score: number, positive: number): number {
  // The test is nearly always true, and so is cheaper than clipping.
  const clipped = score >= CLIP && score <= 1 - CLIP ? score : Math.max(CLIP, Math.min(score, 1 - CLIP));
  return Math.abs(positive - clipped) / Math.abs(1 - positive - clipped);
}
