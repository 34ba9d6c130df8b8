import { AggregationTemporality, InstrumentType, MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { Registry } from "prom-client";
import { expect, test } from "vitest";
import { exportToOpenTelemetry } from "../../src/exporters/opentelemetry.js";
import { exportToPrometheus } from "../../src/exporters/prometheus.js";
import {
  BinaryAccumulator,
  MulticlassAccumulator,
  MultilabelAccumulator,
  PairedAccumulator,
  TrafficAccumulator,
} from "../../src/index.js";

const missed = new BinaryAccumulator().addBatch({ label: [1, 0], prediction: [0, 0] }).report();
const found = new BinaryAccumulator().add({ label: 1, prediction: 1 }).report();

test("Prometheus gets cells as counters, and no series for an undefined figure", async () => {
  const registry = new Registry();
  const [a, b] = ["a", 'b"\n'].map((model) => exportToPrometheus(registry, { model }));
  a.total(missed);
  b.total(found);
  a.window({ end: 2, report: found });
  a.window({ end: 1, report: missed });
  const text = await registry.metrics();
  for (const line of [
    "# TYPE metricfold_confusion_total counter",
    'metricfold_confusion_total{model="a",class="positive",cell="fn"} 1',
    'metricfold_recall_ratio{model="a",scope="total"} 0',
    'metricfold_precision_ratio{model="a",scope="window"} 1',
    'metricfold_events_total{model="b\\"\\n"} 1',
  ]) {
    expect(text).toContain(`${line}\n`);
  }
  expect(text).not.toContain('metricfold_precision_ratio{model="a",scope="total"}');
  expect(await registry.metrics()).toBe(text);

  a.window({ end: 3, report: missed });
  expect(await registry.metrics()).not.toContain('metricfold_precision_ratio{model="a"');
  a.stop();
  expect(await registry.metrics()).not.toContain('model="a"');
});

test("classes past the limit are summed, and a class never loses its series to a newcomer", async () => {
  const registry = new Registry();
  const exporter = exportToPrometheus(registry, { model: "m", maxClasses: 1 });
  const accumulator = new MulticlassAccumulator();
  for (const name of ["z", "a", "b"]) {
    exporter.total(accumulator.add({ label: name, prediction: name }).report());
    await registry.metrics();
  }
  const { values } = await registry.getSingleMetric("metricfold_confusion_total").get();
  expect(
    Object.fromEntries(
      values.filter(({ labels }) => labels.cell === "tp").map(({ labels, value }) => [labels.class, value]),
    ),
  ).toEqual({ z: 1, "(other)": 2 });
});

/** A meter of the real SDK, and what a reader of it gets, by name. */
function sdk(options = undefined) {
  const reader = new (class extends MetricReader {
    async onForceFlush() {}
    async onShutdown() {}
  })(options);
  const collect = async () =>
    Object.fromEntries(
      ((await reader.collect()).resourceMetrics.scopeMetrics[0]?.metrics ?? []).map((metric) => [
        metric.descriptor.name,
        metric,
      ]),
    );
  return { meter: new MeterProvider({ readers: [reader] }).getMeter("test"), collect };
}

test.each(["together", "one after another"])(
  "models of 100 classes that start %s stay within the SDK's cap on series",
  async (how) => {
    const { meter, collect } = sdk();
    const names = Array.from({ length: 100 }, (_, k) => `class ${k}`);
    const report = new MultilabelAccumulator().add({ label: names, prediction: names }).report();
    const models = Array.from({ length: 8 }, (_, k) => `model ${k}`);
    for (const model of models) {
      exportToOpenTelemetry(meter, { model }).total(report);
      if (how !== "together") await collect();
    }
    const points = (await collect())["metricfold.confusion"].dataPoints;
    expect(points.filter(({ attributes }) => attributes["otel.metric.overflow"])).toEqual([]);
    const hits = (model) =>
      points
        .filter(({ attributes }) => attributes["metricfold.model"] === model && attributes["metricfold.cell"] === "tp")
        .reduce((sum, { value }) => sum + value, 0);
    expect(models.map(hits)).toEqual(Array(8).fill(100));
    expect(points.filter(({ attributes }) => attributes["metricfold.class"] !== "(other)")).toHaveLength(600 * 3);
  },
);

test("with delta temporality for gauges, as the manual advises, a figure goes once it is undefined or stopped", async () => {
  const { meter, collect } = sdk({
    aggregationTemporalitySelector: (type) =>
      type === InstrumentType.OBSERVABLE_GAUGE ? AggregationTemporality.DELTA : AggregationTemporality.CUMULATIVE,
  });
  const exporter = exportToOpenTelemetry(meter, { model: "a" });
  const figures = [];
  for (const step of [() => exporter.window(found), () => exporter.window(missed), exporter.stop]) {
    step();
    const metrics = await collect();
    figures.push(["precision", "recall"].map((name) => metrics[`metricfold.${name}`]?.dataPoints[0].value));
  }
  expect(figures).toEqual([
    [1, 1],
    [undefined, 0],
    [undefined, undefined],
  ]);
});

test("OpenTelemetry gets monotonic sums and gauges, and no point for an undefined figure", async () => {
  const { meter, collect } = sdk();
  const exporter = exportToOpenTelemetry(meter, { model: "a" });
  exporter.total(missed);
  const metrics = await collect();
  expect(metrics["metricfold.confusion"].isMonotonic).toBe(true);
  expect(
    metrics["metricfold.confusion"].dataPoints.map(({ attributes, value }) => [attributes["metricfold.cell"], value]),
  ).toEqual([
    ["tp", 0],
    ["fp", 0],
    ["fn", 1],
    ["tn", 1],
  ]);
  expect(metrics["metricfold.accuracy"].dataPoints).toMatchObject([
    { value: 0.5, attributes: { "metricfold.model": "a" } },
  ]);
  expect(metrics["metricfold.precision"]?.dataPoints ?? []).toEqual([]);
});

test("a report that has no figures to export is refused at once, and spoils no scrape", async () => {
  const registry = new Registry();
  const exporter = exportToPrometheus(registry, { model: "m" });
  for (const accumulator of [new PairedAccumulator(() => new BinaryAccumulator()), new TrafficAccumulator()])
    expect(() => exporter.total(accumulator.report())).toThrow("one model's labelled events");
  expect(await registry.metrics()).not.toContain('model="m"');
});
