import type { PairedAccumulator } from "../../accumulators/paired/paired.js";
import { show, showList } from "../../base/errors.js";
import type { Model } from "../ingest/model.js";
import { Refusal } from "../refusal.js";
import type { Query } from "./query.js";

/** A model against a challenger, and how many of the query's labelled events that challenger has no prediction for. */
export async function comparisonWith(
  { challengers: { names } }: Model,
  query: Query,
  name: string | undefined,
): Promise<{ paired: PairedAccumulator; lacking: number }> {
  const known = names.length > 0 ? `Its challengers are ${showList(names)}.` : "No event has had one.";
  if (name === undefined)
    throw new Refusal("bad-request", `Name one of the model's challengers with with=NAME. ${known}`);
  if (!names.includes(name)) throw new Refusal("not-found", `The model has no challenger ${show(name)}. ${known}`);
  if (query.selection.only?.size) throw new Refusal("bad-request", "Challengers are not compared by slice.");
  const paired = await query.paired(name);
  return { paired, lacking: (await query.overall()).count - paired.count };
}
