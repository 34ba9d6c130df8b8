/** A float16 that prints in fewer digits than this, such as 0.5 or 2048, is as likely a number in its own right. */
const TELLING_DIGITS = 8;

/** The float16 that is nearest a number. `Math.f16round` needs Node 24. */
export function toFloat16(value: number): number {
  const step = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), -14) - 10);
  return Math.round(value / step) * step;
}

/** What a threshold becomes as a float32 or a float16, where that is less. Such a score equals it, and is positive. */
export function narrowCopiesBelow(threshold: number): number[] {
  const half = toFloat16(threshold);
  const isTelling = Number(half.toPrecision(TELLING_DIGITS - 1)) !== half;
  return [Math.fround(threshold), ...(isTelling ? [half] : [])].filter((copy) => copy < threshold);
}
