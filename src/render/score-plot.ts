import { clamp, sum } from "../metrics/arithmetic.js";
import type { ScoreBin } from "../metrics/curves.js";
import { type Axis, axis, chart, type Key, stroke } from "./chart.js";
import { INK, NEUTRAL, POSITIVE } from "./colours.js";
import { html, type Markup } from "./markup.js";

const BARS = 30;

/** Some events whose scores are drawn: those on one `side` of some bins, or else on both. A dashed layer has no fill. */
export interface Layer extends Key {
  bins: readonly ScoreBin[];
  side?: "negative" | "positive";
}

/** A layer for each side of some bins. */
export function bySide(bins: readonly ScoreBin[], names: readonly string[], colours = [NEUTRAL, POSITIVE]): Layer[] {
  return (["negative", "positive"] as const).map((side, k) => ({ name: names[k], colour: colours[k], bins, side }));
}

/** A layer for some scores, and one for those that they are compared with. */
export function compared(own: Pick<Layer, "name" | "bins">, other?: Pick<Layer, "name" | "bins">): Layer[] {
  return [{ ...own, colour: NEUTRAL }, ...(other ? [{ ...other, colour: INK, dashed: true }] : [])];
}

/** Log-odds in decades, held at ±8 so that 0 and 1 have a place. */
const logOdds = (score: number): number => clamp(Math.log10(score / (1 - score)), -8, 8);
/** Held where the length of an axis is still finite. */
const linear = (score: number): number => clamp(score, -1e300, 1e300);

/** A layer's share of its weight in each bar. A bin's weight is spread evenly over its scores. */
function shares({ bins, side }: Layer, place: (score: number) => number, { from, to }: Axis): number[] {
  const weightOf = (bin: ScoreBin): number => (side ? bin[side] : bin.negative + bin.positive);
  const total = sum(bins, weightOf);
  const bars = new Array<number>(BARS).fill(0);
  for (const bin of bins) {
    const [start, end] = [bin.least, bin.greatest].map((score) =>
      Math.min(BARS - 1e-9, ((place(score) - from) / (to - from)) * BARS),
    );
    for (let bar = Math.floor(start); bar <= end; bar++) {
      const part = end > start ? (Math.min(end, bar + 1) - Math.max(start, bar)) / (end - start) : 1;
      bars[bar] += (part * weightOf(bin)) / total || 0;
    }
  }
  return bars;
}

function logOddsAxis(least: number, greatest: number): Axis {
  const x = axis("score, on a log-odds scale", logOdds(least), logOdds(greatest));
  const label = (decades: number): string =>
    Math.abs(decades) > 3
      ? `${decades > 0 ? "1-" : ""}1e-${Math.abs(decades)}`
      : (1 / (1 + 10 ** -decades)).toFixed(Math.max(1, Math.ceil(Math.abs(decades))));
  return { ...x, ticks: x.ticks.map(([decades]) => [decades, label(decades)]) };
}

/** How the scores of each layer are spread. Probabilities that crowd at 0 or 1 get a log-odds axis. */
export function scoreChart(layers: readonly Layer[], threshold = NaN): Markup {
  const ends = layers.flatMap(({ bins }) => (bins.length > 0 ? [bins[0].least, bins[bins.length - 1].greatest] : []));
  const [least, greatest] = ends.length > 0 ? [Math.min(...ends), Math.max(...ends)].map(linear) : [0, 1];
  const probabilities = least >= 0 && greatest <= 1;
  const isNarrow = least < greatest && greatest - least <= 0.5;
  const even = probabilities && !isNarrow ? axis("score") : axis("score", least, greatest);
  const isCrowded = (layer: Layer): boolean => {
    const bars = shares(layer, linear, even);
    return layer.bins.length > BARS && bars[0] + bars[BARS - 1] > 0.8;
  };
  const [x, place] = probabilities && layers.some(isCrowded) ? [logOddsAxis(least, greatest), logOdds] : [even, linear];
  const bars = layers.map((layer) => shares(layer, place, x));
  const y = axis("share of events", 0, Math.max(0.01, ...bars.flat()) * 1.1);
  const edge = (bar: number): number => x.from + ((x.to - x.from) * bar) / BARS;
  const cut = place(threshold);
  return chart({ title: "Spread of scores", x, y, legend: layers }, (scales) => {
    const areas = layers.map((layer, k) => {
      const outline = bars[k].map((share, bar) => `V${scales.y(share)}H${scales.x(edge(bar + 1))}`).join("");
      return html`${bars[k].some((share) => share > 0) && html`<path d="M${scales.x(x.from)} ${scales.y(0)}${outline}V${scales.y(0)}" fill="${layer.dashed ? "none" : layer.colour}" fill-opacity=".3" ${stroke(layer)}/>`}`;
    });
    const side = cut > edge(BARS * 0.7) ? -1 : 1;
    return html`${areas}${cut >= x.from && cut <= x.to && html`<path d="M${scales.x(cut)} ${scales.y(0)}V${scales.y(y.to)}" stroke="${INK}"/><text x="${scales.x(cut) + 4 * side}" y="${scales.y(y.to) + 11}" text-anchor="${side < 0 ? "end" : "start"}">threshold</text>`}`;
  });
}
