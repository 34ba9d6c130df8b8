import Papa from "papaparse";
import { show } from "../base/errors.js";
import { InputError } from "./input-error.js";
import { BadRow, MAX_ROW, type Rows } from "./table.js";

/** How delimited text is cut. With CRLF the newline is "\n", and the "\r" goes with each cell's padding. */
export interface Cutting {
  delimiter: string;
  newline: "\n" | "\r";
  noQuotes?: boolean;
}

/** The most text that is parsed at a time, unless a row is longer. */
const STRETCH = 2 ** 15;

/**
 * What cuts text into rows, at most `preview` of them if that is given. Unless the text is `final`, it must be whole
 * lines; a last row that is still in quotes is left, and `meta.cursor` is its start.
 */
export function cutter(cutting: Cutting, preview = 0): (text: string, final: boolean) => Papa.ParseResult<string[]> {
  // Papa.parse on a stream has no backpressure short of parsing again. This is the parser that it drives.
  // Its fast mode is slower, but is the one that knows no quotes.
  const parser = new Papa.Parser({ ...cutting, fastMode: cutting.noQuotes ?? false, preview });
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

const isNumber = (cell: string): boolean => /^\s*[+-]?[\d.,]+(e[+-]?\d+)?%?\s*$/i.test(cell);

/** Whether most of the lines of a row with a quoted cell would each be a row like it, were the quotes mere text. */
function holdsRows(row: readonly string[], { delimiter, newline }: Cutting): boolean {
  const isLike = (cell: string, k: number): boolean => {
    const own = row[k];
    if (own.includes(newline) || own.trim() === "" || cell.trim() === "") return true;
    // In prose, a space follows each comma.
    return isNumber(cell) === isNumber(own) && (cell[0] === " ") === (own[0] === " ");
  };
  const lines = row
    .join(delimiter)
    .split(newline)
    .filter((line) => line.trim() !== "");
  const rows = lines
    .map((line) => line.split(delimiter))
    .filter((cells) => cells.length === row.length && cells.every(isLike));
  return row.length > 1 && rows.length > Math.max(1, lines.length / 2);
}

/** Text that is being cut into rows, with their lines. A line with a broken quote is a `BadRow`, and the rest goes on. */
class RowCutter {
  private readonly cut: ReturnType<typeof cutter>;
  private readonly newline: string;
  private pending = "";
  /** So much of `pending` is known to hold no whole row. It is parsed again only when there is twice as much. */
  private stuck = 0;
  private line = 1;

  constructor(
    private readonly cutting: Cutting,
    private readonly tooLong: (line: number) => InputError,
  ) {
    this.cut = cutter(cutting);
    this.newline = cutting.newline;
  }

  /** The rows that this text completes. */
  *take(text: string, final: boolean): Generator<Rows> {
    this.pending += text;
    for (;;) {
      const reach = Math.min(Math.max(STRETCH, 2 * this.stuck), MAX_ROW + 1);
      const isAll = this.pending.length <= reach;
      if (this.pending.length < reach && this.stuck >= STRETCH && !final) return;
      const stretch = isAll ? this.pending : this.pending.slice(0, reach);
      const { chunk, broken } = this.goodRows(stretch, final && isAll);
      yield chunk;
      if (broken || this.stuck > MAX_ROW) yield this.brokenLine();
      else if (isAll) return;
    }
  }

  private goodRows(stretch: string, final: boolean): { chunk: Rows; broken: boolean } {
    const { pending, newline, line } = this;
    // Whole lines only: a quote at the very end of a chunk could be the first half of anything.
    const text = final ? stretch : stretch.slice(0, stretch.lastIndexOf(newline) + 1);
    const { data, errors, meta } = this.cut(text, final);
    const broken = errors.length > 0;
    const chunk = this.placed(broken ? data.slice(0, errors[0].row) : data, text.includes('"'));
    // With no quotes every line is a row, and the parser's cursor is past the unfinished one.
    const used = this.cutting.noQuotes ? text.length : meta.cursor;
    this.pending = broken ? skipLines(pending, this.line - line, newline) : pending.slice(used);
    this.stuck = broken ? 0 : stretch.length - used;
    return { chunk, broken };
  }

  private placed(rows: string[][], quoted: boolean): Rows {
    const positions = new Array<number>(rows.length);
    const swallowed: number[] = [];
    for (let i = 0; i < rows.length; i++) {
      const lines = quoted ? linesOf(rows[i], this.newline) : 1;
      if (lines > 1 && holdsRows(rows[i], this.cutting)) swallowed.push(this.line);
      positions[i] = this.line;
      this.line += lines;
    }
    return { rows, positions, swallowed };
  }

  private brokenLine(): Rows {
    const rest = skipLines(this.pending, 1, this.newline);
    const text = this.pending.slice(0, this.pending.length - rest.length);
    if (text.length > MAX_ROW) throw this.tooLong(this.line);
    [this.pending, this.stuck] = [rest, 0];
    const reason = "a quote is not closed, or has text right after it";
    const wayOut = "If quotes are plain text in this file, set the noQuotes option.";
    const row = new BadRow(`${reason}. ${wayOut}`, `${reason}: ${show(text.trim())}. ${wayOut}`);
    return { rows: [row], positions: [this.line++] };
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
