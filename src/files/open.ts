import { stat } from "node:fs/promises";
import { bytesOf, gunzip, nameOf, textOf } from "./bytes.js";
import { wantedNames } from "./columns.js";
import { openCsv } from "./csv.js";
import { InputError } from "./input-error.js";
import { openJsonArray, openJsonLines } from "./json.js";
import type { ReadOptions, Source } from "./options.js";
import { draw, resume, type Table } from "./table.js";
import type { TextFile } from "./text-file.js";

/** The format that some opening text is in. */
function formatOf(text: string): "json" | "jsonl" | "csv" {
  // JSON under a comment or a code fence is still taken for JSON, so that the refusal names that line.
  const start = text.replace(/^(\s*(\/\/|#|```).*\n)+/, "");
  if (/^\s*\[\s*(\{|\]|$)/.test(start)) return "json";
  return /^\s*\{\s*("|$)/.test(start) ? "jsonl" : "csv";
}

/** Opens a source by what it holds, whatever it is called. */
export async function openTable(source: Source, options: ReadOptions): Promise<Table> {
  const name = nameOf(source);
  const raw = bytesOf(source, options);
  const first = await draw(raw, (drawn) => drawn.reduce((length, chunk) => length + chunk.length, 0) >= 4);
  const magic = Buffer.concat(first).toString("latin1", 0, 4);
  const stats = typeof source === "string" ? await stat(source) : undefined;

  const zipped = magic.startsWith("\x1f\x8b");

  if ((options.format === "parquet" && !zipped) || (magic === "PAR1" && !options.format)) {
    await raw.return(undefined);
    if (!stats?.isFile())
      throw new InputError(name, "Parquet is read from its end, so it must be a file and not a pipe.");
    const { openParquet } = await import("./parquet.js");
    return openParquet(name, options);
  }

  const bytes = resume(first, raw);
  const decoded = textOf(zipped ? gunzip(name, bytes) : bytes, options);
  try {
    if (magic === "PK\x03\x04")
      throw new InputError(name, "this is a zip archive or a workbook. Save the sheet as CSV.");
    const head = await draw(decoded, (drawn) => /\S/.test(drawn[drawn.length - 1]) || drawn.length > 64);
    if (zipped && head.join("").startsWith("PAR1\x15"))
      throw new InputError(name, "this is a gzipped Parquet file. Parquet is read from its end, so unzip it first.");
    if (head.join("").slice(0, 64).includes("\0")) {
      throw new InputError(
        name,
        "this is not UTF-8 text. If it is UTF-16, set the encoding option to utf-16le or utf-16be.",
      );
    }
    const file: TextFile = { name, texts: resume(head, decoded) };
    if (stats?.isFile() && !zipped && new TextDecoder(options.encoding).encoding === "utf-8") {
      file.seekable = { length: stats.size, textIn: (range) => textOf(bytesOf(source, options, range), options) };
    }
    const format = options.format ?? formatOf(head.join(""));
    if (format === "json") return await openJsonArray(file);
    if (format === "jsonl") return await openJsonLines(file);
    const delimiter = options.delimiter ?? (format === "tsv" ? "\t" : undefined);
    return await openCsv(file, wantedNames(options), { delimiter, noQuotes: options.noQuotes });
  } catch (error) {
    await decoded.return(undefined);
    await raw.return(undefined);
    throw error;
  }
}
