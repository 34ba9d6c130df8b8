import type { ReliabilityPoint } from "../metrics/calibration.js";
import type { PrecisionRecallPoint, RocPoint } from "../metrics/curves.js";
import { axis, COLOURS, chart, guide, line } from "./chart.js";
import { countText, figureText } from "./format.js";
import { html, type Markup } from "./markup.js";

/** One curve, or up to eight by name. */
export type Curves<Point> = readonly Point[] | ReadonlyMap<string, readonly Point[]>;

function listed<Point>(curves: Curves<Point>): { legend: string[]; all: (readonly Point[])[] } {
  if (!("get" in curves)) return { legend: [], all: [curves] };
  return { legend: [...curves.keys()].slice(0, COLOURS.length), all: [...curves.values()].slice(0, COLOURS.length) };
}

/** The ROC curve, against the diagonal of chance. */
export function rocChart(curves: Curves<RocPoint>): Markup {
  const { legend, all } = listed(curves);
  return chart(
    { title: "ROC curve", x: axis("false positive rate"), y: axis("true positive rate"), legend },
    (scales) => [
      guide([0, 0], [1, 1], scales),
      ...all.map((curve, k) =>
        line(
          curve.map((point) => [point.falsePositiveRate, point.truePositiveRate]),
          scales,
          COLOURS[k],
        ),
      ),
    ],
  );
}

/** The precision-recall curve in steps, as average precision counts it. */
export function precisionRecallChart(curves: Curves<PrecisionRecallPoint>): Markup {
  const { legend, all } = listed(curves);
  const steps = (curve: readonly PrecisionRecallPoint[]): [number, number][] =>
    curve.flatMap(({ precision, recall }, i): [number, number][] => [
      [curve[i - 1]?.recall ?? recall * 0, precision],
      [recall, precision],
    ]);
  const prevalence = all.length === 1 ? all[0].at(-1)?.precision : undefined;
  return chart({ title: "Precision-recall curve", x: axis("recall"), y: axis("precision"), legend }, (scales) => [
    ...(prevalence === undefined ? [] : [guide([0, prevalence], [1, prevalence], scales)]),
    ...all.map((curve, k) => line(steps(curve), scales, COLOURS[k])),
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
      COLOURS[0],
    ),
    ...curve.map(
      ({ meanScore, observedRate, weight }) =>
        html`<circle cx="${scales.x(meanScore)}" cy="${scales.y(observedRate)}" r="${(2.5 + 6 * Math.sqrt(weight / heaviest)).toFixed(1)}" fill="${COLOURS[0]}"><title>${countText(weight)} events: score ${figureText(meanScore)}, observed ${figureText(observedRate)}</title></circle>`,
    ),
  ]);
}
