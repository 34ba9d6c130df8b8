import type { ReliabilityPoint } from "../metrics/calibration.js";
import type { PrecisionRecallPoint, RocPoint } from "../metrics/curves.js";
import { axis, chart, guide, type Key, line, type Scales } from "./chart.js";
import { CLASS_COLOURS, INK } from "./colours.js";
import { countText, figureText } from "./format.js";
import { html, type Markup } from "./markup.js";

/** One curve, or up to eight by name. */
export type Curves<Point> = readonly Point[] | ReadonlyMap<string, readonly Point[]>;

/** A point to ring and name on a curve. */
export interface Mark {
  x: number;
  y: number;
  text: string;
}

/** Some curves, each with how it looks. */
export interface Keyed<Point> {
  legend: Key[];
  all: (readonly Point[])[];
}

function listed<Point>(curves: Curves<Point> | Keyed<Point>): Keyed<Point> {
  if ("legend" in curves) return curves;
  if (!("get" in curves)) return { legend: [], all: [curves] };
  const shown = [...curves].slice(0, CLASS_COLOURS.length);
  return {
    legend: shown.map(([name], k) => ({ name, colour: CLASS_COLOURS[k] })),
    all: shown.map(([, curve]) => curve),
  };
}

function marked(mark: Mark | undefined, scales: Scales): Markup {
  if (!mark || Number.isNaN(mark.x + mark.y)) return html``;
  const [x, y] = [scales.x(mark.x), scales.y(mark.y)];
  const [side, anchor] = mark.x > 0.5 ? [-1, "end"] : [1, "start"];
  return html`<circle cx="${x}" cy="${y}" r="5" fill="none" stroke="${INK}" stroke-width="2"/><text x="${x + 9 * side}" y="${y + (mark.y > 0.1 ? 17 : -9)}" text-anchor="${anchor}" font-weight="600">${mark.text}</text>`;
}

/** The ROC curve, against the diagonal of chance. */
export function rocChart(curves: Curves<RocPoint> | Keyed<RocPoint>, mark?: Mark): Markup {
  const { legend, all } = listed(curves);
  return chart(
    { title: "ROC curve", x: axis("false positive rate"), y: axis("true positive rate"), legend },
    (scales) => [
      guide([0, 0], [1, 1], scales),
      ...all.map((curve, k) =>
        line(
          curve.map((point) => [point.falsePositiveRate, point.truePositiveRate]),
          scales,
          legend[k] ?? { colour: INK },
        ),
      ),
      marked(mark, scales),
    ],
  );
}

/** The precision-recall curve in steps, as average precision counts it. */
export function precisionRecallChart(
  curves: Curves<PrecisionRecallPoint> | Keyed<PrecisionRecallPoint>,
  mark?: Mark,
): Markup {
  const { legend, all } = listed(curves);
  const steps = (curve: readonly PrecisionRecallPoint[]): [number, number][] =>
    curve.flatMap(({ precision, recall }, i): [number, number][] => [
      [curve[i - 1]?.recall ?? recall * 0, precision],
      [recall, precision],
    ]);
  const prevalence = all.length === 1 ? all[0].at(-1)?.precision : undefined;
  return chart({ title: "Precision-recall curve", x: axis("recall"), y: axis("precision"), legend }, (scales) => [
    ...(prevalence === undefined ? [] : [guide([0, prevalence], [1, prevalence], scales)]),
    ...all.map((curve, k) => line(steps(curve), scales, legend[k] ?? { colour: INK })),
    marked(mark, scales),
  ]);
}

/** The reliability curve. A dot's area shows how many events it stands for. */
export function calibrationChart(curve: readonly ReliabilityPoint[]): Markup {
  const heaviest = Math.max(...curve.map((point) => point.weight));
  return chart({ title: "Calibration", x: axis("mean score"), y: axis("observed rate") }, (scales) => [
    guide([0, 0], [1, 1], scales),
    line(
      curve.map((point) => [point.meanScore, point.observedRate]),
      scales,
      { colour: INK },
    ),
    ...curve.map(
      ({ meanScore, observedRate, weight }) =>
        html`<circle cx="${scales.x(meanScore)}" cy="${scales.y(observedRate)}" r="${(2.5 + 6 * Math.sqrt(weight / heaviest)).toFixed(1)}" fill="${INK}"><title>${countText(weight)} events: score ${figureText(meanScore)}, observed ${figureText(observedRate)}</title></circle>`,
    ),
  ]);
}
