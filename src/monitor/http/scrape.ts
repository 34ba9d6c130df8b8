import { overallOf } from "../../accumulators/restore.js";
import { prometheusText } from "../../exporters/prometheus-text.js";
import { FAMILIES, type Family, ModelSamples, type Sample } from "../../exporters/samples.js";
import type { Model } from "../ingest/model.js";
import { statusOf } from "../query/status.js";
import type { Service } from "../service.js";
import type { Streams } from "./streams.js";

const family = (name: string, type: Family["type"], help: string): Family => ({ name, type, help, labels: [] });
const PREDICTIONS = family("predictions", "counter", "Predictions received, labelled or not.");
const REJECTED = family("rejected", "counter", "Events and labels refused.");
const LATE = family("late", "counter", "Events and shard windows that came too late for their windows.");
const UNMATCHED = family("unmatched", "counter", "Predictions and labels that gave up waiting.");
const WAITING = family("waiting", "gauge", "Predictions and labels that are waiting.");
const HEARD = family("last_event_timestamp_seconds", "gauge", "When a prediction or a shard last came.");
const SHARDS = family("shards", "gauge", "Replicas, by whether they have gone quiet.");
const FIRING = family(
  "alert_firing",
  "gauge",
  "1 while an alert fires, and 0 while it is ok. Absent while data is insufficient.",
);
const UNDELIVERED = family("webhook_failures", "counter", "Alerts that the webhook never took.");
const CLIENTS = family("stream_clients", "gauge", "Open event streams.");
const DROPPED = family("stream_clients_dropped", "counter", "Stream clients dropped for being slow.");
const STORAGE = family("storage_failing", "gauge", "1 while the state cannot be written.");

const exported = new WeakMap<Model, ModelSamples>();

function modelSamples(name: string, model: Model, now: number): Sample[] {
  const figures = exported.get(model) ?? new ModelSamples({ model: name });
  exported.set(model, figures);
  const whole = model.accumulator();
  const latest = model.windows.log.records.at(-1);
  figures.setTotal(overallOf(whole).report());
  if (latest) figures.setWindow(latest);

  const { traffic, rejected, late, coverage, lastHeard, shards } = statusOf(name, model, now, whole);
  const sample = (of: Family, value: number, labels = {}): Sample => ({
    family: of,
    labels: { model: name, ...labels },
    value,
  });
  const quiet = shards.filter((shard) => shard.quiet).length;
  return [
    ...FAMILIES.flatMap((each) => figures.samples(each)),
    sample(PREDICTIONS, traffic.count),
    sample(REJECTED, rejected),
    sample(LATE, late),
    ...(["predictions", "labels"] as const).flatMap((side) => [
      sample(UNMATCHED, coverage.unmatched[side], { side }),
      sample(WAITING, coverage.waiting[side], { side }),
    ]),
    ...(lastHeard === null ? [] : [sample(HEARD, lastHeard / 1000)]),
    ...(shards.length === 0
      ? []
      : [sample(SHARDS, shards.length - quiet, { state: "reporting" }), sample(SHARDS, quiet, { state: "quiet" })]),
    ...model.windows.log.alerts
      .filter(({ status }) => status !== "insufficient-data")
      .map((alert) => sample(FIRING, +(alert.status === "firing"), { alert: alert.name })),
  ];
}

/** The text of `/metrics`. */
export function scrape(service: Service, streams: Streams): string {
  const { models, shared } = service.store;
  const own: [Family, number][] = [
    [UNDELIVERED, shared.undelivered],
    [CLIENTS, streams.size],
    [DROPPED, streams.dropped],
    [STORAGE, +(service.storageFault !== undefined)],
  ];
  return prometheusText([
    ...[...models].flatMap(([name, model]) => modelSamples(name, model, service.now)),
    ...own.map(([of, value]) => ({ family: of, labels: {}, value })),
  ]);
}
