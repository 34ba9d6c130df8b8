import { LRUCache } from "lru-cache";
import { Supported } from "../../accumulators/labelling/supported.js";
import type { Snapshot } from "../../accumulators/shared/types.js";
import type { TaskReport } from "../../accumulators/task-report.js";
import { type Reference, referenceOf } from "../../accumulators/traffic/reference.js";
import { kishSize } from "../../metrics/sample-size.js";
import { counted, timeText } from "../../render/format.js";
import type { Model } from "../model/model.js";
import type { QualityTally } from "../storage/cells/quality.js";
import { sheetOfSnapshot } from "../storage/cells/sheet.js";
import type { Range } from "../storage/cells/tiers.js";
import type { TrafficTally } from "../storage/cells/traffic.js";
import { during, hasBase } from "./cell-source.js";
import { Counts } from "./counts.js";
import { coverageOf } from "./coverage.js";
import { labellingOf } from "./labelling.js";
import type { References } from "./query.js";
import type { Selection } from "./selection.js";
import { needsEvents, pick } from "./selection.js";
import { SupportedCounts, type SupportedEvents } from "./supported-counts.js";
import { byName, type SliceName, Tallies } from "./tallies.js";

/** How many selections' references are kept ready. */
const MAX_KEPT = 8;
/** A span may calibrate while labels wait, if they are at most this share of its rarer outcome and so can bias it little. */
const MAX_WAITING = 0.1;

/** One part of a span of history. Drift is measured from all of its predictions, since those with labels may be unlike the rest. */
function referenceFrom(
  supported: SupportedEvents,
  traffic: TrafficTally | undefined,
  quality?: QualityTally,
): Reference {
  const { events, support } = supported;
  const report = (): TaskReport => supported.report({ maxMatrix: 0 });
  const reference = { ...referenceOf(events), report };
  const summary = traffic?.accumulator.summary();
  if (summary && summary.weight > 0 && summary.count >= events.count) reference.spread = summary;
  const { waiting } = coverageOf(quality, traffic);
  const pairs = events.kind === "multilabel" ? [] : events.outcomes().scores.pairs();
  if (waiting > MAX_WAITING * Math.min(kishSize(pairs[0], pairs[1]), kishSize(pairs[2], pairs[3])))
    return {
      ...reference,
      calibration: undefined,
      report: undefined,
      problem: `still waits for ${counted(waiting, "label")}`,
    };
  if (!support.withheld) return reference;
  const problem = `has labels that support no figures. ${support.withheld.message.slice(0, -1)}`;
  return { task: reference.task, spread: reference.spread, report, problem };
}

/** The healthy time that a model's traffic is compared with, slice by slice. */
export class ModelReference {
  private readonly task: Reference["task"];
  private readonly kept = new LRUCache<string, References>({ max: MAX_KEPT });
  private keptVersion = "";

  private constructor(
    private readonly model: Model,
    private readonly source: Range | Snapshot,
  ) {
    this.task = model.settings.recipe.task === "binary" ? "binary" : "multiclass";
  }

  /** A model's reference, if it has one. `snapshot` is the file that its config names, checked. */
  static of(model: Model, snapshot: Snapshot | undefined): ModelReference | undefined {
    const { reference } = model.settings;
    const source = reference && "from" in reference ? reference : snapshot;
    return source && new ModelReference(model, source);
  }

  /** Text that changes whenever what `for` gives may have. */
  version(now: number): string {
    const { source, model } = this;
    if ("kind" in source) return "";
    const { from, to } = model.history.widened(source);
    return JSON.stringify([
      model.history.referenceChanges,
      now >= source.to,
      Math.max(from, model.history.keptFrom),
      to,
    ]);
  }

  /** The reference of all that a selection matches and, `withSlices`, of each of its slices. */
  async for(selection: Selection, withSlices: boolean, now: number): Promise<References> {
    const { kept } = this;
    if (this.keptVersion !== this.version(now)) kept.clear();
    this.keptVersion = this.version(now);
    const key = JSON.stringify([[...(selection.only ?? [])], selection.by, selection.weight, withSlices]);
    const references = kept.get(key) ?? (await this.read(selection, withSlices, now));
    kept.set(key, references);
    return references;
  }

  /** Sentences on where it falls short of what the config asks for. */
  async warnings(now: number): Promise<string[]> {
    const { source, model } = this;
    const { problem } = (await this.for({}, false, now))(undefined);
    if (problem) return [`The reference ${problem}.`];
    if ("kind" in source)
      return source.kind !== "sliced" && model.settings.recipe.by.length > 0
        ? ["The reference is not sliced, so every slice is compared with all of it. Save it with --by."]
        : [];
    const covered = model.history.widened(source);
    const from = Math.max(covered.from, model.history.keptFrom);
    if (from === source.from && covered.to === source.to) return [];
    return [
      `The reference is read from ${timeText(from)} to ${timeText(covered.to)} UTC, where its cells start and end.`,
    ];
  }

  private async read(selection: Selection, withSlices: boolean, now: number): Promise<References> {
    const { source, model, task } = this;
    const lacking =
      (problem: string): References =>
      () => ({ task, problem });
    let parts: Map<SliceName, Reference>;
    if ("kind" in source) {
      const [kind, { by, maxSlices }] = [model.history.kinds.quality, model.history.index.layout];
      const bySlice = sheetOfSnapshot(kind, source, false);
      const isSliced = source.kind === "sliced";
      if (needsEvents(by, selection)) return lacking("is a snapshot, which has no tags");
      const asked = isSliced ? selection : {};
      const tallies = new Tallies(
        { kind, maxSlices, whole: bySlice.whole, pick: async () => pick(by, bySlice, asked) },
        asked,
      );
      const made = await tallies.parts(({ accumulator }) => referenceOf(accumulator), withSlices && isSliced);
      if (!isSliced) return () => made.overall;
      parts = byName(made);
    } else {
      if (now < source.to) return lacking(`is not yet full: it runs until ${timeText(source.to)} UTC`);
      if (source.to <= model.history.keptFrom) return lacking("is older than the model's keep");
      const cells = during(model, source);
      if (needsEvents(model.settings.recipe.by, selection) && hasBase(cells))
        return lacking("has aged out, and so has no tags");
      const counts = new Counts(cells, selection);
      const traffic = byName(await counts.traffic.parts((tally) => tally, withSlices));
      const supported = new SupportedCounts(counts, { ...(await labellingOf(model)), precedent: undefined });
      parts = byName(
        await supported.parts((events, slice, tally) => referenceFrom(events, traffic.get(slice), tally), withSlices),
      );
      const none = new Supported(model.history.kinds.quality.make().accumulator, {});
      for (const [slice, tally] of traffic) if (!parts.has(slice)) parts.set(slice, referenceFrom(none, tally));
    }
    // Two overflows need not hold the same slices.
    parts.delete(null);
    return (slice) => parts.get(slice) ?? { task, problem: "has no events of this slice" };
  }
}
