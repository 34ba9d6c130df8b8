/** The sum of `term` over `items`, in their order. */
export function sum<T>(items: readonly T[], term: (item: T, index: number) => number): number {
  let total = 0;
  for (let i = 0; i < items.length; i++) total += term(items[i], i);
  return total;
}

/** `value` moved into [low, high]. NaN stays NaN. */
export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

/** A number out of a typed array, where NaN stands for none. */
export function unlessNaN(value: number): number | undefined {
  return Number.isNaN(value) ? undefined : value;
}

/** A power of two that brings `total` near 1. Scaling by it loses no digit, and keeps products of weights finite. */
export function unitScale(total: number): number {
  return total > 0 ? 2 ** -clamp(Math.round(Math.log2(total)), -1000, 1000) : 1;
}
