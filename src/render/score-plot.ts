import { clamp, sum } from "../metrics/arithmetic.js";
import type { ScoreBin } from "../metrics/curves.js";
import { type Axis, axis, COLOURS, chart } from "./chart.js";
import { html, type Markup } from "./markup.js";

const BARS = 30;
const SIDES = ["negative", "positive"] as const;

/** Log-odds in decades, held at ±8 so that 0 and 1 have a place. */
const logOdds = (score: number): number => clamp(Math.log10(score / (1 - score)), -8, 8);
/** Held where the length of an axis is still finite. */
const linear = (score: number): number => clamp(score, -1e300, 1e300);

/** Each side's share of its weight in each bar. A bin's weight is spread evenly over its scores. */
function shares(bins: readonly ScoreBin[], place: (score: number) => number, { from, to }: Axis): number[][] {
  return SIDES.map((side) => {
    const total = sum(bins, (bin) => bin[side]);
    const bars = new Array<number>(BARS).fill(0);
    for (const bin of bins) {
      const [start, end] = [bin.least, bin.greatest].map((score) =>
        Math.min(BARS - 1e-9, ((place(score) - from) / (to - from)) * BARS),
      );
      for (let bar = Math.floor(start); bar <= end; bar++) {
        const part = end > start ? (Math.min(end, bar + 1) - Math.max(start, bar)) / (end - start) : 1;
        bars[bar] += (part * bin[side]) / total || 0;
      }
    }
    return bars;
  });
}

/** How the scores of each side are spread. Probabilities that crowd at 0 or 1 get a log-odds axis. */
export function scoreChart(bins: readonly ScoreBin[], legend: readonly string[]): Markup {
  const [least, greatest] = [
    bins[0]?.least ?? 0,
    bins.reduce((most, bin) => Math.max(most, bin.greatest), bins[0]?.greatest ?? 1),
  ].map(linear);
  const probabilities = least >= 0 && greatest <= 1;
  let x = probabilities && greatest - least > 0.5 ? axis("score") : axis("score", least, greatest);
  let bars = shares(bins, linear, x);
  if (probabilities && bins.length > BARS && bars.some((side) => side[0] + side[BARS - 1] > 0.8)) {
    x = axis("score, on a log-odds scale", logOdds(least), logOdds(greatest));
    const label = (decades: number): string =>
      Math.abs(decades) > 3
        ? `${decades > 0 ? "1-" : ""}1e-${Math.abs(decades)}`
        : (1 / (1 + 10 ** -decades)).toFixed(Math.max(1, Math.ceil(Math.abs(decades))));
    x.ticks = x.ticks.map(([decades]) => [decades, label(decades)]);
    bars = shares(bins, logOdds, x);
  }
  const y = axis("share of events", 0, Math.max(0.01, ...bars.flat()) * 1.05);
  const edge = (bar: number): number => x.from + ((x.to - x.from) * bar) / BARS;
  return chart({ title: "Spread of scores", x, y, legend }, (scales) =>
    bars.map((side, k) => {
      const outline = side.map((share, bar) => `V${scales.y(share)}H${scales.x(edge(bar + 1))}`).join("");
      const drawn = side.some((share) => share > 0);
      return html`${drawn && html`<path d="M${scales.x(x.from)} ${scales.y(0)}${outline}V${scales.y(0)}" fill="${COLOURS[k]}" fill-opacity=".3" stroke="${COLOURS[k]}" stroke-width="1.5"/>`}`;
    }),
  );
}
