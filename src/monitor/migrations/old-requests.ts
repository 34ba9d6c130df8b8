// Versions 1 and 2 journalled each request's body as it came. What they acknowledged has to count, as they counted it.

import { canonicalRecords } from "../ingest/canonical.js";
import type { LabelRecord, Moment, Post, Reply } from "../ingest/commands.js";
import type { ParseOptions } from "../ingest/output-parser.js";
import type { Parser } from "../ingest/record-parser.js";
import { parseRecords } from "../ingest/records.js";
import type { Applied } from "../model/apply.js";
import { apply } from "../model/apply.js";
import { isRepeat } from "../model/intake.js";
import type { Model } from "../model/model.js";
import type { Prediction } from "../storage/events/records.js";
import { adoptKey } from "./old-records.js";

/** Counts a POST of an older version, whose records `parser` reads. */
export async function replayPost(
  model: Model,
  post: Post & Moment & ParseOptions,
  body: string,
  parser: Parser,
): Promise<Applied> {
  const inBatch = new Map<string, Prediction>();
  const asItWas: Parser = {
    event(...request) {
      const event = parser.event(...request);
      // An event with a label of its own was not known by its id.
      if (event?.label !== undefined) return { ...event, id: undefined };
      if (event?.id === undefined || !post.isLenient) return event;
      // An id's second prediction was a duplicate, whatever it said.
      const isNear = ({ time }: Prediction): boolean => Math.abs(time - event.time) < model.settings.ttl;
      const first = [...model.ids.get(event.id).events, inBatch.get(event.id) ?? event].find(isNear) ?? event;
      if (!isRepeat(first, { ...event, time: first.time })) model.diagnostics.noteDiffering(event.id, post.now);
      inBatch.set(event.id, first);
      return first;
    },
    label(...request) {
      const label = parser.label(...request) as LabelRecord;
      // An id was forgotten before it could come again, so a label was for its latest prediction.
      return label && { ...label, time: model.ids.get(label.id).events.at(-1)?.time };
    },
  };
  const records = await canonicalRecords(asItWas, parseRecords(body, Infinity), post, post.now);
  const applied = await apply(model, { ...post, key: undefined }, records);
  if (post.key) adoptKey(model, post.key, applied.answer as Reply, post.now, post.backfill);
  return applied;
}
