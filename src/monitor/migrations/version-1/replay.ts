import { idOf, sliceKey } from "../../../accumulators/shared/fields.js";
import type { MergeUpdate } from "../../../operators/merged-metrics.js";
import type { Bounds } from "../../../stream/windows/window.js";
import type { Request } from "../../ingest/commands.js";
import { loggedPayloadOf } from "../../ingest/commands.js";
import type { ParsedEvent, Parser } from "../../ingest/record-parser.js";
import { checkSkew, fieldsOf, keepable, millisecondsOf } from "../../ingest/records.js";
import type { Model } from "../../model/model.js";
import { labelIn } from "../../model/stored-join.js";

// The requests in a version 1 log were acknowledged, so they count without the checks and spellings that came later.

function parserOf({ settings, intake }: Model): Parser {
  const { by } = settings.recipe;
  const asItStands = (given: unknown): ParsedEvent => {
    const record = fieldsOf(given);
    for (const field of ["label", "prediction", "id", "scores", ...by]) keepable(field, record[field]);
    return { ...record, slice: by.length === 0 ? "" : sliceKey(record, by), challengers: undefined };
  };
  return {
    event(given, _, now) {
      const event = asItStands(given);
      const time: unknown = event.time ?? undefined;
      return { ...event, time: time === undefined ? time : checkSkew(millisecondsOf(time), time, now) };
    },
    label(given) {
      const { id, label } = asItStands(given);
      // An id's second label was a duplicate, whatever it said.
      return { id, label: labelIn(intake.ids.get(idOf(id))) ?? label };
    },
    // Traffic had only plain counts, and a confidence only from `score`.
    trafficOf: ({ score }, classes) => ({ classes, score, weight: 1 }),
  };
}

/** Counts a logged request as version 1 did, which had one clock. Returns the windows that it closed. */
export async function replayOn(
  model: Model,
  request: Request,
  body: string | MergeUpdate,
  now: number,
): Promise<Bounds[]> {
  const command = { ...request, now, uptime: now };
  model.setClock(command);
  await model.expire(command, Infinity);
  if (typeof body === "string")
    return (await model.apply(command, loggedPayloadOf(command, body), parserOf(model))).closed;
  // The model's own events were never checked against its replicas' classes, so it does not take those in yet.
  let closed: Bounds[];
  try {
    await model.putShard(body, command);
  } finally {
    closed = await model.settle(command);
  }
  return closed;
}
