// A bin's key is a score's range and the bits of its magnitude, less the lowest `shift` bits.

const magnitude = new Float64Array(1);
const words = new Int32Array(magnitude.buffer);
const HIGH = new Int32Array(Float64Array.of(1).buffer)[0] === 0 ? 1 : 0;
const LOW = 1 - HIGH;

/** At this shift each of the four ranges is one bin. */
export const MAX_SHIFT = 63;
/** The separation of scores that no shift joins. */
export const NEVER = MAX_SHIFT + 1;

/** Puts the score's magnitude in `words`. Returns its range: below 0, [0, 0.5], (0.5, 1] or above 1. */
function load(score: number): number {
  if (score < 0 || score > 1) {
    magnitude[0] = Math.abs(score);
    return 3 * +(score > 1);
  }
  // Arithmetic, not a branch: which side of 0.5 a score falls on is a coin toss to the processor.
  const upper = +(score > 0.5);
  // 1 - score is exact in (0.5, 1] (Sterbenz), so no order is lost.
  magnitude[0] = Math.abs(upper - score);
  return 1 + upper;
}

/** A hash of the score's key, well mixed in its high bits. */
export function hashKey(score: number, shift: number): number {
  const range = load(score);
  const kept = shift < 32 ? words[HIGH] ^ Math.imul(words[LOW] >> shift, 0x85ebca6b) : words[HIGH] >> (shift - 32);
  // Keys in use lie close together, and the golden ratio spreads such a run with hardly a collision.
  return Math.imul((kept << 2) + range, 0x9e3779b1);
}

/** The least shift at which two scores share a bin, or `NEVER`. */
export function separation(a: number, b: number): number {
  const range = load(a);
  const high = words[HIGH];
  const low = words[LOW];
  if (load(b) !== range) return NEVER;
  return high === words[HIGH] ? 32 - Math.clz32(low ^ words[LOW]) : 64 - Math.clz32(high ^ words[HIGH]);
}

/** The greatest score in each range but the last. */
const RANGE_ENDS = [-Number.MIN_VALUE, 0.5, 1];

/** Where two scores part as the shift falls: the greatest score that stays with `low`, which must be below `high`. */
export function cutBetween(low: number, high: number): number {
  const shift = separation(low, high) - 1;
  const range = load(low);
  if (shift === MAX_SHIFT) return RANGE_ENDS[range];
  const lowBits = shift < 32 ? (1 << shift) - 1 : -1;
  const highBits = shift > 32 ? (1 << (shift - 32)) - 1 : 0;
  const risesWithMagnitude = range % 2 === 1;
  words[LOW] = risesWithMagnitude ? words[LOW] | lowBits : words[LOW] & ~lowBits;
  words[HIGH] = risesWithMagnitude ? words[HIGH] | highBits : words[HIGH] & ~highBits;
  if (risesWithMagnitude) return magnitude[0];
  // Between 1 and the score next below it there are keys that no score has.
  return range === 0 ? -magnitude[0] : 1 - Math.max(magnitude[0], 2 ** -53);
}
