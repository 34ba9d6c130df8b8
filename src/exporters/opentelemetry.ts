import type { BatchObservableResult, Meter } from "@opentelemetry/api";
import { type Exporter, type ExporterOptions, FAMILIES, ModelSamples } from "./samples.js";

export type { Exporter, ExporterOptions };

const UNITS = { counter: "{event}", ratio: "1", gauge: "" };
/**
 * An SDK keeps 2,000 series of an instrument, also those that have stopped, and lumps the rest together. A class has up
 * to four, and this leaves 400 for binary models and for "(other)".
 */
const NAMED_ON_A_METER = 400;

/** For each meter, how many models it has had, and how many of their classes have series. */
const usageOf = new WeakMap<Meter, { models: number; named: number }>();

/** Counts a model on a meter, and returns what gives one of its classes room there. The models share it evenly. */
function shareOf(meter: Meter): (named: number) => boolean {
  const usage = usageOf.get(meter) ?? { models: 0, named: 0 };
  usageOf.set(meter, usage);
  usage.models++;
  return (named) => {
    const hasRoom = usage.named < NAMED_ON_A_METER && named < NAMED_ON_A_METER / usage.models;
    if (hasRoom) usage.named++;
    return hasRoom;
  };
}

/**
 * Exports a model's reports on an OpenTelemetry meter: confusion cells as observable counters, and figures as gauges.
 * An undefined figure is not observed.
 *
 * @example events$.pipe(runningMetrics(make, { interval: 1000 })).subscribe(exportToOpenTelemetry(meter, { model }).total)
 */
export function exportToOpenTelemetry(meter: Meter, options: ExporterOptions): Exporter {
  const model = new ModelSamples(options, new Set(), options?.maxClasses === undefined ? shareOf(meter) : undefined);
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
