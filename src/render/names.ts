// Names that must be short, and still be told apart.

import { valuesOfKey } from "../base/keys.js";
import { nameText } from "./format.js";

/** How many characters two names start with alike. */
function sharedStart(a: readonly string[], b: readonly string[] = []): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Printable names of about `most` characters. One that is cut keeps its start, and the part that sets it apart. */
export function distinctNames(names: readonly string[], most: number): string[] {
  const whole = names.map((name) => nameText(name, Infinity));
  if (whole.every((name) => name.length <= most)) return whole;
  const sorted = whole.toSorted();
  const characters = sorted.map((name) => [...name]);
  const cut = new Map<string, string>();
  for (const [k, name] of characters.entries()) {
    const shared = Math.max(sharedStart(name, characters[k - 1]), sharedStart(name, characters[k + 1]));
    const head = Math.floor(most / 3);
    const room = most - head - 1;
    const from = Math.min(shared - Math.floor(room / 3), name.length - room);
    const isPlain = name.length <= most || shared < most - 2;
    const rest = isPlain ? name : [...name.slice(0, head), "…", ...name.slice(from)];
    cut.set(sorted[k], nameText(rest.join(""), most));
  }
  const short = whole.map((name) => cut.get(name) ?? name);
  return new Set(short).size < cut.size ? distinctNames(names, 2 * most) : short;
}

/** A slice's value for each of the fields that it is named by. */
export function sliceValues(key: string, by: readonly string[]): [field: string, value: string][] {
  const values = valuesOfKey(key, by);
  return by.map((field, k) => [field, values[k]]);
}

/** A slice in words: its one value, or `SEX 1, year 2017`. */
export function sliceName(key: string, by: readonly string[]): string {
  if (by.length < 2) return key;
  return sliceValues(key, by)
    .map(([field, value]) => `${field} ${value === "" ? "(empty)" : value}`)
    .join(", ");
}

const collator = new Intl.Collator("en", { numeric: true });

/** Names in the order that people look them up in, with 7 before 10. */
export const inNameOrder = (names: readonly string[]): string[] => names.toSorted(collator.compare);
