import type { Uncertainty } from "./difference.js";
import { DISTANCE } from "./figures.js";
import type { Bounded } from "./ranking.js";

/** Any number in a report, with its histogram bounds and the evidence behind it. */
export interface Figure extends Bounded {
  /** The field's name, such as `recall`. */
  metric: string;
  /** Its effective sample size; undefined for a figure that has none. */
  size: number | undefined;
  /** For a difference between two models, whose bounds are then its interval. */
  uncertainty?: Uncertainty;
}

/** The figure of a class or slice that has not occurred. */
export const unseenFigure = (metric: string): Figure => ({ metric, value: NaN, lower: NaN, upper: NaN, size: 0 });

function child(node: unknown, key: string): unknown {
  const has = typeof node === "object" && node !== null && Object.hasOwn(node, key);
  return has ? (node as Record<string, unknown>)[key] : undefined;
}

/** A report that came through JSON holds null for NaN. */
function numberOf(value: unknown): number | undefined {
  if (value === null) return NaN;
  return typeof value === "number" ? value : undefined;
}

/** The figure at `group.name` of a traffic report, which keeps all of its sample sizes in one place. */
function trafficFigure(report: unknown, group: string, name: string): Figure | undefined {
  const sizes = child(child(report, "effectiveSampleSize"), group);
  const isShare = group === "predicted";
  const unseen = child(report, "weight") === 0 ? NaN : 0;
  const value = numberOf(child(child(report, group), name)) ?? (isShare ? unseen : undefined);
  if (value === undefined) return undefined;
  const size = numberOf(isShare ? sizes : child(sizes, name));
  // A class may have the name of a figure.
  const metric = isShare ? "share" : group === "drift" ? DISTANCE : name;
  return { metric, value, lower: value, upper: value, size };
}

/** Where a path starts. A sliced report answers for `overall`. */
function rootFor(report: unknown, first: string): unknown {
  return child(report, first) === undefined ? (child(report, "overall") ?? report) : report;
}

/** The paths that a pattern stands for in a report. Each null is every key that the report has there. */
export function pathsMatching(report: unknown, pattern: readonly (string | null)[]): string[][] {
  let reached = [{ path: [] as string[], node: rootFor(report, pattern[0] ?? "") }];
  for (const step of pattern) {
    reached = reached.flatMap(({ path, node }) =>
      (step === null ? Object.keys(node ?? {}) : [step]).map((key) => ({
        path: [...path, key],
        node: child(node, key),
      })),
    );
  }
  return reached.map(({ path }) => path);
}

/**
 * The figure at a path, or undefined when the report has no such number. A sliced report answers for `overall`.
 * A class or slice that has not occurred gives NaN, since it may yet. A class that was never predicted has a share of 0.
 */
export function figureAt(report: unknown, keys: readonly string[]): Figure | undefined {
  let node = rootFor(report, keys[0]);
  let parent: unknown;
  const metric = keys[keys.length - 1];
  for (const [depth, key] of keys.entries()) {
    if (depth === keys.length - 2 && child(node, "kind") === "traffic") return trafficFigure(node, key, metric);
    [parent, node] = [node, child(node, key)];
    if (node !== undefined) continue;
    const unseen = (keys[depth - 1] === "perClass" || keys[depth - 1] === "slices") && depth < keys.length - 1;
    return unseen ? unseenFigure(metric) : undefined;
  }
  const value = numberOf(node) ?? numberOf(child(node, "value"));
  if (value === undefined) return undefined;
  const field = (name: string): number => numberOf(child(node, name)) ?? value;
  const [lower, upper] = [field("lower"), field("upper")];
  if (child(node, "pValue") === undefined)
    return { metric, value, lower, upper, size: numberOf(child(child(parent, "effectiveSampleSize"), metric)) };
  const [standardError, degreesOfFreedom, binningError] = ["standardError", "degreesOfFreedom", "binningError"].map(
    field,
  );
  const uncertainty = { standardError, degreesOfFreedom, binningError };
  return { metric, value, lower, upper, size: degreesOfFreedom + 1, uncertainty };
}
