import { parsePath } from "../base/path.js";
import { jsonIn } from "./json.js";
import { bracketedItems, pythonAsJson } from "./lists.js";

/** The object or list in a cell. Text, as in CSV, may hold one. */
export function structureIn(field: string, cell: unknown): unknown {
  if (typeof cell !== "string") return cell;
  const fromPython = (): unknown => (/^\s*(\[+[({]|\{)'/.test(cell) ? jsonIn(pythonAsJson(cell)) : undefined);
  return jsonIn(cell) ?? fromPython() ?? bracketedItems(field, cell) ?? cell;
}

/** A name such as `a.b[1]`, as its outer field and what finds the rest in that. Undefined for a plain name. */
export function nestedField(name: string): { outer: string; inner(cell: unknown): unknown } | undefined {
  const [outer, ...keys] = parsePath(name) ?? [];
  if (keys.length === 0) return undefined;
  const child = (parent: unknown, key: string): unknown => {
    const node = structureIn(name, parent);
    if (node === null) return null;
    return typeof node === "object" && Object.hasOwn(node, key) ? Reflect.get(node, key) : undefined;
  };
  return { outer, inner: (cell) => keys.reduce(child, cell) };
}
