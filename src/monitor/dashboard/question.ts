import type { Task } from "../../accumulators/shared/types.js";
import { DAY, HOUR } from "../../base/calendar.js";
import { formatPath, parsePattern } from "../../base/path.js";
import { estimatedFigures, MAIN_FIGURES, VOLUME } from "../../metrics/figures.js";
import type { ModelSettings } from "../config/config.js";
import { COVERAGE, splitPath } from "../config/rules.js";
import type { Range } from "../query/cell-source.js";
import type { Drawing, Period } from "../query/chart.js";
import type { ExampleFilter } from "../query/examples.js";
import type { PeriodChoice } from "../query/period.js";
import { Refusal } from "../refusal.js";
import type { Marker } from "../rules/markers.js";
import type { ModelView } from "../runtime/model-runner.js";

/** What a model's page asks about. */
export interface Question extends PeriodChoice, Pick<Drawing, "step"> {
  /** In place of a range: the time of a marker, to compare what came after it with what came before. */
  marker?: number;
  /** Which of its events are listed. */
  filter: ExampleFilter;
  /** The figure to draw and to rank slices by. */
  metric?: string;
  challenger?: string;
}

/** The most time after a marker that is compared with the time before it. */
const MAX_AFTER_MARKER = 7 * DAY;

/** The time after a marker: as long as there are events on both sides of it, and no other marker. Whole days are the most alike. */
function afterMarker({ model, rules }: ModelView, { time }: Marker): Range {
  const { from, to } = model.extent;
  const others = rules.markers.all.map((each) => Math.abs(each.time - time)).filter((distance) => distance >= HOUR);
  const length = Math.min(MAX_AFTER_MARKER, to - time, time - from, ...others);
  return { from: time, to: time + (length >= DAY ? length - (length % DAY) : length > 0 ? length : HOUR) };
}

/** The time that a question is about. */
export async function periodFor(view: ModelView, question: Question): Promise<Period & { marker?: Marker }> {
  if (question.marker === undefined) return view.model.period(question);
  const marker = view.rules.markers.all.find(({ time }) => time === question.marker);
  if (!marker) throw new Refusal("bad-request", "The model has no marker at that time.");
  return { ...(await view.model.period({ ...question, range: afterMarker(view, marker) })), marker };
}

const USUAL: Record<Task, string> = { binary: "f1", multiclass: "accuracy", multilabel: "micro.f1" };

/** The figures of a model's predictions, which need no labels. */
export function trafficPaths({ recipe: { task }, reference }: ModelSettings): string[] {
  const estimates = estimatedFigures(task === "binary").map((name) => `estimated.${name}`);
  return [...(task === "binary" ? ["predicted.positive"] : []), ...(reference ? [...estimates, "drift.distance"] : [])];
}

/** The figure that each rule watches, unless it is a difference, a count or that of any class, with its fixed limits. */
export function watchedFigures({ alerts }: ModelSettings): { path: string; limits: number[] }[] {
  return alerts.flatMap(({ rule }) => {
    const { figure } = splitPath((rule && parsePattern(rule.metric)) ?? [null]);
    const limits = [rule?.below, rule?.above].filter((limit) => limit !== undefined);
    return figure.includes(null) || ["difference", VOLUME, COVERAGE].includes(figure[0] ?? "")
      ? []
      : [{ path: formatPath(figure as string[]), limits }];
  });
}

/** The figures that a model's page offers. The first is shown unasked: that of its first rule, if it has one. */
export function metricsOf(settings: ModelSettings): string[] {
  const { task } = settings.recipe;
  const watched = watchedFigures(settings).map(({ path }) => path);
  return [...new Set([...watched, USUAL[task], ...MAIN_FIGURES[task], ...trafficPaths(settings)])];
}
