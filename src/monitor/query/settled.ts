import type { Bounds } from "../../stream/windows/window.js";
import type { Model } from "../model/model.js";
import type { CellSource } from "./cell-source.js";
import { during, ofWindow } from "./cell-source.js";
import { Counts } from "./counts.js";

/**
 * The latest span, as long as a window, in which no prediction waits for a label. Under a long `ttl` it may be older
 * than every listed window. Undefined while there is none.
 */
export async function latestSettled(model: Model, windows: readonly Bounds[]): Promise<CellSource | undefined> {
  const { history, outcomes } = model;
  const { grid } = model.windows.watermark;
  const hasNoneWaiting = async (cells: CellSource): Promise<boolean> =>
    (await new Counts(cells).coverage()).waiting === 0;
  const latest = windows.at(-1);
  if (!latest) return undefined;
  const cells = ofWindow(model, latest, false);
  if (await hasNoneWaiting(cells)) return cells;
  const endAt = (steps: number): number => grid.plus(latest.end, -steps * grid.step);
  // How many steps back from the latest window nothing waits any more.
  let [waits, settled] = [
    0,
    Math.ceil((latest.end - Math.max(history.earliest, outcomes.settledUntil)) / grid.step) + 1,
  ];
  while (settled - waits > 1) {
    const middle = Math.floor((waits + settled) / 2);
    if (await hasNoneWaiting(during(model, { from: outcomes.settledUntil, to: endAt(middle) }))) settled = middle;
    else waits = middle;
  }
  const end = endAt(settled);
  const listed = windows.findLast((window) => window.end <= end);
  if (listed) return ofWindow(model, listed, false);
  const ends = history.bases.flatMap((layer) =>
    layer.timedLevels
      .flatMap((level) =>
        layer
          .startsIn({ level, from: -Infinity, to: end })
          .slice(-2)
          .map((start) => layer.tiers.spanAt(level, start).end),
      )
      .filter((each) => each <= end),
  );
  const kept = history.log.latestBefore(end);
  if (kept !== undefined) ends.push(grid.pane(kept).end);
  const last = Math.max(...ends);
  return ends.length === 0 ? undefined : during(model, { from: grid.plus(last, -grid.length), to: last });
}
