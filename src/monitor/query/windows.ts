import { overallReport, type Report } from "../../accumulators/report.js";
import type { Reference } from "../../accumulators/traffic/reference.js";
import { type Bounds, type WindowInfo, windowKey } from "../../stream/windows/window.js";
import type { Model } from "../model/model.js";
import { ofWindow, type PartialReason } from "./cell-source.js";
import type { Coverage } from "./coverage.js";
import { Query } from "./query.js";
import type { Selection } from "./selection.js";
import { type Traffic, trafficOf } from "./traffic.js";

/** A window's report leaves out a confusion matrix of more classes than this. */
const MAX_MATRIX = 50;

/** What one stretch of time came to. */
export interface Figures {
  report: Report;
  traffic: Traffic;
  coverage: Coverage;
  /** Under `defaultLabel`: false while predictions wait. */
  settled?: boolean;
}

/** One window as the monitor reports it. It is `partial` while it is open, or waits for a shard. */
export interface WindowRecord extends WindowInfo, Figures {
  /** For a window that shards have sent parts of. */
  shards?: string[];
  missing?: string[];
  complete?: boolean;
}

/** How to read a window. */
export interface WindowReading {
  selection?: Selection;
  /** False leaves the slices out of its report. */
  withSlices?: boolean;
  /** False leaves out replicas' parts that still wait for the rest. */
  withWaiting?: boolean;
  /** Adds drift and estimates to its traffic. */
  reference?: (selection: Selection) => Promise<Reference | undefined>;
  /** Takes the reasons why some events may be in or out. */
  partialReasons?: Set<PartialReason>;
}

/** All the figures of a query. */
export async function figuresOf(
  query: Query,
  { withSlices, reference, partialReasons }: WindowReading,
): Promise<Figures> {
  const report = await query.report({ maxMatrix: MAX_MATRIX }, withSlices);
  const [traffic, coverage] = [await trafficOf(query, await reference?.(query.selection)), await query.coverage()];
  for (const reason of query.partialReasons("quality", "traffic")) partialReasons?.add(reason);
  return { report, traffic, coverage, settled: await query.isSettled() };
}

/** The figures of a window that has only a report. Undefined for one that has cells. */
export function storedFigures({ windows }: Model, bounds: Bounds): Figures | undefined {
  const stored = windows.reportOnly.read<Pick<Figures, "report" | "traffic">>(windows.find(bounds));
  if (!stored) return undefined;
  const labelled = overallReport(stored.report).count;
  return { ...stored, coverage: { predictions: Math.max(labelled, stored.traffic.count), labelled, waiting: 0 } };
}

/** The bounds of the listed windows and the open ones, by their ends. */
export function windowBounds({ windows, fleet }: Model): Bounds[] {
  const { grid } = windows.watermark;
  const open = windows.watermark.openStarts().map((start) => grid.window(start));
  const waiting = fleet.windows.all().filter(({ released }) => released === null);
  const all = new Map(
    [...windows.closed, ...open, ...waiting].map(({ start, end }) => [windowKey({ start, end }), { start, end }]),
  );
  return [...all.values()].sort((a, b) => a.end - b.end);
}

/** One window. Undefined if it has left the list, or if it is a finished report and the reading asks for part of it. */
export async function readWindow(
  model: Model,
  { start, end }: Bounds,
  now: number,
  reading: WindowReading = {},
): Promise<WindowRecord | undefined> {
  const { windows, fleet } = model;
  const { selection = {}, withWaiting = true, partialReasons } = reading;
  const bounds = { start, end };
  const [listed, held] = [windows.find(bounds), fleet.windows.get(bounds)];
  if (!listed && !held && !windows.hasPanes(bounds)) return undefined;
  const stored = storedFigures(model, bounds);
  if (stored && (selection.only?.size || (selection.by ?? selection.weight) !== undefined)) {
    partialReasons?.add("state-version-1");
    return undefined;
  }
  const figures = stored ?? (await figuresOf(new Query(ofWindow(model, bounds, withWaiting), selection), reading));
  const waits = withWaiting && held?.released === null;
  const replicas =
    held && (waits || !listed) ? { shards: held.merger.shards(), missing: fleet.missing(held, now) } : listed?.replicas;
  return {
    ...bounds,
    ...figures,
    partial: waits || !listed,
    revision: listed?.revision ?? 0,
    late: listed?.late ?? 0,
    ...(replicas && { ...replicas, complete: replicas.missing.length === 0 }),
  };
}
