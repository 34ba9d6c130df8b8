// Inputs as a report names them. A report is passed around, so it has no more of a path than tells its files apart.

import { normalize, sep } from "node:path";
import { showList } from "../base/errors.js";

/** The shortest end of a path that no other of some paths has. */
export function fileName(path: string, among: readonly string[]): string {
  if (path === "-") return "standard input";
  const whole = normalize(path);
  const parts = whole.split(sep);
  let rivals = among.map((each) => normalize(each)).filter((each) => each !== whole);
  for (let length = 1; ; length++) {
    const end = parts.slice(-length).join(sep);
    rivals = rivals.filter((each) => (sep + each).endsWith(sep + end));
    if (rivals.length === 0 || length === parts.length) return end;
  }
}

/** The first few of some inputs, quoted. */
export function fileList(paths: readonly string[], among = paths, most = 20): string {
  return showList(
    paths.map((path, k) => (k < most ? fileName(path, among) : path)),
    most,
  );
}

/** Some sentences with such names in place of paths. */
export function withoutFolders(sentences: readonly string[], paths: readonly string[]): string[] {
  const longestFirst = paths.filter((path) => path !== "-").toSorted((a, b) => b.length - a.length);
  return sentences.map((text) =>
    longestFirst.reduce((rest, path) => rest.replaceAll(path, () => fileName(path, paths)), text),
  );
}
