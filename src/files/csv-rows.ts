import Papa from "papaparse";
import { show } from "../accumulators/errors.js";
import { InputError } from "./input-error.js";
import { BadRow, MAX_ROW, type Rows } from "./table.js";

/** How delimited text is cut. With CRLF the newline is "\n", and the "\r" goes with each cell's padding. */
export interface Cutting {
  delimiter: string;
  newline: "\n" | "\r";
}

/**
 * What cuts text into rows, at most `preview` of them if that is given. Unless the text is `final`, it must be whole
 * lines; a last row that is still in quotes is left, and `meta.cursor` is its start.
 */
export function cutter(cutting: Cutting, preview = 0): (text: string, final: boolean) => Papa.ParseResult<string[]> {
  // Papa.parse on a stream has no backpressure short of parsing again. This is the parser that it drives.
  const parser = new Papa.Parser({ ...cutting, fastMode: false, preview });
  // The space is an unfinished last row. With it, and a flat string from `join`, the parser never reads past the end of
  // its input or through a slice, and V8 runs it a fifth faster.
  return (text, final) => parser.parse(final ? text : [text, " "].join(""), 0, !final);
}

/** How many lines a row spans. */
export function linesOf(row: readonly string[], newline: string): number {
  let lines = 1;
  for (const cell of row) {
    for (let at = cell.indexOf(newline); at >= 0; at = cell.indexOf(newline, at + 1)) lines++;
  }
  return lines;
}

/** The text after its first `count` lines. */
function skipLines(text: string, count: number, newline: string): string {
  let at = 0;
  for (let line = 0; line < count; line++) at = text.indexOf(newline, at) + 1 || text.length;
  return text.slice(at);
}

/** Cuts a stream of text into rows, with their lines. A line with a broken quote is a `BadRow`, and the rest goes on. */
export async function* csvRows(
  texts: AsyncIterable<string>,
  cutting: Cutting,
  tooLong: (line: number) => InputError,
): AsyncGenerator<Rows> {
  const { newline } = cutting;
  const cut = cutter(cutting);
  let pending = "";
  let line = 1;

  function* drain(final: boolean): Generator<Rows> {
    for (;;) {
      // Whole lines only: a quote at the very end of a chunk could be the first half of anything.
      const text = final ? pending : pending.slice(0, pending.lastIndexOf(newline) + 1);
      const { data, errors, meta } = cut(text, final);
      const rows: string[][] = errors.length > 0 ? data.slice(0, errors[0].row) : data;
      const quoted = text.includes('"');
      const firstLine = line;
      const positions = new Array<number>(rows.length);
      for (let i = 0; i < rows.length; i++) {
        positions[i] = line;
        line += quoted ? linesOf(rows[i], newline) : 1;
      }
      yield { rows, positions };
      pending = errors.length > 0 ? skipLines(pending, line - firstLine, newline) : pending.slice(meta.cursor);
      if (errors.length === 0 && pending.length <= MAX_ROW) return;

      const rest = skipLines(pending, 1, newline);
      if (pending.length - rest.length > MAX_ROW) throw tooLong(line);
      const reason = "a quote is not closed, or has text right after it";
      yield {
        rows: [new BadRow(`${reason}.`, `${reason}: ${show(pending.slice(0, pending.length - rest.length).trim())}`)],
        positions: [line++],
      };
      pending = rest;
    }
  }

  for await (const text of texts) {
    pending += text;
    if (text.includes(newline) || pending.length > MAX_ROW) yield* drain(false);
  }
  yield* drain(true);
}

/** The refusal of a line past `MAX_ROW`. */
export function lineTooLong(file: string, offset?: number): (line: number) => InputError {
  return (position) =>
    new InputError(
      { file, unit: "line", position, offset },
      `the line is longer than the limit of ${MAX_ROW / 2 ** 20} MiB.`,
    );
}
