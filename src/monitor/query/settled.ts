import type { Bounds } from "../../stream/windows/window.js";
import type { Model } from "../model/model.js";
import type { CellSource } from "./cell-source.js";
import { during, ofWindow } from "./cell-source.js";
import { Query } from "./query.js";

const hasNoneWaiting = async (cells: CellSource): Promise<boolean> => (await new Query(cells).coverage()).waiting === 0;

/**
 * The latest span, as long as a window, in which no prediction waits for a label. Under a long `ttl` it may be older
 * than every listed window. Undefined while there is none.
 */
export async function latestSettled(model: Model, windows: readonly Bounds[]): Promise<CellSource | undefined> {
  const latest = windows.at(-1);
  if (!latest) return undefined;
  const cells = ofWindow(model, latest, false);
  if (await hasNoneWaiting(cells)) return cells;
  const { duration, step } = model.settings.window;
  // How many steps back from the latest window nothing waits any more.
  let [waits, settled] = [0, Math.ceil((latest.end - model.history.earliest) / step)];
  while (settled - waits > 1) {
    const middle = Math.floor((waits + settled) / 2);
    if (await hasNoneWaiting(during(model, { from: -Infinity, to: latest.end - middle * step }))) settled = middle;
    else waits = middle;
  }
  const end = latest.end - settled * step;
  const listed = windows.findLast((window) => window.end <= end);
  if (listed) return ofWindow(model, listed, false);
  const [last] = model.history.timedLevels.flatMap((level) =>
    model.history
      .startsIn({ level, from: -Infinity, to: end })
      .slice(-1)
      .map((start) => model.history.tiers.spanAt(level, start).end)
      .filter((each) => each <= end),
  );
  return last === undefined ? undefined : during(model, { from: last - duration, to: last });
}
