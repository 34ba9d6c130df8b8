import { prometheusText } from "../../exporters/prometheus-text.js";
import { FAMILIES, type Family, ModelSamples, type Sample } from "../../exporters/samples.js";
import type { Model } from "../ingest/model.js";
import { Query } from "../query/query.js";
import { allTime, pastWindows } from "../query/scope.js";
import { statusOf } from "../query/status.js";
import { readWindow } from "../query/windows.js";
import type { Reading } from "../service/hosted.js";
import type { Service } from "../service/service.js";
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
const STORAGE = family("storage_failing", "gauge", "1 while some state cannot be written, or is damaged.");
const UNREADABLE = family(
  "model_unreadable",
  "gauge",
  "1 for a model whose figures cannot be read. Absent for the others.",
);

const exported = new WeakMap<Model, ModelSamples>();

/** A model's figures over all time and in its latest window. Of a window that is not settled, only recall is fair. */
async function figureSamples({ name, model, now }: Reading, whole: Query): Promise<Sample[]> {
  const figures = exported.get(model) ?? new ModelSamples({ model: name });
  exported.set(model, figures);
  figures.setTotal((await whole.overall()).report());
  const latest = pastWindows(model, now).at(-1);
  const window = latest && (await readWindow(model, latest, now, { withSlices: false, withWaiting: false }));
  if (window) figures.setWindow(window.report);
  const isFair = ({ family, labels }: Sample): boolean =>
    labels.scope !== "window" || (window !== undefined && (window.settled !== false || family.name.includes("recall")));
  return FAMILIES.flatMap((each) => figures.samples(each)).filter(isFair);
}

async function modelSamples(reading: Reading): Promise<Sample[]> {
  const { name, model, judge, now } = reading;
  const whole = new Query(model, allTime(model));
  const { traffic, rejected, late, coverage, lastHeard, shards } = await statusOf(name, model, now, whole);
  const sample = (of: Family, value: number, labels = {}): Sample => ({
    family: of,
    labels: { model: name, ...labels },
    value,
  });
  const quiet = shards.filter((shard) => shard.quiet).length;
  return [
    ...(await figureSamples(reading, whole)),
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
    ...judge.alerts
      .filter(({ status }) => status !== "insufficient-data")
      .map((alert) => sample(FIRING, +(alert.status === "firing" && !alert.backfilled), { alert: alert.name })),
  ];
}

/** The text of `/metrics`. */
export async function scrape(service: Service, streams: Streams): Promise<string> {
  const unreadable = (model: string): Sample[] =>
    service.models.has(model) ? [{ family: UNREADABLE, labels: { model }, value: 1 }] : [];
  const models = await Promise.all(
    Array.from(service.models, ([name, hosted]) => hosted.read(modelSamples, true).catch(() => unreadable(name))),
  );
  const own: [Family, number][] = [
    [UNDELIVERED, service.outbox.state.undelivered],
    [CLIENTS, streams.size],
    [DROPPED, streams.dropped],
    [STORAGE, +service.isStorageFailing],
  ];
  return prometheusText([...models.flat(), ...own.map(([of, value]) => ({ family: of, labels: {}, value }))]);
}
