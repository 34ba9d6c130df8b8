import { valueAt } from "../../render/summary.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { Listed } from "../ingest/window-list.js";
import { isFair } from "../query/coverage.js";
import type { Selection } from "../query/selection.js";
import { readWindow, type WindowRecord, windowBounds } from "../query/windows.js";
import type { Reading } from "../service/hosted.js";
import { pace } from "../turns.js";

/** What the charts show of one window. */
export interface Point extends Bounds, Pick<WindowRecord, "partial" | "traffic" | "settled"> {
  values: number[];
}

/** The page asks every second, and few closed windows have changed by then. */
const cache = new WeakMap<Listed, { asked: string; point: Point }>();

/** A model's windows, each with the figures at some paths. One that is not settled has only its recall. */
export async function pointsOf(
  { model, reference, now }: Reading,
  paths: readonly string[],
  selection: Selection,
): Promise<Point[]> {
  const asked = JSON.stringify([paths, [...(selection.only ?? [])], reference?.version(now)]);
  const points: Point[] = [];
  for (const bounds of windowBounds(model)) {
    const listed = model.windows.find(bounds);
    const known = listed && cache.get(listed);
    if (known?.asked === asked) {
      points.push(known.point);
      continue;
    }
    const window = await readWindow(model, bounds, now, {
      selection,
      reference,
      withSlices: false,
      withWaiting: !listed,
    });
    if (!window) continue;
    const { report, partial, traffic, settled } = window;
    const values = paths.map((path) => (isFair(path.split(".").at(-1), settled) ? valueAt(report, path) : NaN));
    const point = { ...bounds, partial, traffic, settled, values };
    if (listed) cache.set(listed, { asked, point });
    points.push(point);
    await pace();
  }
  return points;
}
