import { DAY, HOUR } from "../../../base/calendar.js";
import type { Grid } from "../../../stream/windows/grid.js";
import type { ModelSettings } from "../../config/config.js";
import { steadyGrid } from "../../query/judged-times.js";
import type { Change } from "../../query/model-reader.js";
import { joined, type SliceSpan, type SpanView } from "../../query/span-reader.js";
import type { SliceName } from "../../query/tallies.js";
import { changesSeenBy, type Review } from "../judgement.js";
import { type DayRead, FigureDay, MAX_WATCHED, type Source, type Watched } from "./figure-day.js";

/** The days that learned rules have read through one view. A day is read once for all of them, and again when it changes. */
export class DailyFigures {
  /** Rises when all its days have to be read again. */
  generation = 0;
  private readonly hours: Grid;
  private readonly grid: Grid;
  private readonly sources = new Map<Source, Map<string, Watched>>();
  private readonly days = new Map<number, Map<Source, FigureDay>>();
  /** Of what its figures rest on, beside their own events. */
  private version = "";

  constructor(
    readonly view: SpanView,
    settings: ModelSettings,
  ) {
    [this.hours, this.grid] = [steadyGrid(settings, HOUR), steadyGrid(settings, DAY)];
  }

  /** Call this before any day is read. */
  watch(source: Source): void {
    this.sources.set(source, new Map());
  }

  /** A day that has been read. */
  on(day: number, source: Source): FigureDay | undefined {
    return this.days.get(day)?.get(source);
  }

  /** Lets go of the days that some changes are in. It is all of them, if the reference or the way of labelling has changed. */
  async noteChanges(changes: readonly Change[], { model, spans }: Review): Promise<void> {
    const { view } = this;
    const version = view.series === "traffic" && view.withScores ? model.referenceVersion : (await spans(view)).version;
    if (version !== this.version) {
      [this.version, this.generation] = [version, this.generation + 1];
      this.days.clear();
    }
    for (const { first, last, kinds } of changes)
      if (kinds & changesSeenBy(view)) for (const time of [first, last]) this.days.delete(this.grid.lastStart(time));
  }

  forgetBefore(time: number): void {
    for (const day of this.days.keys()) if (day < time) this.days.delete(day);
  }

  /** Reads a day, unless it has been. */
  async read(start: number, { model, spans, pause }: Review): Promise<void> {
    if (this.days.has(start)) return;
    const reader = await spans(this.view);
    const end = start + DAY;
    const [hours, whole]: [NonNullable<DayRead["hours"]>, Map<SliceName, SliceSpan>] = [[], new Map()];
    for (const pane of model.times.panesIn(this.hours, { from: start, to: end })) {
      const own = await reader.during(pane);
      for (const [slice, span] of own) whole.set(slice, joined(whole.get(slice), { ...span, report: undefined }));
      hours.push({ ...pane, spans: own });
      await pause();
    }
    reader.forgetUntil(end);
    // A slice may be in the overflow of an hour that does not list it.
    for (const own of hours.filter((hour) => hour.spans.has(null)))
      for (const [slice, span] of whole) span.isPartial ||= !own.spans.has(slice);
    const read = {
      start,
      end,
      whole,
      hours: hours.every((each) => each.end - each.start === HOUR) ? hours : undefined,
    };
    const days = Array.from(this.sources, ([source, known]) => {
      if (known.size > 10 * MAX_WATCHED) known.clear();
      return [source, new FigureDay(source, read, reader, known)] as const;
    });
    this.days.set(start, new Map(days));
  }
}
