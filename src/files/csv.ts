import { show } from "../base/errors.js";
import { unwrap } from "../input/names.js";
import { findHeader, type Header } from "./csv-header.js";
import { type Cutting, csvRows, lineTooLong } from "./csv-rows.js";
import { emptyFile } from "./input-error.js";
import { splitLines, splitRows } from "./split.js";
import { BadRow, draw, MAX_ROW, type Rows, resume, type Table } from "./table.js";
import type { TextFile } from "./text-file.js";

/** How much text is searched for the header. */
const HEAD_LENGTH = 2 ** 18;

/** A row that is not plainly data: undefined if it is blank or the header again, and a `BadRow` if it is ragged. */
function inspect(cells: string[], { names, delimiter }: Header): string[] | BadRow | undefined {
  if (cells.every((cell) => cell.trim() === "")) return undefined;
  if (cells.length === names.length) return cells.every((cell, k) => unwrap(cell) === names[k]) ? undefined : cells;
  const problem = `the row has ${cells.length} cells where the header has ${names.length}: ${show(cells.join(delimiter).trim())}`;
  return new BadRow("the row has more or fewer cells than the header.", problem);
}

/** Leaves only the data below `afterLine`. */
function keepData({ rows, positions }: Rows, header: Header, afterLine: number): void {
  const width = header.names.length;
  const headerStart = header.names[0].charCodeAt(0);
  let kept = 0;
  for (let i = 0; i < rows.length; i++) {
    const cells = rows[i];
    const plain = !Array.isArray(cells) || (cells.length === width && mayBeData(cells[0], headerStart));
    const row = plain ? cells : inspect(cells, header);
    if (row === undefined || positions[i] <= afterLine) continue;
    if (kept < i || !plain) [rows[kept], positions[kept]] = [row, positions[i]];
    kept++;
  }
  rows.length = kept;
  positions.length = kept;
}

async function* dataRows(chunks: AsyncIterable<Rows>, header: Header, afterLine: number): AsyncGenerator<Rows> {
  for await (const chunk of chunks) {
    keepData(chunk, header, afterLine);
    if (chunk.rows.length > 0) yield chunk;
  }
}

/** True when a row's first cell alone shows that it is neither blank nor a header. */
function mayBeData(cell: string, headerStart: number): boolean {
  const first = cell.charCodeAt(0);
  return first > 0x22 && first < 0x7f && first !== headerStart;
}

/** Delimited text as a table. `wanted` are the columns that identify the header. */
export async function openCsv(
  { name, texts, seekable }: TextFile,
  wanted: readonly string[],
  dialect: Partial<Cutting>,
): Promise<Table> {
  // A live pipe must not be waited on for more than its header.
  const head = await draw(texts, (drawn) => {
    // A last "\r" may be half of "\r\n".
    const text = drawn.join("").replace(/\r$/, "");
    const lines = text.slice(0, Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1);
    if (lines === "") return text.length > MAX_ROW;
    return lines.length >= HEAD_LENGTH || (findHeader(lines, wanted, dialect)?.matches ?? 0) >= 2;
  });
  const text = head.join("");
  if (text.length > MAX_ROW && !/[\r\n]/.test(text)) throw lineTooLong(name)(1);
  const header = findHeader(text, wanted, dialect);
  if (header === undefined) throw emptyFile(name);
  const cutting = { delimiter: header.delimiter, newline: header.newline, noQuotes: dialect.noQuotes };
  const table: Table = {
    names: header.names,
    unit: "line",
    delimiter: header.delimiter,
    rows: () => dataRows(csvRows(resume(head, texts), cutting, lineTooLong(name)), header, header.line),
    close: () => texts.return(undefined),
  };
  if (!seekable || header.newline !== "\n" || Buffer.byteLength(header.delimiter) > 1) return table;
  return {
    ...table,
    rowsIn: (range) =>
      dataRows(
        csvRows(seekable.textIn(range), cutting, lineTooLong(name, range.start)),
        header,
        range.start === 0 ? header.line : 0,
      ),
    // The first range must reach past the header.
    split: (size) =>
      (dialect.noQuotes ? splitLines : splitRows)(
        name,
        seekable.length,
        header.line > 1 ? Math.max(size, Buffer.byteLength(text)) : size,
        header.delimiter,
      ),
  };
}
