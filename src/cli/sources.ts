import { createReadStream } from "node:fs";
import { dirname, resolve } from "node:path";
import { codeOf } from "../base/errors.js";
import { sizeOf } from "../evaluation/plan.js";
import { Replayable } from "../evaluation/replayable.js";
import { filesAt, HAS_LOG, isEmpty, tableAround } from "../files/data-files.js";
import type { ReadOptions, Source } from "../files/options.js";
import type { Finding } from "../input/finding.js";
import { UsageError } from "./terminal.js";

export const FILES_HELP = "CSV, TSV, JSON Lines, a JSON array or Parquet, or a folder of them (- is standard input)";

/** Some sources, and their size unless one is a pipe. */
export interface Input {
  sources: Source[];
  /** Those of a shard that have nothing in them, and are not read. */
  empty: Source[];
  /** What the user called them. */
  named: readonly string[];
  size: number | undefined;
  findings: Finding[];
}

/** The finding for files that were picked out of a table which, as a folder, is refused. */
async function tableFindings(files: readonly string[]): Promise<Finding[]> {
  for (const folder of new Set(files.map((file) => dirname(file)))) {
    if (!(await tableAround(folder))) continue;
    const file = files.find((each) => dirname(each) === folder);
    return [{ code: "table-files", message: `${file} is in ${HAS_LOG}` }];
  }
  return [];
}

/** The input that some files, folders and pipes make. A shard, which is read with `shardOptions`, may be empty. */
export async function openSources(named: readonly string[], shardOptions?: ReadOptions): Promise<Input> {
  const empty: Source[] = [];
  const filesOf = (path: string): Promise<string[]> =>
    filesAt(path).catch((error: unknown) => {
      if (!shardOptions || codeOf(error) !== "empty-file") throw error;
      empty.push(path);
      return [];
    });
  const paths = (await Promise.all(named.map((path) => (path === "-" ? [path] : filesOf(path))))).flat();
  const seen = new Set<string>();
  const twice = paths.find((path) => seen.size === seen.add(resolve(path)).size);
  if (twice !== undefined) throw new UsageError(`${twice} is named twice, which would count its rows twice.`);
  const sizes = await Promise.all(paths.map((path) => (path === "-" ? undefined : sizeOf(path))));
  const sources: Source[] = [];
  for (const [i, path] of paths.entries()) {
    const source = sizes[i] === undefined ? pipeAt(path) : path;
    const isLeftOut =
      shardOptions && (await isEmpty(typeof source === "string" ? source : source.preview(), shardOptions));
    (isLeftOut ? empty : sources).push(source);
  }
  return {
    sources,
    empty,
    named,
    size: sizes.includes(undefined) ? undefined : sizes.reduce<number>((sum, size) => sum + (size ?? 0), 0),
    findings: await tableFindings(paths.filter((_, i) => sizes[i] !== undefined)),
  };
}

const pipeAt = (path: string): Replayable =>
  path === "-" ? new Replayable("standard input", process.stdin) : new Replayable(path, createReadStream(path));

/** The size of the file that `--labels` names; 0 without one. */
export async function labelFileSize(path: string | undefined): Promise<number> {
  if (path === undefined) return 0;
  const size = path === "-" ? undefined : await sizeOf(path);
  if (size === undefined) throw new UsageError("--labels needs a file, not a pipe.");
  return size;
}
