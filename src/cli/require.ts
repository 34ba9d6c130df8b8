import { InvalidArgumentError } from "commander";
import { formatPath, parsePath } from "../base/path.js";
import { className } from "../input/classes.js";
import { jsonIn } from "../input/json.js";
import { type Figure, figureAt } from "../metrics/figure-at.js";
import type { Verdict } from "../render/run.js";
import { UsageError } from "./terminal.js";

const TESTS: Record<string, (figure: Figure, limit: number) => boolean> = {
  ">=": ({ lower }, limit) => lower >= limit,
  ">": ({ lower }, limit) => lower > limit,
  "<=": ({ upper }, limit) => upper <= limit,
  "<": ({ upper }, limit) => upper < limit,
  "==": ({ lower, upper }, limit) => lower === limit && upper === limit,
};

/** A condition on a report, such as `auc>=0.9`. */
export interface Requirement {
  text: string;
  keys: string[];
  passes(figure: Figure): boolean;
  /** A value in few digits, but enough to show which side of the limit it is on. */
  shown(value: number): number;
}

/** `intervals` is keyed by whole paths, so `intervals.macro.f1.lower` is read as `intervals["macro.f1"].lower`. */
function withIntervalKey(keys: string[]): string[] {
  const at = keys[0] === "slices" ? 2 : +["overall", "overflow"].includes(keys[0]);
  if (keys[at] !== "intervals" || keys.length <= at + 3) return keys;
  return [...keys.slice(0, at + 1), formatPath(keys.slice(at + 1, -1)), ...keys.slice(-1)];
}

function rounded(value: number, limit: number): number {
  for (let digits = 4 + Math.max(0, Math.ceil(Math.log10(Math.abs(value)))); digits < 17; digits++) {
    const near = Number(value.toPrecision(digits));
    if (Math.sign(near - limit) === Math.sign(value - limit)) return near;
  }
  return value;
}

/** Collects `--require` flags. */
export function requirement(text: string, earlier: Requirement[] = []): Requirement[] {
  const [, path = "", operator, limit] = /^\s*(.+?)\s*(>=|<=|==?|>|<)\s*([-+.\de]+)\s*$/is.exec(text) ?? [];
  const keys = parsePath(path);
  if (!keys || !Number.isFinite(Number(limit)))
    throw new InvalidArgumentError("It must be like 'auc>=0.9', in quotes so that the shell leaves > alone.");
  const test = TESTS[operator === "=" ? "==" : operator];
  return [
    ...earlier,
    {
      text,
      keys: withIntervalKey(keys),
      passes: (figure) => test(figure, Number(limit)),
      shown: (value) => rounded(value, Number(limit)),
    },
  ];
}

/** A path with each slice and class named as a file's reader names it, unless the report has that very name. */
function asRead(keys: readonly string[], report: object): string[] {
  let node: unknown = keys[0] in report ? report : (Reflect.get(report, "overall") ?? report);
  return keys.map((key, at) => {
    const isName = ["slices", "perClass", "predicted"].includes(keys[at - 1]) && !Object.hasOwn(Object(node), key);
    const values = isName && keys[at - 1] === "slices" && jsonIn(key);
    const respelled = Array.isArray(values)
      ? JSON.stringify(values.map((value) => className(String(value))))
      : className(key);
    node = Reflect.get(Object(node), isName ? respelled : key);
    return isName ? respelled : key;
  });
}

/** Whether a report meets a requirement, and its figure. A bounded figure passes only if all of its range does. */
export function verdictOn({ text, keys, passes, shown }: Requirement, report: object): Verdict & { value: number } {
  const figure = figureAt(report, asRead(keys, report));
  if (!figure)
    throw new UsageError(`--require '${text}' names no figure of this report. --json shows those that it has.`);
  const { value, lower, upper } = figure;
  const known = Number.isNaN(lower)
    ? "its interval is undefined (n/a)"
    : shown(lower) === shown(upper)
      ? `it is ${shown(value)}`
      : `it lies between ${shown(lower)} and ${shown(upper)}`;
  return {
    condition: text,
    found: Number.isNaN(value) ? "it is undefined (n/a)" : known,
    value,
    passed: passes(figure),
  };
}
