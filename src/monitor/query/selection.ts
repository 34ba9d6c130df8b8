import type { ByClass } from "../../accumulators/shared/labelling.js";
import { show, showList } from "../../base/errors.js";
import { valuesOfKey } from "../../base/keys.js";
import type { ModelSettings } from "../config/config.js";
import type { KeptFields } from "../model/kept-fields.js";
import { Refusal } from "../refusal.js";
import type { CellsBySlice, Share, Slice } from "../storage/cells/sheet.js";
import type { FieldTest } from "../storage/events/segment.js";

/** Which events are asked for, and how they are to be grouped and weighed. */
export interface Selection {
  /** A value for some of the model's `by` fields and tags. */
  only?: ReadonlyMap<string, string>;
  /** The one field to group by. */
  by?: string;
  /** The only groups that get a part of their own. The events of the rest count in the total alone. */
  wanted?: ReadonlySet<string>;
  /** A field whose number multiplies each event's weight. */
  weight?: string;
  /** A factor for the events of each predicted class. */
  classWeights?: ByClass;
  /** Leaves what is in overflow there, for a reader that comes too often to read its events. */
  keepsOverflow?: boolean;
  /** Reads the kept events of any overflow into slices, up to this many, in place of the model's `maxSlices`. */
  maxSlices?: number;
}

/** The slices that a selection picks from some cells. */
export interface Picked {
  /** Each with the group that it goes to, in the order of their names. */
  slices: (Slice & { key: string; group: string })[];
  /** The groups in the order that they came, and whether each is partial. */
  groups: Map<string, boolean>;
  /** Events that match, and are in no group. */
  overflow: Share[];
  /** Whether the cells' overflow may hold events that the selection asks about. */
  isPartial: boolean;
}

const fieldsIn = ({ only, by, weight }: Selection): string[] =>
  [...(only?.keys() ?? []), by, weight].filter((field) => field !== undefined);

/** Throws unless a selection names only fields that the model keeps. */
export function checkSelection({ recipe: { by }, tags }: ModelSettings, selection: Selection): void {
  const kept = [...by, ...tags];
  const unknown = fieldsIn(selection).find((field) => !kept.includes(field));
  if (unknown === undefined) return;
  const known = kept.length === 0 ? 'It has no "by" or "tags" in its config.' : `Its fields are ${showList(kept)}.`;
  throw new Refusal("bad-request", `The model is not sliced by ${show(unknown)}. ${known}`);
}

/** Whether cells that are sliced by `fields` cannot answer a selection. */
export function needsEvents(fields: readonly string[], selection: Selection): boolean {
  return (
    (selection.weight ?? selection.classWeights) !== undefined ||
    fieldsIn(selection).some((field) => !fields.includes(field))
  );
}

/** Picks slices from cells that are sliced by `fields`. */
export function pick(fields: readonly string[], bySlice: CellsBySlice, { only = new Map(), by }: Selection): Picked {
  const wanted = Array.from(only, ([field, value]) => [fields.indexOf(field), value] as const);
  const isLossy = bySlice.overflow.length > 0;
  const isRegrouped = by !== undefined && fields.length > 1;
  const slices: Picked["slices"] = [];
  const groups: Picked["groups"] = new Map();
  for (const [key, slice] of bySlice.slices) {
    const values = isRegrouped || only.size > 0 ? valuesOfKey(key, fields) : [key];
    if (wanted.some(([place, value]) => values[place] !== value)) continue;
    const group = isRegrouped ? values[fields.indexOf(by)] : key;
    slices.push({ ...slice, key, group });
    groups.set(group, groups.get(group) || slice.partial || (isRegrouped && isLossy && only.size < fields.length));
  }
  const isOneWholeSlice = only.size === fields.length && slices.length === 1 && !slices[0].partial;
  const isPartial = isLossy && (only.size > 0 || by !== undefined) && !isOneWholeSlice;
  // Whether an event in overflow matches a filter cannot be told, so it is left out.
  const overflow = only.size > 0 ? [] : bySlice.overflow;
  return { slices: slices.sort((a, b) => (a.key < b.key ? -1 : 1)), groups, overflow, isPartial };
}

/** The tests that a kept event passes if it has a selection's values. */
export function testsOf(fields: KeptFields, { only = new Map() }: Selection): FieldTest[] {
  return Array.from(only, ([field, value]) => fields.testOf(field, value));
}

/** A selection with the stored spelling of each value. */
export function spelledAsStored(fields: KeptFields, selection: Selection): Selection {
  const only = Array.from(selection.only ?? [], ([field, value]) => [field, fields.spelled(field, value)] as const);
  return { ...selection, only: new Map(only) };
}
