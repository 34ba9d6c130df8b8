import { looseName, unwrap } from "../input/names.js";
import { type Cutting, cutter, linesOf } from "./csv-rows.js";

/** How many rows of title, notes and blanks may stand above the header. */
const MAX_PREAMBLE = 200;

/** A header row, and how it was cut. */
export interface Header extends Cutting {
  names: string[];
  /** Its first line. */
  line: number;
  /** How many of the wanted columns it has. */
  matches: number;
}

const widthOf = (names: readonly string[]): number => names.filter((name) => name !== "").length;

function candidates(head: string, cutting: Cutting, wanted: readonly string[], rows: number): Header[] {
  let next = 1;
  return cutter(cutting, rows)(head, true).data.map((row) => {
    const names = row.map(unwrap);
    const loose = new Set(names.map(looseName));
    const line = next;
    next += linesOf(row, cutting.newline);
    const matches = wanted.filter((name) => loose.has(looseName(name))).length;
    return { delimiter: cutting.delimiter, newline: cutting.newline, names, line, matches };
  });
}

/** The first row that is as wide as most rows, but for an unnamed index column. */
function firstOfUsualWidth(rows: readonly Header[]): Header | undefined {
  const filled = rows.filter(({ names }) => widthOf(names) > 0);
  const widths = filled.map(({ names }) => names.length).sort((a, b) => a - b);
  const usual = widths[widths.length >> 1];
  return filled.find(({ names }) => names.length >= usual && widthOf(names) > usual / 2) ?? filled[0];
}

/**
 * The row and delimiter that give the most wanted columns. When none gives two, the row that looks most like a
 * header, so that an error can list its columns. Undefined when the text is blank.
 */
export function findHeader(
  head: string,
  wanted: readonly string[],
  { delimiter, noQuotes }: Partial<Cutting>,
): Header | undefined {
  const newline = head.includes("\n") || !/\r./s.test(head) ? "\n" : "\r";
  const delimiters = delimiter ? [delimiter] : [",", "\t", ";", "|"];
  const read = (rows: number): Header[][] =>
    delimiters.map((each) => candidates(head, { delimiter: each, newline, noQuotes }, wanted, rows));
  const plain = read(2).find(
    ([first, second]) => first?.matches >= 2 && first.names.length === second?.names.length && second.matches === 0,
  );
  if (plain) return plain[0];
  const ways = read(MAX_PREAMBLE);
  const [named] = ways.flat().sort((a, b) => b.matches - a.matches || a.line - b.line);
  if (named?.matches >= 2) return named;
  return ways
    .flatMap((rows) => firstOfUsualWidth(rows) ?? [])
    .sort((a, b) => b.matches - a.matches || b.names.length - a.names.length)[0];
}
