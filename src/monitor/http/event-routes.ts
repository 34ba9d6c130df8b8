// The routes that list a model's kept events, and undo them.

import type { Context } from "hono";
import * as v from "valibot";
import { MATRIX_CELLS } from "../../accumulators/shared/binary-classes.js";
import { idOf } from "../../accumulators/shared/fields.js";
import { show } from "../../base/errors.js";
import { MAX_NAME } from "../config/schema.js";
import type { Undo } from "../ingest/commands.js";
import { checkName } from "../ingest/records.js";
import { hasBase, type PartialReason } from "../query/cell-source.js";
import type { ExampleFilter, Place } from "../query/examples.js";
import type { ModelRunner } from "../runtime/model-runner.js";
import { parametersOf, setBoundsHeaders } from "./history-routes.js";
import { objectIn, Time } from "./json-body.js";
import { refuse, timeIn, wordIn } from "./parameters.js";

/** The most events in a page, and the most ids in an undo. */
const MAX_PAGE = 10_000;
const MAX_IDS = 100_000;

const Id = v.union([
  v.pipe(v.string(), v.trim(), v.minLength(1), v.maxLength(MAX_NAME)),
  v.pipe(v.number(), v.safeInteger()),
]);
const UndoBody = v.strictObject({
  kind: v.picklist(["labels", "events"], 'expected "labels" or "events"'),
  receivedFrom: v.optional(Time),
  receivedTo: v.optional(Time),
  ids: v.optional(v.pipe(v.array(Id), v.maxLength(MAX_IDS, `expected ${MAX_IDS} at most`))),
  dryRun: v.optional(v.boolean(), false),
});

/** The parameters that choose some events of a range, and a page of those. */
export const FILTER = ["cell", "label", "prediction", "id", "limit", "after"];

export function filterIn(c: Context): ExampleFilter {
  const { label, prediction, id, limit = "100", after, cell } = c.req.query();
  if (!/^[1-9]\d*$/.test(limit) || +limit > MAX_PAGE)
    refuse(`limit ${show(limit)} is not a whole number from 1 to ${MAX_PAGE}.`);
  if (id?.trim() === "") refuse("id is empty.");
  checkName("An id", id ?? "");
  const place = after?.split("_").map((part) => Number(part || NaN));
  if (place && (place.length !== 3 || !place.every(Number.isFinite)))
    refuse(`after ${show(after)} is not the next of an earlier page.`);
  return {
    cell: wordIn("cell", cell, MATRIX_CELLS),
    label,
    prediction,
    id,
    limit: +limit,
    after: place as Place | undefined,
  };
}

/** `GET /events`. */
export async function events(c: Context, runner: ModelRunner): Promise<Response> {
  const { range, selection } = parametersOf(c, runner, FILTER);
  const filter = filterIn(c);
  const page = await runner.read(async ({ model }) => {
    const examples = await model.examples(range, selection, filter);
    const isWhole = !hasBase(model.query(range).cells) || (filter.id !== undefined && examples.events.length > 0);
    setBoundsHeaders(c, undefined, undefined, new Set<PartialReason>(isWhole ? [] : ["no-events"]));
    return examples;
  });
  return c.json(page);
}

function undoIn(body: Uint8Array, timeZone: string | undefined): { undo: Undo; dryRun: boolean } {
  const { kind, receivedFrom, receivedTo, ids, dryRun } = objectIn(UndoBody, body);
  if (ids && (receivedFrom ?? receivedTo) === undefined)
    return { undo: { type: "undo", kind, ids: ids.map(idOf) }, dryRun };
  if (ids || receivedFrom === undefined || receivedTo === undefined)
    return refuse("Give either ids, or both receivedFrom and receivedTo.");
  const [from, to] = [timeIn("receivedFrom", receivedFrom, timeZone), timeIn("receivedTo", receivedTo, timeZone)];
  return from < to
    ? { undo: { type: "undo", kind, received: { from, to } }, dryRun }
    : refuse("receivedFrom must be before receivedTo.");
}

/** `POST /undo`. */
export async function undo(c: Context, runner: ModelRunner, body: Uint8Array): Promise<Response> {
  const { undo, dryRun } = undoIn(body, runner.settings.window.timeZone);
  const { undone, isPartial } = await runner.undo(undo, dryRun);
  setBoundsHeaders(c, undefined, undefined, new Set<PartialReason>(isPartial ? ["no-events"] : []));
  return c.json({ undone });
}
