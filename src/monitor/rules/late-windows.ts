import { HOUR } from "../../base/calendar.js";
import type { JudgedWindow } from "../query/judged-times.js";
import type { Change, ModelReader } from "../query/model-reader.js";

/** What a rule needs of the time before the listed windows. */
export interface Reach {
  /** The kinds of change that it sees. */
  kinds: number;
  /** How long a run of failures it needs, and how far it looks back. */
  run: number;
  lookback: number;
}

/**
 * The hours before the listed windows that some changes have a rule judge. The `context` is those that they only look back
 * at. Both are in order.
 */
export function lateWindows(
  { times, settings }: ModelReader,
  changes: readonly Change[],
  { kinds, ...reach }: Reach,
): { judged: JudgedWindow[]; context: JudgedWindow[] } {
  const [run, lookback] = [reach.run, reach.lookback].map((length) =>
    length > Math.max(HOUR, settings.window.duration) ? length : 0,
  );
  const [judged, context] = [new Map<number, JudgedWindow>(), new Map<number, JudgedWindow>()];
  for (const { first, last, ...change } of changes) {
    if (!(change.kinds & kinds) || first >= times.listedFrom) continue;
    const isLive = (change.liveKinds & kinds) !== 0;
    for (const window of times.unlistedIn({ from: first - run - lookback, to: last + 1 + run + lookback })) {
      const { start, end } = window;
      if (end <= first - run) context.set(start, window);
      else if (isLive || !judged.has(start)) judged.set(start, { ...window, backfilled: !isLive });
    }
  }
  const inOrder = (windows: JudgedWindow[]): JudgedWindow[] => windows.sort((a, b) => a.end - b.end);
  return {
    judged: inOrder([...judged.values()]),
    context: inOrder([...context.values()].filter(({ start }) => !judged.has(start))),
  };
}
