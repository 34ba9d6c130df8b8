import * as v from "valibot";
import { IncompatibleMergeError, InvalidOptionError, InvalidSnapshotError, show } from "../base/errors.js";
import { BinaryAccumulator } from "./binary/binary.js";
import { MulticlassAccumulator } from "./classes/multiclass.js";
import { MultilabelAccumulator } from "./classes/multilabel.js";
import type { TaskAccumulator } from "./labelled.js";
import { PairedAccumulator } from "./paired/paired.js";
import type { Report } from "./report.js";
import { checkSeal, demand, parse } from "./shared/snapshot.js";
import type { Accumulator, AnyAccumulator, RestoreOptions, Snapshot } from "./shared/types.js";
import { SNAPSHOT_VERSION } from "./shared/version.js";
import { SlicedAccumulator } from "./sliced/sliced.js";
import { TrafficAccumulator } from "./traffic/traffic.js";

/** The accumulator of each built-in kind of snapshot. */
export interface AccumulatorOfKind {
  binary: BinaryAccumulator;
  multiclass: MulticlassAccumulator;
  multilabel: MultilabelAccumulator;
  traffic: TrafficAccumulator;
  paired: PairedAccumulator;
  sliced: SlicedAccumulator<Accumulator<unknown, Report>>;
}

const Header = v.looseObject({ format: v.literal("metricfold"), version: v.number(), kind: v.string() });

const RESTORERS = new Map<string, (snapshot: Snapshot, options: RestoreOptions) => AnyAccumulator>([
  ["binary", BinaryAccumulator.restore],
  ["multiclass", MulticlassAccumulator.restore],
  ["multilabel", MultilabelAccumulator.restore],
  ["traffic", TrafficAccumulator.restore],
  ["paired", (snapshot) => PairedAccumulator.restore(snapshot, (inner) => restore(inner))],
  [
    "sliced",
    (snapshot, options) => SlicedAccumulator.restore(snapshot, (inner) => restore(inner, { restore: options.restore })),
  ],
]);

/**
 * `restore` that throws `InvalidSnapshotError` for a snapshot of any other kind.
 *
 * @example restore(JSON.parse(saved), { kind: "binary" }).rocCurve()
 */
export function restore<Kind extends keyof AccumulatorOfKind>(
  data: unknown,
  options: RestoreOptions & { kind: Kind },
): AccumulatorOfKind[Kind];
/**
 * The accumulator that a snapshot holds. One that is cut short, edited or from a newer release throws
 * `InvalidSnapshotError`. Nothing checks the type argument, so prefer the `kind` option.
 *
 * @example restore<BinaryAccumulator>(JSON.parse(saved)).report().auc
 */
export function restore<A extends AnyAccumulator = Accumulator<unknown, Report>>(
  data: unknown,
  options?: RestoreOptions,
): A;
export function restore<A extends AnyAccumulator>(data: unknown, options: RestoreOptions & { kind?: string } = {}): A {
  demand(typeof data !== "string", "the text", data, "is not a snapshot until it has been through JSON.parse");
  const kind: unknown = (data as Snapshot | undefined)?.kind;
  if (options.kind !== undefined && typeof kind === "string")
    demand(kind === options.kind, "kind", kind, `is not the one that was asked for, ${show(options.kind)}`);
  if (options.restore && typeof kind === "string" && !RESTORERS.has(kind))
    return options.restore(data as Snapshot) as A;

  const { version } = parse(Header, data);
  const snapshot = data as Snapshot;
  const restorer = RESTORERS.get(snapshot.kind);
  demand(
    version <= SNAPSHOT_VERSION,
    "version",
    version,
    `is newer than ${SNAPSHOT_VERSION}. Upgrade metricfold to read it`,
  );
  demand(Number.isInteger(version) && version >= 1, "version", version, "is not one that metricfold has written");
  demand(restorer !== undefined, "kind", kind, "is not built in. Pass the restore option to read your own kind");
  try {
    const accumulator = restorer(snapshot, options);
    checkSeal(snapshot);
    return accumulator as A;
  } catch (error) {
    if (!(error instanceof InvalidOptionError || error instanceof IncompatibleMergeError)) throw error;
    throw new InvalidSnapshotError(`Invalid snapshot: ${error.message}`, { cause: error });
  }
}

/** @internal `restore` for a built-in kind from a store with checksums of its own. Bins may be a `Float64Array`. */
export function restoreTrusted(snapshot: Snapshot): AnyAccumulator | undefined {
  return RESTORERS.get(snapshot.kind)?.(snapshot, {});
}

/** The snapshot of all events: the one given, or a sliced one's `overall`. */
export const overallSnapshot = (snapshot: Snapshot): Snapshot => (snapshot.overall as Snapshot | undefined) ?? snapshot;

/** The accumulator of all events: the one given, or a sliced one's `overall`. */
export function overallOf(accumulator: AnyAccumulator): TaskAccumulator {
  return (accumulator instanceof SlicedAccumulator ? overallOf(accumulator.overall) : accumulator) as TaskAccumulator;
}
