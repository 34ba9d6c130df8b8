// Which files a folder stands for.

import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../base/errors.js";
import { readFailure } from "./bytes.js";
import { InputError } from "./input-error.js";
import { openTable } from "./open.js";

/** The most files that are read from one folder. */
const MAX_FILES = 100_000;
/** A larger file is not looked into to see whether it is empty. Gzip makes a few bytes of nothing. */
const MAX_EMPTY = 1024;
/** Hidden files, and the markers and notes that lie beside data. A partition's name may start with `_`. */
const NOT_DATA =
  /^\.|^_[^=]*$|^~\$|\$folder\$$|\.(crc|md)$|^(success|manifest|readme(\.txt)?|thumbs\.db|desktop\.ini)$/i;
/** What Delta Lake, Hudi and Iceberg keep a table's versions in. */
const TABLE_LOG = /^(_delta_log|\.hoodie)$|\.metadata\.json$/;
const byName = new Intl.Collator("en", { numeric: true }).compare;

async function isEmpty(path: string): Promise<boolean> {
  try {
    await (await openTable(path, {})).close();
    return false;
  } catch (error) {
    // Any other fault is met again, with the reader's own options.
    return codeOf(error) === "empty-file";
  }
}

async function gather(folder: string, files: string[]): Promise<void> {
  const names = (await readdir(folder)).sort(byName);
  if (names.some((name) => TABLE_LOG.test(name)))
    throw new InputError(folder, "this is a versioned table, whose files also hold its old rows. Export it first.");
  for (const name of names.filter((each) => !NOT_DATA.test(each))) {
    const path = join(folder, name);
    const stats = await stat(path);
    if (stats.isDirectory()) await gather(path, files);
    else if (stats.isFile() && !(stats.size <= MAX_EMPTY && (await isEmpty(path)))) files.push(path);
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
  if (files.length === 0) throw new InputError(path, "this folder has no data files.");
  return files;
}
