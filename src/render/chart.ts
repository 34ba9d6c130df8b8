import { nameText } from "./format.js";
import { html, type Markup } from "./markup.js";

/** Told apart with any colour vision, on light and dark. */
export const COLOURS = ["#3b7dd8", "#e08a1e", "#1fa187", "#c65fa5", "#8c8c8c", "#56b4e9", "#b5a300", "#9673d9"];
export const ALERT_COLOUR = "#d93636";

/** A range of values, and where to write them along it. */
export interface Axis {
  name: string;
  from: number;
  to: number;
  ticks: [value: number, text: string][];
}

/** Where a chart's values lie on the page. */
export interface Scales {
  x(value: number): number;
  y(value: number): number;
}

/** The frame of a chart. */
export interface Frame {
  title: string;
  x: Axis;
  y: Axis;
  /** Names for the first colours. */
  legend?: readonly string[];
  width?: number;
  height?: number;
}

/** An axis with about five round ticks. */
export function axis(name: string, from = 0, to = 1): Axis {
  const span = to - from || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = ([1, 2, 5].find((times) => span / (times * power) < 6) ?? 10) * power;
  const ticks = Array.from({ length: 7 }, (_, i) =>
    Number(((Math.ceil(from / step - 1e-9) + i) * step).toPrecision(12)),
  );
  return {
    name,
    from,
    to: from + span,
    ticks: ticks.filter((tick) => tick <= from + span + step / 1e6).map((tick) => [tick, String(tick)]),
  };
}

/** A standalone picture. Text takes the colour of the page around it. */
export function svg(title: string, width: number, height: number, body: Markup): Markup {
  return html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" role="img" aria-label="${title}" font-family="system-ui, sans-serif" font-size="12" fill="currentColor">${body}</svg>`;
}

/** A line through points, broken where one is undefined. Points within half a pixel of the last are left out. */
export function line(points: readonly (readonly [number, number])[], { x, y }: Scales, colour: string): Markup {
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
  return html`<path d="${path}" fill="none" stroke="${colour}" stroke-width="2" stroke-linejoin="round" stroke-linecap="round"/>`;
}

/** The dashed line that a model with no skill, or with perfect calibration, would follow. */
export function guide(from: [number, number], to: [number, number], { x, y }: Scales): Markup {
  return html`<path d="M${x(from[0])} ${y(from[1])}L${x(to[0])} ${y(to[1])}" stroke="currentColor" opacity=".4" stroke-dasharray="4 4"/>`;
}

/** Axes, grid and legend around what `draw` gives. */
export function chart(
  { title, x, y, legend = [], width = 400, height = 300 }: Frame,
  draw: (scales: Scales) => Markup | Markup[],
): Markup {
  const [left, right] = [54, width - 18];
  let [legendX, legendY] = [left, 12];
  const keys = legend.map((name, k) => {
    const text = nameText(name, 28);
    const length = 26 + text.length * 6.6;
    if (legendX + length > width && legendX > left) [legendX, legendY] = [left, legendY + 16];
    legendX += length;
    return html`<rect x="${legendX - length}" y="${legendY - 9}" width="10" height="10" rx="2" fill="${COLOURS[k]}"/><text x="${legendX - length + 14}" y="${legendY}">${text}</text>`;
  });
  const [top, bottom] = [legendY + 12, height - 42];
  const scale =
    ({ from, to }: Axis, start: number, end: number) =>
    (value: number) =>
      Math.round((start + ((value - from) / (to - from)) * (end - start)) * 10) / 10;
  const scales = { x: scale(x, left, right), y: scale(y, bottom, top) };
  const anchor = (at: number, text: string): string => (at + text.length * 3.4 > width ? "end" : "middle");
  const body = html`${keys}
${y.ticks.map(([value, text]) => html`<path d="M${left} ${scales.y(value)}H${right}" stroke="currentColor" opacity=".12"/><text x="${left - 6}" y="${scales.y(value) + 4}" text-anchor="end" opacity=".75">${text}</text>`)}
${x.ticks.map(([value, text]) => html`<path d="M${scales.x(value)} ${top}V${bottom}" stroke="currentColor" opacity=".12"/><text x="${scales.x(value)}" y="${bottom + 16}" text-anchor="${anchor(scales.x(value), text)}" opacity=".75">${text}</text>`)}
<text x="${(left + right) / 2}" y="${height - 6}" text-anchor="middle">${x.name}</text>
<text transform="translate(12 ${(top + bottom) / 2}) rotate(-90)" text-anchor="middle">${y.name}</text>${draw(scales)}`;
  return svg(title, width, height, body);
}
