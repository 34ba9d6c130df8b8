import { instantIn, offsetAt } from "../base/calendar.js";
import { type Axis, axis, chart, type Key, line, MARGIN } from "./chart.js";
import { CLASS_COLOURS, figureColour } from "./colours.js";
import { html, type Markup } from "./markup.js";
import { figureName } from "./summary.js";
import { timeTicks } from "./time-ticks.js";

/** One window's values, in the order of the paths. */
export interface TimePoint {
  start: number;
  end: number;
  values: number[];
  partial?: boolean;
}

/** How to draw values over windows. */
export interface TimeChartOptions {
  title: string;
  paths: readonly string[];
  /** Whether window bounds are times, and not event offsets. */
  axis: WindowAxis;
  width: number;
}

/** Past this many windows, only the partial ones have dots. */
const MAX_DOTS = 40;

/** Each figure in its own colour. Where two would share one, as the recalls of two classes do, they are told apart as classes are. */
function keysOf(paths: readonly string[]): Key[] {
  const isShared = new Set(paths.map(figureColour)).size < paths.length;
  return paths.map((path, k) => ({
    name: figureName(path),
    colour: isShared ? CLASS_COLOURS[k % CLASS_COLOURS.length] : figureColour(path),
    dashed: path.startsWith("estimated."),
  }));
}

/** An axis on which the values can be told apart, be they near 1 or near 0. */
function valueAxis(points: readonly TimePoint[]): Axis {
  let [least, most] = [Infinity, -Infinity];
  for (const { values } of points)
    for (const value of values)
      if (Number.isFinite(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  if (least < 0) return axis("", least * 1.1, Math.max(0, most * 1.1));
  if (!(most > 0)) return axis("");
  if (most < 0.5 || most > 1) return axis("", 0, most * 1.1);
  return axis("", Math.min(0.9, Math.floor(least * 10) / 10), 1);
}

/** Values against the starts of their windows. A line breaks at a gap, and a partial window is a ring beside it. */
export function timeChart(
  points: readonly TimePoint[],
  { title, paths, axis: { timed, timeZone }, width }: TimeChartOptions,
): Markup {
  const from = points[0]?.start ?? 0;
  const to = Math.max(points.at(-1)?.start ?? 0, points[0]?.end ?? 1);
  const ticks = (): Axis["ticks"] =>
    timeTicks(from + offsetAt(from, timeZone), to + offsetAt(to, timeZone), width - MARGIN.left - MARGIN.right).map(
      ([shown, ...lines]) => [instantIn(timeZone, shown), ...lines],
    );
  const x = timed
    ? { name: `window start (${timeZone ?? "UTC"})`, from, to, ticks: ticks() }
    : axis("window start (events)", from, to);
  const legend = keysOf(paths);
  return chart({ title, x, y: valueAxis(points), legend, width }, (scales) =>
    legend.map((key, k) => {
      const path = points.flatMap(({ start, values, partial }, i): [number, number][] => [
        ...(start > points[i - 1]?.end ? [[NaN, NaN] as [number, number]] : []),
        [start, partial ? NaN : values[k]],
      ]);
      const dots = points
        .filter(({ values, partial }) => Number.isFinite(values[k]) && (partial || points.length <= MAX_DOTS))
        .map(
          ({ start, values, partial }) =>
            html`<circle cx="${scales.x(start)}" cy="${scales.y(values[k])}" ${partial ? html`r="3.5" fill="none" stroke="${key.colour}" stroke-width="1.5"` : html`r="2.5" fill="${key.colour}"`}/>`,
        );
      return html`${line(path, scales, key)}${dots}`;
    }),
  );
}

/** Whether windows' bounds are times, and not event offsets, and the zone that they are shown in. */
export interface WindowAxis {
  timed: boolean;
  timeZone?: string;
}
