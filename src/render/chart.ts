import { html, type Markup } from "./markup.js";
import { distinctNames } from "./names.js";

/** A range of values, and where to write them along it. A tick may have a second line. */
export interface Axis {
  name: string;
  from: number;
  to: number;
  ticks: [value: number, text: string, under?: string][];
}

/** Where a chart's values lie on the page. */
export interface Scales {
  x(value: number): number;
  y(value: number): number;
}

/** What a line or an area stands for, and how it looks. */
export interface Key {
  name: string;
  colour: string;
  dashed?: boolean;
}

/** The frame of a chart. */
export interface Frame {
  title: string;
  x: Axis;
  y: Axis;
  legend?: readonly Key[];
  width?: number;
  /** Without the legend and the axes. */
  plotHeight?: number;
}

/** The room beside a chart's plot. */
export const MARGIN = { left: 54, right: 18 };

const large = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 12 });

/** An axis with about five round ticks. */
export function axis(name: string, from = 0, to = 1): Axis {
  const span = to - from || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = ([1, 2, 5].find((times) => span / (times * power) < 6) ?? 10) * power;
  const ticks = Array.from({ length: 7 }, (_, i) =>
    Number(((Math.ceil(from / step - 1e-9) + i) * step).toPrecision(12)),
  );
  const text = (tick: number): string => (step >= 1e4 && step < 1e14 ? large.format(tick) : String(tick));
  return {
    name,
    from,
    to: from + span,
    ticks: ticks.filter((tick) => tick <= from + span + step / 1e6).map((tick) => [tick, text(tick)]),
  };
}

/** A standalone picture. Text takes the colour of the page around it. */
export function svg(title: string, width: number, height: number, body: Markup): Markup {
  return html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" role="img" aria-label="${title}" font-family="system-ui, sans-serif" font-size="12" fill="currentColor">${body}</svg>`;
}

/** The attributes that draw a line as its key says. */
export function stroke({ colour, dashed }: Omit<Key, "name">): Markup {
  return html`stroke="${colour}" stroke-width="2"${dashed && html` stroke-dasharray="5 4"`}`;
}

/** A line through points, broken where one is undefined. Points within half a pixel of the last are left out. */
export function line(points: readonly (readonly [number, number])[], { x, y }: Scales, key: Omit<Key, "name">): Markup {
  let path = "";
  let last: [number, number] | undefined;
  for (const [i, point] of points.entries()) {
    const [px, py] = [x(point[0]), y(point[1])];
    if (!Number.isFinite(px + py)) last = undefined;
    else if (!last || i === points.length - 1 || Math.hypot(px - last[0], py - last[1]) >= 0.5) {
      // "h0" draws a point that has no neighbour as a dot.
      path += last ? `L${px} ${py}` : `M${px} ${py}h0`;
      last = [px, py];
    }
  }
  return html`<path d="${path}" fill="none" ${stroke(key)} stroke-linejoin="round" stroke-linecap="round"/>`;
}

/** A faint dashed line to compare with, such as that of a model with no skill. */
export function guide(from: [number, number], to: [number, number], { x, y }: Scales): Markup {
  return html`<path d="M${x(from[0])} ${y(from[1])}L${x(to[0])} ${y(to[1])}" stroke="currentColor" opacity=".4" stroke-dasharray="4 4"/>`;
}

/** A legend's rows, and where they end. */
function legendOf(keys: readonly Key[], width: number): { drawn: Markup[]; bottom: number } {
  let [x, y] = [MARGIN.left, 12];
  const names = keys.map(({ name }) => name);
  const drawn = distinctNames(names, 28).map((text, k) => {
    const length = 34 + text.length * 6.8;
    if (x + length > width && x > MARGIN.left) [x, y] = [MARGIN.left, y + 16];
    x += length;
    return html`<path d="M${(x - length).toFixed(1)} ${y - 4}h14" ${stroke(keys[k])}/><text x="${(x - length + 19).toFixed(1)}" y="${y}">${text}</text>`;
  });
  return { drawn, bottom: y };
}

/** Axes, grid and legend around what `draw` gives. */
export function chart(
  { title, x, y, legend = [], width = 400, plotHeight = 220 }: Frame,
  draw: (scales: Scales) => Markup | Markup[],
): Markup {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const keys = legendOf(legend, width);
  const top = keys.bottom + 12;
  const bottom = top + plotHeight;
  const height = bottom + (x.ticks.some(([, , under]) => under) ? 56 : 42);
  const scale =
    ({ from, to }: Axis, start: number, end: number) =>
    (value: number) =>
      Math.round((start + ((value - from) / (to - from)) * (end - start)) * 10) / 10;
  const scales = { x: scale(x, left, right), y: scale(y, bottom, top) };
  const below = (value: number, text: string, drop: number): Markup =>
    html`<text x="${Math.min(scales.x(value), width - text.length * 3.6)}" y="${bottom + drop}" text-anchor="middle" opacity=".75">${text}</text>`;
  const body = html`${keys.drawn}
${y.ticks.map(([value, text]) => html`<path d="M${left} ${scales.y(value)}H${right}" stroke="currentColor" opacity=".12"/><text x="${left - 6}" y="${scales.y(value) + 4}" text-anchor="end" opacity=".75">${text}</text>`)}
${x.ticks.map(([value, text, under]) => html`<path d="M${scales.x(value)} ${top}V${bottom}" stroke="currentColor" opacity=".12"/>${below(value, text, 18)}${under && below(value, under, 33)}`)}
<text x="${(left + right) / 2}" y="${height - 4}" text-anchor="middle">${x.name}</text>
<text transform="translate(12 ${(top + bottom) / 2}) rotate(-90)" text-anchor="middle">${y.name}</text>${draw(scales)}`;
  return svg(title, width, height, body);
}
