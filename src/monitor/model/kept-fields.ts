import { keyOfValues, valuesOfKey } from "../../base/keys.js";
import { type Bands, bandNamer, edgesOf } from "../../input/bands.js";
import { className } from "../../input/classes.js";
import { Spellings } from "../../input/spellings.js";
import type { ModelSettings } from "../config/config.js";
import type { FieldValue, Prediction } from "../storage/events/records.js";
import type { FieldTest } from "../storage/events/segment.js";

/** The most slices whose spellings are remembered. */
const MAX_REMEMBERED = 10_000;

/** `KeptFields` as JSON data. */
export interface KeptFieldsState {
  names: string[];
  /** The fields that name `slices`. */
  by: readonly string[];
  slices: string[];
}

type WithFields = Pick<Prediction, "fields">;

/** A value as a number; NaN if it is none. */
export const numberIn = (value: FieldValue | undefined): number =>
  typeof value === "number" ? value : typeof value === "string" && value.trim() !== "" ? Number(value) : NaN;

/**
 * The fields that a model keeps of its events, and the slices that they name. Of spellings that a file's reader takes as
 * one, such as `2.0` and `2`, the first to be stored serves.
 */
export class KeptFields {
  /** Every field that it has ever kept, in the order of a prediction's `fields`. */
  readonly names: string[];
  readonly sliceOf: (event: WithFields) => string;
  private readonly by: readonly string[];
  private readonly bands: Bands | undefined;
  private readonly stored = new Set<string>();
  private readonly spellings: Spellings[];

  constructor({ recipe: { by }, tags, bands }: ModelSettings, state?: KeptFieldsState) {
    [this.by, this.bands] = [by, bands];
    this.names = [...new Set([...(state?.names ?? []), ...by, ...tags])];
    this.sliceOf = this.sliceReader(by);
    this.spellings = by.map(() => new Spellings());
    const renamed = this.renamer(state?.by ?? by);
    for (const key of state?.slices ?? []) this.note(renamed(key));
  }

  /** The slices that have been stored. */
  get slices(): string[] {
    return [...this.stored];
  }

  /** What reads one field's value. */
  valueReader(field: string): (event: WithFields) => FieldValue {
    const place = this.names.indexOf(field);
    return ({ fields }) => fields[place] ?? null;
  }

  /** What names an event's slice by some fields. A field with bands gives its band. */
  sliceReader(fields: readonly string[]): (event: WithFields) => string {
    const readers = fields.map((field): ((event: WithFields) => string) => {
      const [read, nameOf] = [this.valueReader(field), this.namer(field)];
      return (event) => nameOf(read(event));
    });
    return readers.length === 1 ? readers[0] : (event) => keyOfValues(readers.map((read) => read(event)));
  }

  /** Passes the events whose slice by one field has this name. */
  testOf(field: string, name: string): FieldTest {
    const nameOf = this.namer(field);
    return { place: this.names.indexOf(field), accepts: (value) => nameOf(value) === name };
  }

  /** What gives the present name of a slice that other fields named. A field that was not among them is "". */
  renamer(earlier: readonly string[]): (key: string) => string {
    const readers = this.by.map((field) => {
      const [place, edges] = [earlier.indexOf(field), edgesOf(this.bands, field)];
      const bandOf = edges && bandNamer(edges);
      return ({ [place]: value = "" }: string[]): string => bandOf?.(numberIn(value)) || value;
    });
    return (key) => keyOfValues(readers.map((read) => read(valuesOfKey(key, earlier))));
  }

  /** The stored spelling of one field's value, or else that value. */
  spelled(field: string, value: string): string {
    const spellings = this.spellings[this.by.indexOf(field)];
    return !spellings || spellings.has(value) ? value : (spellings.find(className(value)) ?? value);
  }

  /** Gives an event's slice fields their stored spellings. */
  respell({ fields }: WithFields): void {
    for (const field of this.by) {
      const place = this.names.indexOf(field);
      const text = String(fields[place] ?? "");
      const stored = edgesOf(this.bands, field) ? text : this.spelled(field, text);
      if (stored !== text) fields[place] = stored;
    }
  }

  /** Notes that a slice has been stored. */
  note(key: string): void {
    if (this.by.length === 0 || this.stored.has(key) || this.stored.size >= MAX_REMEMBERED) return;
    this.stored.add(key);
    for (const [k, value] of valuesOfKey(key, this.by).entries()) this.spellings[k].add(value);
  }

  /** Leaves a slice's name out of the state until it is noted again. */
  forget(key: string): void {
    this.stored.delete(key);
  }

  state(): KeptFieldsState {
    return { names: this.names, by: this.by, slices: this.slices };
  }

  private namer(field: string): (value: FieldValue) => string {
    const edges = edgesOf(this.bands, field);
    const bandOf = edges && bandNamer(edges);
    return bandOf ? (value) => bandOf(numberIn(value)) : (value) => String(value ?? "");
  }
}
