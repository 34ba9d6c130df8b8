// Which charts a model has.

import type { VNode } from "preact";
import { DISTANCE, needsLabels, VOLUME } from "../../../metrics/figures.js";
import { CLASS_COLOURS, figureColour, NEUTRAL } from "../../../render/colours.js";
import { nameText } from "../../../render/format.js";
import { distinctNames } from "../../../render/names.js";
import { figureName } from "../../../render/summary.js";
import { BLIND_SPOT } from "../../../render/traffic-summary.js";
import type { Measured, Panels, Point } from "../shapes.js";
import type { Line } from "./plot.js";
import { TimeChart } from "./time-chart.js";

const bare = (value: number): Measured => ({ value, lower: NaN, upper: NaN });

function lineOf(path: string, hasBand?: boolean): Line {
  const isEstimate = path.startsWith("estimated.");
  return {
    name: isEstimate ? `estimated ${figureName(path.slice("estimated.".length))}` : nameText(figureName(path)),
    colour: figureColour(path),
    dashed: isEstimate,
    needsLabels: needsLabels(path),
    // The interval of one point's drift is so wide that it would fill the chart.
    hasBand: hasBand && path !== DISTANCE,
    usualAt: hasBand ? ({ usual }) => usual?.[path] : undefined,
    at: ({ figures }) => figures[path],
  };
}

/** The chosen figure, with its estimate or, if it is one, with what was measured. */
export function FigureChart({ view }: { view: Panels }): VNode {
  const { metric, figures, series, range, limits, paths } = view;
  const twin = metric.startsWith("estimated.") ? metric.slice("estimated.".length) : `estimated.${metric}`;
  const drawn = figures[twin] ? [metric, twin] : [metric];
  const lines = drawn.map((path) => lineOf(path, path === metric));
  const isFramed = series.from < range.from || series.to > range.to;
  const note = [
    `Each point is ${series.each}${lines[0].hasBand ? ", and the shade around it is its 95% interval" : ""}.`,
    "Red marks where an alert fired, and hatching what is open, provisional or thinly labelled.",
    isFramed && "The frame is the chosen range.",
    "Click a point, or drag across some, to narrow to them.",
    lines.some(({ dashed }) => dashed) && BLIND_SPOT,
  ];
  return (
    <TimeChart
      {...{ series, range, limits, lines }}
      title={`${lines[0].name} over time`}
      columns={[...new Set([...drawn, ...paths])].map((path) => lineOf(path, path === metric))}
      note={note.filter(Boolean).join(" ")}
      isWide
    />
  );
}

function classLines(classes: readonly string[]): Line[] {
  const shareOf = ({ predicted, otherShare }: Point, name: string): number =>
    predicted.find(([each]) => each === name)?.[1] ?? otherShare;
  return distinctNames(classes, 28).map((name, k) => ({
    name,
    title: nameText(classes[k], Infinity),
    colour: CLASS_COLOURS[k],
    at: (point) => bare(shareOf(point, classes[k])),
  }));
}

export function VolumeChart({ view: { series, range } }: { view: Panels }): VNode {
  const lines: Line[] = [
    {
      name: "predictions",
      colour: NEUTRAL,
      isCount: true,
      at: (point) => bare(point.predictions),
      usualAt: ({ usual }) => usual?.[VOLUME],
    },
    { name: "labelled", colour: NEUTRAL, dashed: true, at: (point) => bare(point.labelled) },
  ];
  return <TimeChart {...{ series, range, lines }} title="Volume" columns={[]} />;
}

/** The other charts that need no labels. */
export function TrafficCharts({ view: { series, range, figures, classes, metric } }: { view: Panels }): VNode {
  const own = (path: string): Line[] => (figures[path] && path !== metric ? [lineOf(path, true)] : []);
  const charts: [string, Line[]][] = [
    ["Share predicted positive", own("predicted.positive")],
    ["Share of each predicted class", classLines(classes)],
    ["Drift from the reference", own(DISTANCE)],
  ];
  return (
    <>
      {charts.map(
        ([title, lines]) =>
          lines.length > 0 && <TimeChart key={title} {...{ series, range, title, lines }} columns={lines} />,
      )}
    </>
  );
}
