import type { BatchObservableResult, Meter } from "@opentelemetry/api";
import { type Exporter, type ExporterOptions, FAMILIES, ModelSamples } from "./samples.js";

export type { Exporter, ExporterOptions };

const UNITS = { counter: "{event}", ratio: "1", gauge: "" };
/**
 * An SDK keeps 2,000 series of an instrument, also those that have stopped, and lumps the rest together. This leaves
 * room for binary models and for "(other)".
 */
const CLASS_SERIES = 1800;

/** How many series each meter has given to classes. */
const usedOn = new WeakMap<Meter, number>();

function takeRoom(meter: Meter, series: number): boolean {
  const used = (usedOn.get(meter) ?? 0) + series;
  if (used <= CLASS_SERIES) usedOn.set(meter, used);
  return used <= CLASS_SERIES;
}

/**
 * Exports a model's reports on an OpenTelemetry meter: confusion cells as observable counters, and figures as gauges.
 * An undefined figure is not observed.
 *
 * @example events$.pipe(runningMetrics(make, { interval: 1000 })).subscribe(exportToOpenTelemetry(meter, { model }).total)
 */
export function exportToOpenTelemetry(meter: Meter, options: ExporterOptions): Exporter {
  const model = new ModelSamples(
    options,
    new Set(),
    (series) => takeRoom(meter, series) || options.maxClasses !== undefined,
  );
  const instruments = FAMILIES.map(({ name, help, type }) => {
    const create = type === "counter" ? "createObservableCounter" : "createObservableGauge";
    return meter[create](`metricfold.${name}`, { description: help, unit: UNITS[type] });
  });
  const observe = (result: BatchObservableResult): void => {
    for (const [k, family] of FAMILIES.entries()) {
      for (const { labels, value } of model.samples(family)) {
        result.observe(
          instruments[k],
          value,
          Object.fromEntries(Object.entries(labels).map(([key, text]) => [`metricfold.${key}`, text])),
        );
      }
    }
  };
  meter.addBatchObservableCallback(observe, instruments);
  return model.exporter(() => meter.removeBatchObservableCallback(observe, instruments));
}
