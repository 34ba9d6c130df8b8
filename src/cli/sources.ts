import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { sizeOf } from "../evaluation/plan.js";
import { Replayable } from "../evaluation/replayable.js";
import { filesAt } from "../files/data-files.js";
import type { Source } from "../files/options.js";
import { UsageError } from "./terminal.js";

export const FILES_HELP = "CSV, TSV, JSON Lines, a JSON array or Parquet, or a folder of them (- is standard input)";

/** Some sources, and their size unless one is a pipe. */
export interface Input {
  sources: Source[];
  /** What the user called them. */
  named: readonly string[];
  size: number | undefined;
}

/** The input that some files, folders and pipes make. */
export async function openSources(named: readonly string[]): Promise<Input> {
  const paths = (await Promise.all(named.map((path) => (path === "-" ? [path] : filesAt(path))))).flat();
  const seen = new Set<string>();
  const twice = paths.find((path) => seen.size === seen.add(resolve(path)).size);
  if (twice !== undefined) throw new UsageError(`${twice} is named twice, which would count its rows twice.`);
  const sizes = await Promise.all(paths.map((path) => (path === "-" ? undefined : sizeOf(path))));
  const sources = paths.map((path, i) => {
    if (sizes[i] !== undefined) return path;
    return path === "-"
      ? new Replayable("standard input", process.stdin)
      : new Replayable(path, createReadStream(path));
  });
  return {
    sources,
    named,
    size: sizes.includes(undefined) ? undefined : sizes.reduce<number>((sum, size) => sum + (size ?? 0), 0),
  };
}

/** The size of the file that `--labels` names; 0 without one. */
export async function labelFileSize(path: string | undefined): Promise<number> {
  if (path === undefined) return 0;
  const size = path === "-" ? undefined : await sizeOf(path);
  if (size === undefined) throw new UsageError("--labels needs a file, not a pipe.");
  return size;
}
