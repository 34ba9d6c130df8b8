// The longer spans that a rule with `lookback` judges beside each window.

import type { ModelSettings } from "../config/config.js";
import type { JudgedWindow } from "../query/judged-times.js";
import { joined, type SliceSpan, type SliceSpans, type SpanReader } from "../query/span-reader.js";
import type { SliceName } from "../query/tallies.js";

/** The lengths of the last 2, 4, … `lookback` steps, less any that is the window itself. */
export function lengthsOf(lookback: number, { duration, step }: ModelSettings["window"]): number[] {
  const lengths: number[] = [];
  for (let steps = 1; steps < lookback; steps *= 2) lengths.push(Math.min(2 * steps, lookback) * step);
  return lengths.filter((length) => length !== duration);
}

/**
 * For each length, some slices' events in that much time up to the end of a window. `earlier` is that window and those
 * before it, latest first. A slice is left out of a span that holds nothing more of it than a shorter one.
 */
export async function lookBack(
  reader: SpanReader,
  earlier: readonly JudgedWindow[],
  lengths: readonly number[],
  slices: readonly SliceName[],
): Promise<SliceSpans[]> {
  const [window] = earlier;
  const longer = lengths.map(() => new Map<SliceName, SliceSpan>());
  const steps: SliceSpans[] = [];
  for (const each of slices.length > 0 ? earlier : []) steps.push(await reader.newest(each));
  for (const slice of slices) {
    const own = steps.flatMap((spans) => spans.get(slice) ?? []);
    let merged: SliceSpan | undefined;
    let next = 0;
    for (const [k, length] of lengths.entries()) {
      const before = merged?.coverage.labelled ?? 0;
      // Replicas' windows that do not lie on the model's grid may overlap, and no event may count twice.
      for (; own[next]?.start >= reader.before(window, length); next++)
        if (own[next].end <= (merged?.start ?? window.end)) merged = joined(merged, own[next]);
      if (merged && merged.coverage.labelled > before && merged.start !== window.start)
        longer[k].set(slice, reader.reported(merged, slice));
    }
  }
  return longer;
}
