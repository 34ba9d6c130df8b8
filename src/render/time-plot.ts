import { ALERT_COLOUR, type Axis, axis, COLOURS, chart, line } from "./chart.js";
import { timeText } from "./format.js";
import { html, type Markup } from "./markup.js";

/** One window's values, in the order of the legend. */
export interface TimePoint {
  start: number;
  end: number;
  values: number[];
  /** Shades the window. */
  firing?: boolean;
}

/** How to draw values over windows. */
export interface TimeChartOptions {
  title: string;
  legend: readonly string[];
  /** Whether window bounds are times, and not event offsets. */
  timed: boolean;
  width?: number;
  /** The values are counts: the axis starts at 0 and has this name. */
  counts?: string;
}

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  1,
  10,
  100,
  ...[1, 5, 15, 30].flatMap((n) => [n * SECOND, n * MINUTE]),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  DAY,
  2 * DAY,
  7 * DAY,
  14 * DAY,
].sort((a, b) => a - b);

function timeAxis(from: number, to: number, most: number): Axis {
  const step = STEPS.find((each) => (to - from) / each <= most);
  const ticks: Axis["ticks"] = [];
  if (step) {
    for (let time = Math.ceil(from / step) * step; time <= to; time += step)
      ticks.push([time, timeText(time).replace(/^\S+ /, "")]);
    return { name: `window end (UTC), from ${timeText(from).split(" ")[0]}`, from, to, ticks };
  }
  const months = [1, 3, 6, 12, 24, 60, 120, 240, 600].find((each) => (to - from) / (each * 30 * DAY) <= most) ?? 12_000;
  const first = new Date(from);
  for (
    let month = Math.floor((first.getUTCFullYear() * 12) / months) * months;
    ticks.length < 2 * most;
    month += months
  ) {
    const time = new Date(0).setUTCFullYear(0, month, 1);
    if (!(time <= to)) break;
    if (time >= from) ticks.push([time, timeText(time).slice(0, months < 12 ? 7 : 4)]);
  }
  return { name: "window end (UTC)", from, to, ticks };
}

/** Values against the ends of their windows. A line breaks where a value is undefined or no window was. */
export function timeChart(
  points: readonly TimePoint[],
  { title, legend, timed, width = 400, counts }: TimeChartOptions,
): Markup {
  const [from, to] = [points[0]?.start ?? 0, points.at(-1)?.end ?? 1];
  let [least, most] = [1, counts ? 1 : 0];
  for (const { values } of points)
    for (const value of values)
      if (!Number.isNaN(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  const y = counts ? axis(counts, 0, most * 1.1) : axis("", Math.min(0.9, Math.floor(least * 10) / 10), 1);
  const x = timed ? timeAxis(from, to, Math.floor(width / 95)) : axis("events", from, to);
  return chart({ title, x, y, legend, width }, (scales) => {
    const bands = points.flatMap(({ start, end, firing }, i) => {
      const left = scales.x(Math.max(start, points[i - 1]?.end ?? start));
      return firing
        ? [
            html`<rect x="${left}" y="${scales.y(y.to)}" width="${Math.max(1, scales.x(end) - left).toFixed(1)}" height="${(scales.y(y.from) - scales.y(y.to)).toFixed(1)}" fill="${ALERT_COLOUR}" opacity=".16"><title>alert firing</title></rect>`,
          ]
        : [];
    });
    const series = Array.from({ length: points[0]?.values.length ?? 0 }, (_, k) => {
      const path = points.flatMap(({ start, end, values }, i): [number, number][] => [
        ...(start > points[i - 1]?.end ? [[NaN, NaN] as [number, number]] : []),
        [end, values[k]],
      ]);
      const dots = points.length > 40 ? [] : points.filter(({ values }) => !Number.isNaN(values[k]));
      return html`${line(path, scales, COLOURS[k])}${dots.map(({ end, values }) => html`<circle cx="${scales.x(end)}" cy="${scales.y(values[k])}" r="2.5" fill="${COLOURS[k]}"/>`)}`;
    });
    return [...bands, ...series];
  });
}
