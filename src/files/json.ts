import { randomInt } from "node:crypto";
import { messageOf, show } from "../base/errors.js";
import { whyNotJson } from "../input/json.js";
import { lineTooLong } from "./csv-rows.js";
import { emptyFile, InputError } from "./input-error.js";
import { splitLines } from "./split.js";
import { BadRow, draw, inBatches, MAX_ROW, type Rows, resume, type Table } from "./table.js";
import type { TextFile } from "./text-file.js";

/** The longest JSON array, in characters. It is parsed whole. */
const MAX_ARRAY = 256 * 2 ** 20;

function rowOf(value: unknown): object | BadRow {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  return new BadRow("the record is not an object.", `the record is not an object: ${show(value)}`);
}

function namesOf(rows: readonly object[]): string[] {
  const names = new Set<string>();
  for (const row of rows) if (!(row instanceof BadRow)) for (const name in row) names.add(name);
  return [...names];
}

/** This goes between lines that are parsed together. Where it turns up between all their values, each line was one value. */
const SEPARATOR = randomInt(2 ** 29, 2 ** 30);

/** The records of some lines, in two thirds of the time that each alone would take. Undefined unless each line is one. */
function parsedTogether(lines: readonly string[]): object[] | undefined {
  let values: unknown[];
  try {
    values = JSON.parse(`[${lines.join(`,${SEPARATOR},`)}]`);
  } catch {
    return undefined;
  }
  const isEachOne =
    values.length === 2 * lines.length - 1 && values.every((value, k) => k % 2 === 0 || value === SEPARATOR);
  return isEachOne ? lines.map((_, k) => rowOf(values[2 * k])) : undefined;
}

async function* lineRows(texts: AsyncIterable<string>, tooLong: (line: number) => InputError): AsyncGenerator<Rows> {
  let pending = "";
  let line = 0;
  const parse = (lines: readonly string[]): Rows => {
    const rows = parsedTogether(lines);
    if (rows) return { rows, positions: rows.map(() => ++line) };
    const chunk: Rows = { rows: [], positions: [] };
    for (const text of lines) {
      line++;
      if (text.trim() === "") continue;
      chunk.positions.push(line);
      try {
        chunk.rows.push(rowOf(JSON.parse(text.trim())));
      } catch {
        const cause = whyNotJson(text);
        chunk.rows.push(
          new BadRow(`the line is not JSON.${cause}`, `the line is not JSON: ${show(text.trim())}${cause}`),
        );
      }
    }
    return chunk;
  };
  for await (const text of texts) {
    const lines = text.split("\n");
    lines[0] = pending + lines[0];
    if (lines[0].length > MAX_ROW) throw tooLong(line + 1);
    pending = lines.pop() ?? "";
    yield parse(lines);
  }
  yield parse([pending]);
}

/** JSON Lines as a table. */
export async function openJsonLines({ name, texts, seekable }: TextFile): Promise<Table> {
  const chunks = lineRows(texts, lineTooLong(name));
  const head = await draw(chunks, (drawn) => drawn[drawn.length - 1].rows.length > 0);
  const { rows, positions } = head[head.length - 1];
  const names = namesOf(rows);
  if (rows.length === 0) throw emptyFile(name);
  if (names.length === 0 && rows[0] instanceof BadRow) {
    throw new InputError(
      { file: name, unit: "line", position: positions[0] },
      `${rows[0].problem} JSON must be an array of objects, or one object a line.`,
    );
  }
  return {
    names,
    unit: "line",
    open: true,
    rows: () => resume(head, chunks),
    close: () => chunks.return(undefined),
    ...(seekable && {
      rowsIn: (range) => lineRows(seekable.textIn(range), lineTooLong(name, range.start)),
      split: (size) => splitLines(name, seekable.length, size),
    }),
  };
}

/** A JSON array as a table. */
export async function openJsonArray({ name, texts, seekable }: TextFile): Promise<Table> {
  const tooLong = new InputError(
    name,
    `a JSON array may be ${MAX_ARRAY / 2 ** 20} MiB at most. Write JSON Lines, which has no limit.`,
  );
  if ((seekable?.length ?? 0) > MAX_ARRAY) throw tooLong;
  let text = "";
  for await (const more of texts) {
    text += more;
    if (text.length > MAX_ARRAY) throw tooLong;
  }
  let values: unknown;
  try {
    values = JSON.parse(text);
  } catch (error) {
    const at = /at position (\d+)/.exec(messageOf(error));
    const where = at ? { file: name, unit: "line" as const, position: text.slice(0, +at[1]).split("\n").length } : name;
    throw new InputError(where, `this is not JSON: ${messageOf(error)}${whyNotJson(text)}`);
  }
  if (!Array.isArray(values)) throw new InputError(name, "the JSON is not an array of objects.");
  if (values.length === 0) throw emptyFile(name);
  const records = values.map(rowOf);
  return { names: namesOf(records), unit: "record", rows: () => inBatches(records), close: async () => {} };
}
