import { show, showList } from "../../base/errors.js";
import { Refusal } from "../refusal.js";
import type { CellsBySlice, Slice } from "../storage/cells/sheet.js";

/** Which slices are asked for, and how they are to be grouped. */
export interface Selection {
  /** A value for some of the model's `by` fields. */
  only?: ReadonlyMap<string, string>;
  /** The one field to group by. */
  by?: string;
}

/** The slices that a selection picks from some cells. */
export interface Picked {
  /** Each with the group that it goes to, in the order of their names. */
  slices: (Slice & { key: string; group: string })[];
  /** The groups in the order that they came, and whether each is partial. */
  groups: Map<string, boolean>;
  /** Whether the cells' overflow may hold events that the selection asks about. */
  isPartial: boolean;
}

/** Throws unless a selection names only fields that the model is sliced by. */
export function checkSelection(fields: readonly string[], { only, by }: Selection): void {
  const unknown = [...(only?.keys() ?? []), by].find((field) => field !== undefined && !fields.includes(field));
  if (unknown === undefined) return;
  const known = fields.length === 0 ? 'It has no "by" in its config.' : `Its fields are ${showList(fields)}.`;
  throw new Refusal("bad-request", `The model is not sliced by ${show(unknown)}. ${known}`);
}

/** Picks slices from the cells of a model that is sliced by `fields`. */
export function pick(fields: readonly string[], bySlice: CellsBySlice, { only = new Map(), by }: Selection): Picked {
  const wanted = Array.from(only, ([field, value]) => [fields.indexOf(field), value] as const);
  const isLossy = bySlice.overflow.length > 0;
  const isRegrouped = by !== undefined && fields.length > 1;
  const slices: Picked["slices"] = [];
  const groups: Picked["groups"] = new Map();
  for (const [key, slice] of bySlice.slices) {
    const values: string[] = fields.length > 1 && (isRegrouped || only.size > 0) ? JSON.parse(key) : [key];
    if (wanted.some(([place, value]) => values[place] !== value)) continue;
    const group = isRegrouped ? values[fields.indexOf(by)] : key;
    slices.push({ ...slice, key, group });
    groups.set(group, groups.get(group) || slice.partial || (isRegrouped && isLossy && only.size < fields.length));
  }
  const isOneWholeSlice = only.size === fields.length && slices.length === 1 && !slices[0].partial;
  const isPartial = isLossy && (only.size > 0 || by !== undefined) && !isOneWholeSlice;
  return { slices: slices.sort((a, b) => (a.key < b.key ? -1 : 1)), groups, isPartial };
}
