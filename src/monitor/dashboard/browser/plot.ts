// Lines over time, drawn by uPlot.

import uPlot from "uplot";
import type { Key } from "../../../render/chart.js";
import { ALERT } from "../../../render/colours.js";
import { timeTicks } from "../../../render/time-ticks.js";
import type { Range } from "../../query/cell-source.js";
import type { Measured, Point, Series } from "../shapes.js";
import { offClock, onClock } from "./times.js";

/** A figure whose interval is wider than this does not stretch the axis, if others can set it. */
const VAGUE = 0.3;
/** Past this many points, only those that stand alone or are unsure have dots. */
const MAX_DOTS = 70;

/** The room to the left and the right of the lines, in pixels. */
export const MARGINS = { left: 46, right: 28 };
export const USUAL = "#6f83b5";

/** One line of a chart. */
export interface Line extends Key {
  at(point: Point): Measured | undefined;
  /** The band that a learned rule takes for usual. */
  usualAt?(point: Point): Measured | undefined;
  /** Its name, where that has been cut. */
  title?: string;
  /** Whether it rests on labels, and so is unsure where they are thin. */
  needsLabels?: boolean;
  hasBand?: boolean;
  isCount?: boolean;
}

/** What a chart shows. `range` is the chosen one, which the series may reach beyond. */
export interface Picture {
  series: Series;
  range: Range;
  lines: readonly Line[];
  limits?: readonly number[];
}

/** Where a point is drawn. */
export const middleOf = ({ slot, end }: Point): number => (slot + end) / 2;

const isUnsure = (point: Point, line: Pick<Line, "needsLabels">): boolean =>
  point.isOpen || (point.isThin && !!line.needsLabels);

/** The usual bands of a picture's first line, each with its point. */
export function usualBands({ series, lines: [{ usualAt }] }: Picture): [Point, Measured][] {
  return series.points.flatMap((point): [Point, Measured][] => {
    const band = usualAt?.(point);
    return band && band.lower <= band.upper ? [[point, band]] : [];
  });
}

const themed = (name: string): string => getComputedStyle(document.documentElement).getPropertyValue(name);

/** The times, each line's values, and then the ends of the bands. A line breaks where no window was. */
export function dataOf({ series: { points }, lines }: Picture): uPlot.AlignedData {
  const columns = points.flatMap((point, k) =>
    point.slot > points[k - 1]?.end
      ? [
          { x: point.slot, point: undefined },
          { x: middleOf(point), point },
        ]
      : [{ x: middleOf(point), point }],
  );
  const values = (line: Line, end: keyof Measured): (number | null)[] =>
    columns
      .map(({ point }) => point && line.at(point)?.[end])
      .map((value) => (Number.isFinite(value) ? (value as number) : null));
  const bands = lines
    .filter(({ hasBand }) => hasBand)
    .flatMap((line) => [values(line, "upper"), values(line, "lower")]);
  return [columns.map(({ x }) => x), ...lines.map((line) => values(line, "value")), ...bands];
}

/** An axis on which the values can be told apart, be they near 1 or near 0. */
function valueRange(picture: Picture): [number, number] {
  const { series, lines, limits = [] } = picture;
  const all = lines
    .flatMap((line) => series.points.flatMap((point) => line.at(point) ?? []))
    .filter(({ value }) => Number.isFinite(value));
  const sharp = all.filter(({ lower, upper }) => !(upper - lower > VAGUE));
  const values = [
    ...(sharp.length > all.length / 2 ? sharp : all).map(({ value }) => value),
    ...limits,
    ...usualBands(picture).map(([, { value }]) => value),
  ];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (!(most > 0)) return [Math.min(0, least), 1];
  if (lines[0].isCount || most < 0.5 || most > 1) return [Math.min(0, least), most * 1.15];
  const margin = Math.max(0.03, (most - least) * 0.15);
  return [Math.max(Math.min(0, least), least - margin), Math.min(1, most + margin)];
}

/** Tints the windows that fired, hatches the unsure ones, and dims what lies outside the chosen range. */
function drawBackdrop(plot: uPlot, { series, range, lines }: Picture): void {
  const { ctx, bbox } = plot;
  const xOf = (time: number): number =>
    Math.round(Math.max(bbox.left, Math.min(bbox.left + bbox.width, plot.valToPos(time, "x", true))));
  const box = (from: number, to: number): [number, number, number, number] => [
    xOf(from),
    bbox.top,
    Math.max(1, xOf(to) - xOf(from)),
    bbox.height,
  ];
  ctx.save();
  ctx.fillStyle = `${ALERT}26`;
  for (const { slot, end, firing } of series.points) if (firing.length > 0) ctx.fillRect(...box(slot, end));
  ctx.beginPath();
  for (const point of series.points) if (isUnsure(point, lines[0])) ctx.rect(...box(point.slot, point.end));
  ctx.clip();
  ctx.beginPath();
  for (let x = bbox.left - bbox.height; x < bbox.left + bbox.width; x += 7 * uPlot.pxRatio) {
    ctx.moveTo(x, bbox.top + bbox.height);
    ctx.lineTo(x + bbox.height, bbox.top);
  }
  Object.assign(ctx, { strokeStyle: themed("--soft"), globalAlpha: 0.25, lineWidth: uPlot.pxRatio }).stroke();
  ctx.restore();
  if (series.from >= range.from && series.to <= range.to) return;
  ctx.save();
  Object.assign(ctx, { strokeStyle: themed("--ink"), lineWidth: uPlot.pxRatio }).strokeRect(
    ...box(range.from, range.to),
  );
  ctx.restore();
}

