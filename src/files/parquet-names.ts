// A Parquet value that names a class, a slice or a row is spelled as it would be in CSV.

import type { SchemaElement, SchemaTree } from "hyparquet";
import { toFloat16 } from "../metrics/narrow-floats.js";

type Spell = (cell: unknown) => unknown;

/** How many digits of a second each unit of TIME has. */
const TIME_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };

/** The number with the fewest digits that is the same narrow float. */
const shortest =
  (narrow: (value: number) => number) =>
  (value: number): number => {
    for (let digits = 1; digits <= 9 && !Number.isInteger(value); digits++) {
      const short = Number(value.toPrecision(digits));
      if (narrow(short) === value) return short;
    }
    return value;
  };

const timeOfDay =
  (digits: number) =>
  (ticks: number): string => {
    const fraction = ticks % 10 ** digits;
    const clock = new Date(((ticks - fraction) / 10 ** digits) * 1000).toISOString().slice(11, 19);
    return fraction === 0 ? clock : `${clock}.${String(fraction).padStart(digits, "0")}`;
  };

function spellingOfType({
  type,
  converted_type,
  logical_type,
  scale,
}: SchemaElement): ((value: number) => unknown) | undefined {
  if (type === "FLOAT") return shortest(Math.fround);
  if (logical_type?.type === "FLOAT16") return shortest(toFloat16);
  if (logical_type?.type === "TIME") return timeOfDay(TIME_DIGITS[logical_type.unit]);
  if (converted_type === "TIME_MILLIS") return timeOfDay(TIME_DIGITS.MILLIS);
  if (converted_type === "TIME_MICROS") return timeOfDay(TIME_DIGITS.MICROS);
  return converted_type === "DECIMAL" && scale ? (value) => value.toFixed(scale) : undefined;
}

/** What spells the cells at a path of fields, if their type needs it. */
export function spellingAt(schema: SchemaTree, path: readonly string[]): Spell | undefined {
  const childOf = (node: SchemaTree | undefined, name: string): SchemaTree | undefined =>
    node?.children.find(({ element }) => element.name === name);
  const element = path.reduce(childOf, schema)?.element;
  const spell = element && spellingOfType(element);
  return (
    spell &&
    ((cell) => (cell === null || cell === undefined || !Number.isFinite(Number(cell)) ? cell : spell(Number(cell))))
  );
}
