import { createRequire } from "node:module";
import type * as PromClient from "prom-client";
import { InvalidOptionError } from "../base/errors.js";
import { prometheusName } from "./prometheus-text.js";
import { type Exporter, type ExporterOptions, FAMILIES, ModelSamples } from "./samples.js";

export type { Exporter, ExporterOptions };

type Registry = PromClient.Registry<PromClient.RegistryContentType>;

const modelsOf = new WeakMap<Registry, Map<string, ModelSamples>>();

function loadClient(): typeof PromClient {
  try {
    return createRequire(import.meta.url)("prom-client");
  } catch (cause) {
    throw new Error("metricfold/prometheus needs one more package: npm install prom-client", { cause });
  }
}

/** Registers each family once. Its values are read from the models at each scrape. */
function register(registry: Registry): Map<string, ModelSamples> {
  const { Counter, Gauge } = loadClient();
  const models = new Map<string, ModelSamples>();
  for (const family of FAMILIES) {
    new (family.type === "counter" ? Counter : Gauge)({
      name: prometheusName(family),
      help: family.help,
      labelNames: family.labels,
      // In prom-client's cluster mode. No sum or mean of the workers' figures is the figure of them all.
      aggregator: family.type === "counter" ? "sum" : "omit",
      registers: [registry as PromClient.Registry],
      collect() {
        this.reset();
        for (const model of models.values()) {
          for (const { labels, value } of model.samples(family)) this.inc(labels, value);
        }
      },
    });
  }
  modelsOf.set(registry, models);
  return models;
}

/**
 * Exports a model's reports on a prom-client registry. Confusion cells are counters, so PromQL can sum them across
 * replicas. An undefined figure has no series.
 *
 * @example events$.pipe(runningMetrics(make, { interval: 1000 })).subscribe(exportToPrometheus(register, { model }).total)
 */
export function exportToPrometheus(registry: Registry, options: ExporterOptions): Exporter {
  const samples = new ModelSamples(options);
  // A registry that has been cleared has lost the families.
  const known = registry.getSingleMetric(prometheusName(FAMILIES[0])) && modelsOf.get(registry);
  const models = known || register(registry);
  if (models.has(options.model))
    throw new InvalidOptionError("model", options.model, "is already exported on this registry.");
  models.set(options.model, samples);
  return samples.exporter(() => models.get(options.model) === samples && models.delete(options.model));
}
