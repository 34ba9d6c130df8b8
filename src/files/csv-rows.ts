import Papa from "papaparse";
import { show } from "../base/errors.js";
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

/** Text that is being cut into rows, with their lines. A line with a broken quote is a `BadRow`, and the rest goes on. */
class RowCutter {
  private readonly cut: ReturnType<typeof cutter>;
  private readonly newline: string;
  private pending = "";
  private line = 1;

  constructor(
    cutting: Cutting,
    private readonly tooLong: (line: number) => InputError,
  ) {
    this.cut = cutter(cutting);
    this.newline = cutting.newline;
  }

  /** The rows that this text completes. */
  *take(text: string, final: boolean): Generator<Rows> {
    this.pending += text;
    if (!final && !text.includes(this.newline) && this.pending.length <= MAX_ROW) return;
    for (;;) {
      const { chunk, broken } = this.goodRows(final);
      yield chunk;
      if (!broken && this.pending.length <= MAX_ROW) return;
      yield this.brokenLine();
    }
  }

  private goodRows(final: boolean): { chunk: Rows; broken: boolean } {
    const { pending, newline, line } = this;
    // Whole lines only: a quote at the very end of a chunk could be the first half of anything.
    const text = final ? pending : pending.slice(0, pending.lastIndexOf(newline) + 1);
    const { data, errors, meta } = this.cut(text, final);
    const broken = errors.length > 0;
    const rows: string[][] = broken ? data.slice(0, errors[0].row) : data;
    const positions = this.positionsOf(rows, text.includes('"'));
    this.pending = broken ? skipLines(pending, this.line - line, newline) : pending.slice(meta.cursor);
    return { chunk: { rows, positions }, broken };
  }

  private positionsOf(rows: readonly string[][], quoted: boolean): number[] {
    const positions = new Array<number>(rows.length);
    for (let i = 0; i < rows.length; i++) {
      positions[i] = this.line;
      this.line += quoted ? linesOf(rows[i], this.newline) : 1;
    }
    return positions;
  }

  private brokenLine(): Rows {
    const rest = skipLines(this.pending, 1, this.newline);
    const text = this.pending.slice(0, this.pending.length - rest.length);
    if (text.length > MAX_ROW) throw this.tooLong(this.line);
    this.pending = rest;
    const reason = "a quote is not closed, or has text right after it";
    return { rows: [new BadRow(`${reason}.`, `${reason}: ${show(text.trim())}`)], positions: [this.line++] };
  }
}

/** A stream of text as rows. */
export async function* csvRows(
  texts: AsyncIterable<string>,
  cutting: Cutting,
  tooLong: (line: number) => InputError,
): AsyncGenerator<Rows> {
  const rows = new RowCutter(cutting, tooLong);
  for await (const text of texts) for (const chunk of rows.take(text, false)) yield chunk;
  yield* rows.take("", true);
}

/** The refusal of a line past `MAX_ROW`. */
export function lineTooLong(file: string, offset?: number): (line: number) => InputError {
  return (position) =>
    new InputError(
      { file, unit: "line", position, offset },
      `the line is longer than the limit of ${MAX_ROW / 2 ** 20} MiB.`,
    );
}
