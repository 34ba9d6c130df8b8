import { idOf } from "../../../accumulators/shared/fields.js";
import { InvalidEventError } from "../../../base/errors.js";
import type { MergeUpdate } from "../../../operators/merged-metrics.js";
import type { Bounds } from "../../../stream/windows/window.js";
import type { Request } from "../../ingest/commands.js";
import { isPost } from "../../ingest/commands.js";
import { outputOf } from "../../ingest/output-parser.js";
import type { Parser } from "../../ingest/record-parser.js";
import { flagsOf, keptValue } from "../../ingest/record-parser.js";
import type { Fields } from "../../ingest/records.js";
import { checkSkew, fieldsOf, keepable, millisecondsOf } from "../../ingest/records.js";
import { apply, putShard } from "../../model/apply.js";
import type { Model } from "../../model/model.js";
import { classesOf, FLAGS } from "../../storage/events/records.js";
import { ALL_TIME, include } from "../../storage/events/segment.js";
import { replayPost } from "../old-requests.js";

// The requests in a version 1 log were acknowledged, so they count without the checks and spellings that came later.

function parserOf({ settings: { recipe }, classes, ids }: Model): Parser {
  const inBatch = new Map<string, unknown>();
  const asItStands = (given: unknown): Fields => {
    const record = fieldsOf(given);
    for (const field of ["label", "prediction", "id", "scores"]) keepable(field, record[field]);
    return record;
  };
  return {
    event(given, _, now, arrived) {
      const record = asItStands(given);
      const [label, prediction, own] = [
        record.label ?? undefined,
        record.prediction ?? undefined,
        record.time ?? undefined,
      ];
      const id = label === undefined ? idOf(record.id) : undefined;
      return {
        id,
        time: own === undefined ? arrived : checkSkew(millisecondsOf(own), own, now),
        flags:
          FLAGS.isInBase | flagsOf({ id, label, time: own }, prediction === undefined && recipe.task !== "multiclass"),
        ...outputOf(recipe, record, classes.predict(record)),
        prediction,
        weight: record.weight as number | undefined,
        fields: recipe.by.map((field) => keptValue(field, record[field])),
        label,
      };
    },
    label(given) {
      const record = asItStands(given);
      const id = idOf(record.id);
      if ((record.label ?? null) === null) throw new InvalidEventError("label", undefined, "is missing.");
      // An id's second label was a duplicate, whatever it said.
      const { events, waiting } = ids.get(id);
      const first = (events.at(-1)?.truth ?? waiting?.labels[0])?.label ?? inBatch.get(id);
      if (first === undefined) classes.checkLabel(record.label);
      inBatch.set(id, first ?? record.label);
      return { id, label: first ?? record.label };
    },
  };
}

/** Traffic had only plain counts, and a confidence only from `score`. `before` has each segment's length before a request. */
function addTraffic({ history: { log, base, kinds }, fields }: Model, before: ReadonlyMap<number, number>): void {
  for (const segment of log.segments.filter(({ state }) => state.count !== before.get(state.id))) {
    segment.scan([ALL_TIME], (event) => {
      if (event.index < (before.get(event.segment) ?? 0)) return;
      const rows: number[] = [];
      kinds.traffic.pushPrediction(rows, { classes: classesOf(event), score: event.score, weight: 1 });
      base.series("traffic").add(event.time, fields.sliceOf(event), rows);
      include(base.times, event.time);
    });
  }
}

/** Counts a logged request as version 1 did, which had one clock. Returns the windows that it closed. */
export async function replayOn(
  model: Model,
  request: Request,
  body: string | MergeUpdate,
  now: number,
): Promise<Bounds[]> {
  const command = { ...request, now, steady: now };
  if (isPost(command)) {
    const before = new Map(model.history.log.segments.map(({ state }) => [state.id, state.count]));
    const { closed } = await replayPost(model, { ...command, isLenient: true }, body as string, parserOf(model));
    addTraffic(model, before);
    return closed;
  }
  if (typeof body === "string") return (await apply(model, command, undefined)).closed;
  model.setClock(command);
  // The model's own events were never checked against its replicas' classes, so it does not take those in yet.
  let closed: Bounds[];
  try {
    await putShard(model, body, command);
  } finally {
    closed = await model.closeWindows(command);
  }
  return closed;
}
