import { prometheusText } from "../../exporters/prometheus-text.js";
import { FAMILIES, type Family, ModelSamples, type Sample } from "../../exporters/samples.js";
import { unlessRebuilding } from "../query/event-limits.js";
import type { ModelReader } from "../query/model-reader.js";
import type { Query } from "../query/query.js";
import type { ModelRunner, ModelView } from "../runtime/model-runner.js";
import type { ModelRegistry } from "../runtime/registry.js";
import { sliceSamples } from "./slice-samples.js";
import type { Streams } from "./streams.js";
import { alertSamples, family, trafficSamples } from "./watch-samples.js";

const PREDICTIONS = family("predictions", "counter", "Predictions received, labelled or not.");
const REJECTED = family("rejected", "counter", "Events and labels refused.");
const LATE = family("late", "counter", "Events and shard windows that came too late for their windows.");
const DUPLICATES = family("duplicates", "counter", "Predictions and labels whose id had come before.");
const UNMATCHED = family("unmatched", "counter", "Predictions and labels that gave up waiting.");
const WAITING = family("waiting", "gauge", "Predictions and labels that are waiting.");
const HEARD = family("last_event_timestamp_seconds", "gauge", "When a prediction or a shard last came.");
const STALE = family("stale_spans", "gauge", "Spans whose cells are to be rebuilt after a change.");
const SHARDS = family("shards", "gauge", "Replicas, by whether they have gone quiet.");
const LAG = family("source_lag", "gauge", "Entries of a source that have yet to be read.");
const TRIMMED = family("source_trimmed", "counter", "Entries that were gone from a source before they were read.");
const STALLED = family("source_failing", "gauge", "1 while a source cannot be read, or its entries counted.");
const GIVEN_UP = family("receiver_failures", "counter", "Notifications that a receiver never took.");
const OWED = family("receiver_waiting", "gauge", "Notifications that a receiver has yet to take.");
const CLIENTS = family("stream_clients", "gauge", "Open event streams.");
const DROPPED = family("stream_clients_dropped", "counter", "Stream clients dropped for being slow.");
const STORAGE = family("storage_failing", "gauge", "1 while some state cannot be written, or is damaged.");
const UNREADABLE = family(
  "model_unreadable",
  "gauge",
  "1 for a model whose figures cannot be read. Absent for the others.",
);

/** A model's figures over all time and in its latest window. */
async function figureSamples(model: ModelReader, whole: Query): Promise<Sample[]> {
  const { name } = model;
  const figures = new ModelSamples({ model: name }, new Set(model.firstClasses));
  figures.setTotal(await whole.overall(), (await whole.counted()).report({ maxMatrix: 0 }));
  const latest = model.pastWindows.at(-1);
  const window = latest && (await model.window(latest, { withSlices: false, withWaiting: false }));
  if (window) figures.setWindow(window.report);
  return [
    ...FAMILIES.flatMap((each) => figures.samples(each)),
    ...(window ? trafficSamples(name, window.traffic) : []),
  ];
}

async function modelSamples(view: ModelView): Promise<Sample[]> {
  const { model, rules, sources } = view;
  const { name } = model;
  const whole = model.query();
  const figures = (await unlessRebuilding(figureSamples(model, whole))) ?? [];
  const { traffic, rejected, late, coverage, lastHeard, shards, rebuilding } = await model.status(whole);
  const sample = (of: Family, value: number, labels = {}): Sample => ({
    family: of,
    labels: { model: name, ...labels },
    value,
  });
  const quiet = shards.filter((shard) => shard.quiet).length;
  return [
    ...figures,
    ...((await unlessRebuilding(sliceSamples(view))) ?? []),
    ...(Number.isNaN(traffic.count) ? [] : [sample(PREDICTIONS, traffic.count)]),
    sample(STALE, rebuilding ? rebuilding.total - rebuilding.done : 0),
    sample(REJECTED, rejected),
    sample(LATE, late),
    sample(DUPLICATES, coverage.duplicates),
    ...(["predictions", "labels"] as const).flatMap((side) => [
      sample(UNMATCHED, coverage.unmatched[side], { side }),
      sample(WAITING, coverage.waiting[side], { side }),
    ]),
    ...(lastHeard === null ? [] : [sample(HEARD, lastHeard / 1000)]),
    ...(shards.length === 0
      ? []
      : [sample(SHARDS, shards.length - quiet, { state: "reporting" }), sample(SHARDS, quiet, { state: "quiet" })]),
    ...sources.flatMap(({ name: source, lag, trimmed, error }) => [
      ...(lag === null ? [] : [sample(LAG, lag, { source })]),
      sample(TRIMMED, trimmed, { source }),
      sample(STALLED, +(error !== null), { source }),
    ]),
    ...rules.alerts.flatMap((alert) => alertSamples(name, alert)),
  ];
}

function rising({ counters }: ModelRunner, sample: Sample): Sample {
  const { family, labels, value } = sample;
  return family.type === "counter"
    ? { ...sample, value: counters.read(JSON.stringify([family.name, labels]), value) }
    : sample;
}

/** The text of `/metrics`. */
export async function scrape(registry: ModelRegistry, streams: Streams): Promise<string> {
  const unreadable = (model: string): Sample[] =>
    registry.models.has(model) ? [{ family: UNREADABLE, labels: { model }, value: 1 }] : [];
  const models = await Promise.all(
    Array.from(registry.models, ([name, runner]) =>
      runner
        .read(async (view) => (await modelSamples(view)).map((sample) => rising(runner, sample)), true)
        .catch(() => unreadable(name)),
    ),
  );
  const { outbox, settings } = registry;
  const receivers = settings.receivers.flatMap(({ name }): Sample[] => [
    { family: GIVEN_UP, labels: { receiver: name }, value: outbox.undeliveredTo(name) },
    { family: OWED, labels: { receiver: name }, value: outbox.owedTo(name).length },
  ]);
  const own: [Family, number][] = [
    [CLIENTS, streams.size],
    [DROPPED, streams.dropped],
    [STORAGE, +registry.isStorageFailing],
  ];
  return prometheusText([
    ...models.flat(),
    ...receivers,
    ...own.map(([of, value]) => ({ family: of, labels: {}, value })),
  ]);
}
