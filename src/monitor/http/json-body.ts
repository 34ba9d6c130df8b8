import * as v from "valibot";
import { messageOf } from "../../base/errors.js";
import { parse } from "../config/schema.js";
import { checkShape } from "../ingest/json-shape.js";
import { textOf } from "../ingest/records.js";
import { refuse } from "./parameters.js";

/** A time in a body, as text for `timeIn`. */
export const Time = v.pipe(v.union([v.number(), v.string()]), v.transform(String));

/** A body that is one JSON object, checked. */
export function objectIn<Schema extends v.GenericSchema>(schema: Schema, body: Uint8Array): v.InferOutput<Schema> {
  const text = textOf(body);
  checkShape(text);
  try {
    return parse(schema, JSON.parse(text), "body");
  } catch (error) {
    return refuse(error instanceof SyntaxError ? `The body is not a JSON object: ${error.message}` : messageOf(error));
  }
}
