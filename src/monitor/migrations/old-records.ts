// The ids and keys that versions 1 and 2 held, as this version holds them.

import { valuesOfKey } from "../../base/keys.js";
import type { Reply } from "../ingest/commands.js";
import { outputOf } from "../ingest/output-parser.js";
import type { Model } from "../model/model.js";
import { FLAGS, ORIGINS, type Output, type Truth } from "../storage/events/records.js";

/** What a model or a challenger said. JSON has made null of what was not there. */
type Said = [predicted: string[], score: unknown, scores: unknown];

/** A prediction that waited for its label. */
export interface OldPrediction {
  time: number;
  slice: string;
  said: Said;
  weight: unknown;
  challenges?: [group: number, ...[name: string, ...Said][]];
}

/** Makes an event of a prediction that waited. The base has its traffic, and the counts have it as waiting. */
export function adoptPrediction(
  { settings, history, ids }: Model,
  id: string,
  old: OldPrediction,
  received: number,
): void {
  const { recipe } = settings;
  const output = (...[predicted, score, scores]: Said): Output =>
    outputOf(recipe, { score: Number.isFinite(score) ? score : undefined, scores: scores ?? undefined }, predicted);
  const [group, ...others] = old.challenges ?? [];
  const event = {
    id,
    time: old.time,
    flags: FLAGS.hasOwnTime | FLAGS.waited | FLAGS.isInBase,
    ...output(...old.said),
    weight: (old.weight ?? undefined) as number | undefined,
    fields: recipe.by.length === 0 ? [] : valuesOfKey(old.slice, recipe.by),
    challenges:
      group === undefined
        ? undefined
        : { group, outputs: others.map(([name, ...said]): [string, Output] => [name, output(...said)]) },
  };
  const segment = history.log.segmentFor(event, received);
  ids.set(id, {
    events: [{ ...event, segment: segment.state.id, index: segment.add(event, received), truth: undefined }],
  });
}

/** Has a label wait on. The counts have it as waiting. */
export function adoptLabel({ ids }: Model, id: string, truth: Truth, received: number): void {
  ids.set(id, { events: [], waiting: { labels: [{ ...truth, received, origin: ORIGINS.labels }] } });
  ids.waiting.add(id, received);
}

/** Remembers an id that was matched at some time. Only the base has its event. */
export function adoptMatched({ ids }: Model, id: string, label: unknown, time: number): void {
  ids.set(id, { events: [], folded: { time, label, since: time } });
  ids.forgetting.add(id, time);
}

/**
 * Remembers an idempotency key. `send` named most batches by their place in a file, and now names those with ids by their
 * digest. The ids of their events were not kept, so nothing else would stop such a file from counting again.
 */
export function adoptKey(
  { keys }: Model,
  [key, digest]: [string, string],
  reply: Reply,
  received: number,
  isBackfill = false,
): void {
  keys.remember([key, digest], reply, received, isBackfill);
  if (isBackfill && key.startsWith("events send "))
    keys.remember([`events send ${digest}`, digest], reply, received, true);
}