/** Draws the usual band behind the lines, and a line at each marker. */
function drawContext(plot: uPlot, picture: Picture): void {
  const { ctx, bbox } = plot;
  const xOf = (time: number): number => Math.round(plot.valToPos(time, "x", true));
  ctx.save();
  ctx.clip(new Path2D(`M${bbox.left} ${bbox.top}h${bbox.width}v${bbox.height}H${bbox.left}z`));
  ctx.fillStyle = `${USUAL}38`;
  for (const [{ slot, end }, { lower, upper }] of usualBands(picture)) {
    const [top, bottom] = [upper, lower].map((value) => plot.valToPos(value, "y", true));
    ctx.fillRect(xOf(slot), top - uPlot.pxRatio, xOf(end) - xOf(slot), bottom - top + 2 * uPlot.pxRatio);
  }
  Object.assign(ctx, { strokeStyle: themed("--ink"), lineWidth: uPlot.pxRatio }).setLineDash([2 * uPlot.pxRatio]);
  for (const { time } of picture.series.markers) ctx.stroke(new Path2D(`M${xOf(time)} ${bbox.top}v${bbox.height}`));
  ctx.restore();
}

/** Draws the limits, and each point's dot, which is a ring if it is unsure. */
function drawMarks(plot: uPlot, { series: { points }, lines, limits = [] }: Picture): void {
  const { ctx, bbox } = plot;
  const ratio = uPlot.pxRatio;
  const yOf = (value: number): number => plot.valToPos(value, "y", true);
  ctx.save();
  Object.assign(ctx, { strokeStyle: ALERT, lineWidth: ratio }).setLineDash([]);
  for (const limit of limits) ctx.stroke(new Path2D(`M${bbox.left} ${yOf(limit)}h${bbox.width}`));
  for (const line of lines.filter(({ dashed }) => !dashed || points.length === 1)) {
    const values = points.map((point) => line.at(point)?.value ?? NaN);
    for (const [k, point] of points.entries()) {
      const joins = (other: number, gap: number): boolean => Number.isFinite(values[other]) && gap <= 0;
      const isAlone = !joins(k - 1, point.slot - points[k - 1]?.end) && !joins(k + 1, points[k + 1]?.slot - point.end);
      const y = yOf(values[k]);
      if (!(y >= bbox.top - 1 && y <= bbox.top + bbox.height + 1)) continue;
      if (!isAlone && !point.isOpen && (points.length > MAX_DOTS || !line.hasBand)) continue;
      ctx.beginPath();
      ctx.arc(plot.valToPos(middleOf(point), "x", true), y, (isUnsure(point, line) ? 3 : 2) * ratio, 0, 2 * Math.PI);
      Object.assign(ctx, { strokeStyle: line.colour, lineWidth: 1.5 * ratio });
      ctx.fillStyle = isUnsure(point, line) ? themed("--card") : line.colour;
      ctx.fill();
      ctx.stroke();
    }
  }
  ctx.restore();
}

function axesOf(): uPlot.Axis[] {
  const look = {
    stroke: () => themed("--soft"),
    grid: { stroke: () => themed("--rule"), width: 1 },
    ticks: { show: false },
    font: "12px system-ui, sans-serif",
  };
  const ticksOf = ({ scales: { x }, bbox }: uPlot): ReturnType<typeof timeTicks> =>
    timeTicks(onClock(x.min ?? 0), onClock(x.max ?? 1), bbox.width / uPlot.pxRatio);
  const numbers = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
  return [
    {
      ...look,
      size: 42,
      splits: (plot) => ticksOf(plot).map(([reading]) => offClock(reading)),
      values: (plot) => ticksOf(plot).map(([, text, under]) => (under ? `${text}\n${under}` : text)),
    },
    { ...look, size: MARGINS.left, values: (_, ticks) => ticks.map((tick) => numbers.format(tick)) },
  ];
}

/** The options of a plot that draws whatever `current` gives, which must keep the same lines. */
export function optionsOf(
  current: () => Picture,
  onDrag: (range: Range) => void,
): Omit<uPlot.Options, "width" | "height"> {
  const { lines } = current();
  const banded = lines.filter(({ hasBand }) => hasBand);
  const noPoints = { points: { show: false } };
  const onSelect = (plot: uPlot): void => {
    const { left, width } = plot.select;
    if (width === 0) return;
    onDrag({ from: plot.posToVal(left, "x"), to: plot.posToVal(left + width, "x") });
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  };
  return {
    legend: { show: false },
    padding: [8, MARGINS.right, 0, 0],
    cursor: { x: false, y: false, points: { show: false }, drag: { x: true, y: false, setScale: false, dist: 6 } },
    scales: {
      x: { time: false, range: () => [current().series.from, current().series.to] },
      y: { range: () => valueRange(current()) },
    },
    axes: axesOf(),
    series: [
      {},
      ...lines.map(({ colour, dashed, isCount }) => ({
        ...noPoints,
        stroke: colour,
        width: 2,
        dash: dashed ? [6 * uPlot.pxRatio, 4 * uPlot.pxRatio] : undefined,
        fill: isCount && !dashed ? `${colour}22` : undefined,
      })),
      ...banded.flatMap(() => [0, 1].map(() => ({ ...noPoints, stroke: "transparent" }))),
    ],
    bands: banded.map(({ colour }, k) => ({
      series: [lines.length + 2 * k + 1, lines.length + 2 * k + 2],
      fill: `${colour}2e`,
    })),
    hooks: {
      drawAxes: [(plot) => drawBackdrop(plot, current()), (plot) => drawContext(plot, current())],
      draw: [(plot) => drawMarks(plot, current())],
      setSelect: [onSelect],
    },
  };
}
