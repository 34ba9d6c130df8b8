import { valueAt } from "../../render/summary.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { Model } from "../ingest/model.js";
import type { Listed } from "../ingest/window-list.js";
import { readWindow, type WindowRecord, windowBounds } from "../query/windows.js";
import { pace } from "../turns.js";

/** What the charts show of one window. */
export interface Point extends Bounds, Pick<WindowRecord, "partial" | "traffic" | "settled"> {
  values: number[];
}

/** The page asks every second, and few closed windows have changed by then. */
const cache = new WeakMap<Listed, { paths: string; point: Point }>();

/** A model's windows, each with the figures at some paths. One that is not settled has only its recall. */
export async function pointsOf(model: Model, paths: readonly string[], now: number): Promise<Point[]> {
  const points: Point[] = [];
  for (const bounds of windowBounds(model)) {
    const listed = model.windows.find(bounds);
    const known = listed && cache.get(listed);
    if (known?.paths === paths.join()) {
      points.push(known.point);
      continue;
    }
    const window = await readWindow(model, bounds, now, { withSlices: false, withWaiting: !listed });
    if (!window) continue;
    const { report, partial, traffic, settled } = window;
    const values = paths.map((path) => (settled === false && !path.endsWith("recall") ? NaN : valueAt(report, path)));
    const point = { ...bounds, partial, traffic, settled, values };
    if (listed) cache.set(listed, { paths: paths.join(), point });
    points.push(point);
    await pace();
  }
  return points;
}
