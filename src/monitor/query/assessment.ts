// The one step between what a model has counted and the figures that anyone is given.

import { Supported } from "../../accumulators/labelling/supported.js";
import type { Provisional, ReportOptions } from "../../accumulators/shared/types.js";
import type { SlicedParts } from "../../accumulators/sliced/sliced-report.js";
import type { TaskReport } from "../../accumulators/task-report.js";
import type { Counts } from "./counts.js";
import { labellingOf } from "./labelling.js";
import { provisionalOf, split } from "./provisional.js";
import { SupportedCounts, type SupportedEvents } from "./supported-counts.js";
import { byName, type SliceName } from "./tallies.js";

/** What the labels of one part support. */
export interface Assessed {
  /** Its settled events or, if it has none, the provisional ones, of whose figures only recall stays. */
  events: SupportedEvents;
  provisional?: Provisional;
}

export function reportOf({ events, provisional }: Assessed, options?: ReportOptions): TaskReport {
  return Object.assign(events.report(options), provisional && { provisional });
}

/** Some counts, as their labels support them. */
export class Assessment {
  private constructor(
    readonly settled: SupportedCounts,
    readonly provisional: SupportedCounts | undefined,
  ) {}

  static async of(counts: Counts): Promise<Assessment> {
    const [labelling, { settled, provisional }] = [
      await labellingOf(counts.cells.model, counts.selection),
      await split(counts),
    ];
    const later = provisional && new SupportedCounts(provisional, { ...labelling, isProvisional: true });
    return new Assessment(new SupportedCounts(settled, labelling), later);
  }

  async total(): Promise<Assessed> {
    return (await this.parts((assessed) => assessed, false)).overall;
  }

  /** Something for all that match and, `withSlices`, for each slice and the overflow. */
  async parts<R>(present: (assessed: Assessed, slice: SliceName) => R, withSlices: boolean): Promise<SlicedParts<R>> {
    const { settled, provisional } = this;
    if (!provisional) return settled.parts((events, slice) => present({ events }, slice), withSlices);
    const { counts, labelling } = provisional;
    const later = await provisional.parts((events) => events, withSlices);
    const [labelled, predicted] = [
      byName(later),
      byName(await counts.traffic.parts(({ accumulator }) => accumulator.count, withSlices)),
    ];
    const none = Supported.of(later.empty.counted, undefined, labelling);
    const assess = (own: SupportedEvents, slice: SliceName): R => {
      if (!labelled.has(slice) && !predicted.has(slice)) return present({ events: own }, slice);
      const recent = labelled.get(slice) ?? none;
      const rest = provisionalOf(counts.cells.from, predicted.get(slice) ?? 0, recent, own, labelling.defaults);
      return present({ events: own.counted.count > 0 ? own : recent, provisional: rest }, slice);
    };
    const parts = await settled.parts(assess, withSlices);
    const listed = new Set(parts.slices.map(({ key }) => key));
    for (const { key, partial } of later.slices)
      if (!listed.has(key)) parts.slices.push({ key, partial, value: assess(later.empty, key) });
    if (later.overflow) parts.overflow ??= assess(later.empty, null);
    return parts;
  }
}
