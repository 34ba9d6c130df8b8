import { show } from "../accumulators/errors.js";
import { findHeader, type Header } from "./csv-header.js";
import { csvRows, lineTooLong } from "./csv-rows.js";
import { InputError } from "./input-error.js";
import { unwrap } from "./names.js";
import { splitRows } from "./split.js";
import { BadRow, draw, MAX_ROW, type Rows, resume, type Table } from "./table.js";
import type { TextFile } from "./text-file.js";

/** How much text is searched for the header. */
const HEAD_LENGTH = 2 ** 18;

/** Drops what is no data (the preamble, blank rows, a header that repeats) and marks ragged rows. */
async function* dataRows(
  chunks: AsyncIterable<Rows>,
  { names, delimiter }: Header,
  afterLine: number,
): AsyncGenerator<Rows> {
  for await (const { rows, positions } of chunks) {
    let kept = 0;
    for (let i = 0; i < rows.length; i++) {
      let row = rows[i];
      if (positions[i] <= afterLine) continue;
      // Most rows start with a digit that no header starts with, and have the right width.
      if (Array.isArray(row) && (row.length !== names.length || !mayBeData(row[0], names[0]))) {
        const cells: string[] = row;
        if (
          cells.every((cell) => cell.trim() === "") ||
          (cells.length === names.length && cells.every((cell, k) => unwrap(cell) === names[k]))
        )
          continue;
        if (cells.length !== names.length) {
          const problem = `the row has ${cells.length} cells where the header has ${names.length}: ${show(cells.join(delimiter).trim())}`;
          row = new BadRow("the row has more or fewer cells than the header.", problem);
        }
      }
      rows[kept] = row;
      positions[kept++] = positions[i];
    }
    rows.length = kept;
    if (kept > 0) yield { rows, positions };
  }
}

/** True when a row's first cell alone shows that it is neither blank nor a header. */
function mayBeData(cell: string, name: string): boolean {
  const first = cell.charCodeAt(0);
  return first > 0x22 && first < 0x7f && first !== name.charCodeAt(0);
}

/** Delimited text as a table. `wanted` are the columns that identify the header. */
export async function openCsv(
  { name, texts, seekable }: TextFile,
  wanted: readonly string[],
  delimiter?: string,
): Promise<Table> {
  // A live pipe must not be waited on for more than its header.
  const head = await draw(texts, (drawn) => {
    const text = drawn.join("");
    const lines = text.slice(0, Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1);
    if (lines === "") return text.length > MAX_ROW;
    return lines.length >= HEAD_LENGTH || (findHeader(lines, wanted, delimiter)?.matches ?? 0) >= 2;
  });
  const text = head.join("");
  if (text.length > MAX_ROW && !/[\r\n]/.test(text)) throw lineTooLong(name)(1);
  const header = findHeader(text, wanted, delimiter);
  if (header === undefined) throw new InputError(name, "the file is empty.");
  const cutting = { delimiter: header.delimiter, newline: header.newline };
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
      splitRows(
        name,
        seekable.length,
        header.line > 1 ? Math.max(size, Buffer.byteLength(text)) : size,
        header.delimiter,
      ),
  };
}
