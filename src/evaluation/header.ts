import { nameOf } from "../files/bytes.js";
import { Finder } from "../files/columns.js";
import { filesAt } from "../files/data-files.js";
import { openTable } from "../files/open.js";
import { checkReadOptions, type ReadOptions, type Source } from "../files/options.js";
import { Replayable } from "./replayable.js";

/** Which columns an input has. */
export interface Header {
  names: string[];
  /** Whether an option could name this one. */
  has(name: string): boolean;
}

/** Whether a column's name says that it holds weights. */
export const isWeightName = (name: string): boolean => /^((sample|instance|case|example|row).?)?weights?$/i.test(name);

/** The columns of a file, a folder's first file or a pipe, which can all still be read from their start. None, for no source. */
export async function headerOf(source: Source | undefined, options: ReadOptions): Promise<Header> {
  if (source === undefined) return { names: [], has: () => false };
  const [first] = typeof source === "string" ? await filesAt(source) : [source];
  const table = await openTable(first instanceof Replayable ? first.preview() : first, checkReadOptions(options));
  await table.close();
  const finder = new Finder(nameOf(first), table);
  return { names: table.names, has: (name) => finder.find(name, name) !== undefined };
}
