import { bytesOf, nameOf, textOf } from "./bytes.js";
import { InputError } from "./input-error.js";
import type { Source } from "./options.js";

/** The longest snapshot, in characters. */
const MAX_SNAPSHOT = 500 * 2 ** 20;

/** The JSON objects of a source that has one on each line, or one over many lines. Each comes with a name for it. */
export async function* readSnapshots(source: Source): AsyncGenerator<{ value: object; name: string }> {
  const file = nameOf(source);
  let pending = "";
  let count = 0;
  let linewise = true;
  const parse = (text: string): { value: object; name: string } => {
    const name = ++count === 1 ? file : `${file}, snapshot ${count}`;
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      throw new InputError(name, "this is not a snapshot, or it is cut short: it is not valid JSON.");
    }
    if (typeof value !== "object" || value === null) throw new InputError(name, "this is not a snapshot.");
    return { value, name };
  };
  for await (const text of textOf(bytesOf(source), {})) {
    const [more, ...lines] = text.split("\n");
    pending += more;
    for (const line of lines) {
      // A formatter leaves the opening brace alone on its line.
      linewise &&= count > 0 || pending.trim() !== "{";
      if (linewise && pending.trim() !== "") yield parse(pending);
      pending = linewise ? line : pending + line;
    }
    if (pending.length > MAX_SNAPSHOT)
      throw new InputError(file, `a snapshot may be ${MAX_SNAPSHOT / 2 ** 20} MiB at most.`);
  }
  if (pending.trim() !== "") yield parse(pending);
  if (count === 0) throw new InputError(file, "the file is empty.");
}

/** Whether a file starts with a snapshot, and so is no file of rows. */
export async function isSnapshotFile(path: string): Promise<boolean> {
  try {
    for await (const text of textOf(bytesOf(path), {})) {
      if (!text.trimStart().startsWith("{")) return false;
      // This holds for one that is cut short, which should be refused as what it is.
      if (/^\s*\{\s*"format"\s*:\s*"metricfold"/.test(text)) return true;
      break;
    }
    for await (const { value } of readSnapshots(path)) return Reflect.get(value, "format") === "metricfold";
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  return false;
}

/** The one snapshot in a file. */
export async function readSnapshot(path: string): Promise<object> {
  const values: object[] = [];
  for await (const { value } of readSnapshots(path))
    if (values.push(value) > 1) throw new InputError(path, "it holds several snapshots. Merge them into one first.");
  return values[0];
}
