import type { TaskReport } from "../../accumulators/task-report.js";
import type { Family, Sample } from "../../exporters/samples.js";
import { FIGURE_FAMILIES } from "../../exporters/samples.js";
import { figureAt } from "../../metrics/figure-at.js";
import { MAIN_FIGURES } from "../../metrics/figures.js";
import type { CellSource } from "../query/cell-source.js";
import type { ModelReader } from "../query/model-reader.js";
import { Query } from "../query/query.js";
import { byName } from "../query/tallies.js";
import type { RuleManager } from "../rules/rule-manager.js";
import type { ModelView } from "../runtime/model-runner.js";
import { family } from "./watch-samples.js";

// What `/metrics` says of a model's slices, and of its latest settled span.

/** How many values of each field get series. */
const BUSIEST = 50;
/** Samples that took longer than this are used again for `REUSE` times as long, so scrapes cannot crowd out events. */
const SLOW = 100;
const REUSE = 50;

const SETTLED_END = family(
  "settled_end_timestamp_seconds",
  "gauge",
  "When the latest span ends in which no prediction waits for a label.",
);
const PREDICTIONS = family("slice_predictions", "gauge", `Predictions of each of a field's ${BUSIEST} busiest values.`);
const LABELLED = family("slice_labelled", "gauge", "How many of those have a label.");
const MAIN = new Set(Object.values(MAIN_FIGURES).flat());
const OF_SLICES = [...FIGURE_FAMILIES]
  .filter(([, path]) => MAIN.has(path.join(".")))
  .map(([{ name, type, help }, path]) => [family(`slice_${name}`, type, help), path] as const);

const slow = new WeakMap<RuleManager, { until: number; corrections: number; samples: Sample[] }>();

function figureSamples(
  report: TaskReport,
  families: Iterable<readonly [Family, readonly string[]]>,
  labels: Sample["labels"],
): Sample[] {
  return Array.from(families, ([of, path]) => ({
    family: of,
    labels,
    value: figureAt(report, path)?.value ?? NaN,
  })).filter(({ value }) => !Number.isNaN(value));
}

/** A value that may have events in overflow gets no series, since its figures could be wrong. */
async function fieldSamples({ name }: ModelReader, cells: CellSource, field: string, scope: string): Promise<Sample[]> {
  const selection = { by: field, keepsOverflow: true };
  const all = await new Query(cells, selection).coverageBySlice();
  const busiest = Array.from(all, ([value, coverage]) => ({ value, ...coverage }))
    // UTF-8 cannot hold a lone surrogate, so two such values would be one series.
    .filter(({ value }) => !/\p{Cs}/u.test(value))
    .sort((a, b) => b.predictions - a.predictions)
    .slice(0, BUSIEST);
  const query = new Query(cells, { ...selection, wanted: new Set(busiest.map(({ value }) => value)) });
  const reports = byName(await query.reportParts((report) => report, { maxMatrix: 0 }, true));
  return busiest.flatMap(({ value, ...coverage }) => {
    const labels = { model: name, field, value, scope };
    const report = reports.get(value);
    return [
      { family: PREDICTIONS, labels, value: coverage.predictions },
      { family: LABELLED, labels, value: coverage.labelled },
      ...(report ? figureSamples(report, OF_SLICES, labels) : []),
    ];
  });
}

async function read(model: ModelReader): Promise<Sample[]> {
  const latest = model.pastWindows.at(-1);
  const settled = await model.latestSettled();
  const samples: Sample[] = [];
  if (settled) {
    const labels = { model: model.name };
    const report = await new Query(settled).overall({ maxMatrix: 0 });
    samples.push(
      { family: SETTLED_END, labels, value: settled.to / 1000 },
      ...figureSamples(report, FIGURE_FAMILIES, { ...labels, scope: "settled" }),
    );
  }
  for (const [scope, cells] of Object.entries({
    total: model.query().cells,
    window: latest && model.cellsOf(latest),
    settled,
  }))
    if (cells)
      for (const field of model.settings.recipe.by) samples.push(...(await fieldSamples(model, cells, field, scope)));
  return samples;
}

/** The figures of the latest settled span, and those of the busiest slices for all time, the latest window and that span. */
export async function sliceSamples({ model, rules }: ModelView): Promise<Sample[]> {
  const known = slow.get(rules);
  const began = performance.now();
  if (known && began < known.until && known.corrections === model.corrections) return known.samples;
  const samples = await read(model);
  const took = performance.now() - began;
  slow.set(rules, { until: took > SLOW ? began + REUSE * took : 0, corrections: model.corrections, samples });
  return samples;
}
