import { sliceKey } from "../../accumulators/shared/fields.js";
import { className } from "../../input/classes.js";
import { Spellings } from "../../input/spellings.js";
import { keepable } from "./records.js";

/** The most slices whose spellings are remembered. */
const MAX_REMEMBERED = 10_000;

/** Names slices. Of spellings that a file's reader takes as one, such as `2.0` and `2`, the first to be stored serves. */
export class SliceNames {
  private readonly stored = new Set<string>();
  private readonly spellings: Spellings[];

  constructor(
    private readonly fields: readonly string[],
    keys: readonly string[] = [],
  ) {
    this.spellings = fields.map(() => new Spellings());
    for (const key of keys) this.note(key);
  }

  get keys(): string[] {
    return [...this.stored];
  }

  /** The stored spelling of one field's value, or else that value. */
  spelled(field: string, value: string): string {
    const spellings = this.spellings[this.fields.indexOf(field)];
    return !spellings || spellings.has(value) ? value : (spellings.find(className(value)) ?? value);
  }

  /** The slice of an event with these values for the fields. */
  keyOf(values: readonly unknown[]): string {
    const { fields } = this;
    const texts = fields.map((field, k) => {
      const value = keepable(field, values[k]);
      return this.spelled(field, typeof value === "string" ? value : sliceKey({ [field]: value }, [field]));
    });
    return texts.length === 1 ? texts[0] : JSON.stringify(texts);
  }

  /** Notes that a slice has been stored. */
  note(key: string): void {
    if (this.fields.length === 0 || this.stored.has(key) || this.stored.size >= MAX_REMEMBERED) return;
    this.stored.add(key);
    const values: string[] = this.fields.length > 1 ? JSON.parse(key) : [key];
    for (const [k, value] of values.entries()) this.spellings[k].add(value);
  }
}
