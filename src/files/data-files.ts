// Which files a folder stands for.

import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "../base/errors.js";
import { readFailure } from "./bytes.js";
import { InputError } from "./input-error.js";
import { openTable } from "./open.js";
import type { ReadOptions, Source } from "./options.js";

/** The most files that are read from one folder. */
const MAX_FILES = 100_000;
/** A larger file is not looked into to see whether it is empty. Gzip makes a few bytes of nothing. */
const MAX_EMPTY = 1024;
/** Hidden files and folders, and those of the job that wrote the data. A partition's name may start with `_`. */
const HIDDEN = /^\.|^_[^=]*$/;
/** The markers and notes that lie beside data. A folder with such a name is data. */
const MARKER = /^~\$|\$folder\$$|\.(crc|md)$|^(success|manifest|readme(\.txt)?|thumbs\.db|desktop\.ini)$/i;
/** Where Delta Lake, Hudi and a stream of Spark's list the files that count. */
const TABLE_LOGS = ["_delta_log", ".hoodie", "_spark_metadata"];
/** The same for Iceberg, which has these in a folder beside its data. */
const isIcebergLog = (name: string): boolean => name.endsWith(".metadata.json");
/** Why the files of such a table cannot be read as they are. */
export const HAS_LOG =
  "a versioned table or a stream's output, whose files also hold old or uncommitted rows. Read it with the tool that wrote it, and export it first.";
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Whether a source has nothing in it, not even a header. */
export async function isEmpty(source: Source, options: ReadOptions = {}): Promise<boolean> {
  if (typeof source === "string" && (await stat(source)).size > MAX_EMPTY) return false;
  try {
    await (await openTable(source, options)).close();
    return false;
  } catch (error) {
    // Any other fault is met again, with the reader's own options.
    return codeOf(error) === "empty-file";
  }
}

/** The table with a log that a folder is, or is a partition of. */
export async function tableAround(folder: string): Promise<string | undefined> {
  const path = resolve(folder);
  if (TABLE_LOGS.some((log) => existsSync(join(path, log)))) return path;
  if (basename(path).includes("=")) return tableAround(dirname(path));
  const beside = basename(path) === "data" ? await readdir(join(path, "..", "metadata")).catch(() => []) : [];
  return beside.some(isIcebergLog) ? dirname(path) : undefined;
}

async function gather(folder: string, files: string[]): Promise<void> {
  const names = (await readdir(folder)).sort(byName);
  if (names.some(isIcebergLog) || (await tableAround(folder))) throw new InputError(folder, `this is in ${HAS_LOG}`);
  for (const name of names.filter((each) => !HIDDEN.test(each))) {
    const path = join(folder, name);
    const stats = await stat(path);
    if (stats.isDirectory()) await gather(path, files);
    else if (stats.isFile() && !MARKER.test(name) && !(await isEmpty(path))) files.push(path);
    if (files.length > MAX_FILES) throw new InputError(folder, `a folder may have ${MAX_FILES} files at most.`);
  }
}

/** A folder's data files, also in the folders inside it, in the order of their names. Any other path is itself. */
export async function filesAt(path: string): Promise<string[]> {
  const files: string[] = [];
  try {
    if (!(await stat(path)).isDirectory()) return [path];
    await gather(path, files);
  } catch (error) {
    throw readFailure((error as NodeJS.ErrnoException).path ?? path, error);
  }
  if (files.length === 0) throw new InputError(path, "this folder has no data files.", undefined, "empty-file");
  return files;
}
