// One day of the figures that a learned rule watches, as a few numbers for each.

import { HOUR } from "../../../base/calendar.js";
import { keyOfValues } from "../../../base/keys.js";
import { type Figure, figureAt, pathsMatching } from "../../../metrics/figure-at.js";
import { FIGURES, VOLUME } from "../../../metrics/figures.js";
import { shareScale } from "../../../metrics/sample-size.js";
import type { Bounds } from "../../../stream/windows/window.js";
import { COVERAGE, isCount, splitPath } from "../../config/rules.js";
import { type SliceSpans, type SpanReader, sliceOf } from "../../query/span-reader.js";
import { identity, type Subject, subjectAt } from "../incident.js";

export const HOURS = 24;
/** A row has a figure's hits and its size for each hour, and then for the whole day. A volume is its hits. */
const ROW = 2 * (HOURS + 1);
/** The most figures of one pattern that a day keeps: those with the most hits. */
export const MAX_WATCHED = 2000;
/** Stands for any class that was not predicted. */
const NO_CLASS = "\u0000";
const NO_VOLUME = Float32Array.from({ length: ROW }, (_, at) => at % 2);

/** Some figures to watch. */
export interface Source {
  pattern: readonly (string | null)[];
  /** The fields that name its slices. */
  fields: readonly string[];
  /** What goes before a slice's name in a key. */
  keyPrefix: string;
}

/** One figure that is watched. */
export interface Watched extends Subject {
  id: string;
  path: readonly string[];
  /** Its `Figure.metric`. */
  name: string;
  /** For a class's share: the id of the row that serves on a day when the class was not predicted. */
  absentId?: string;
  /** For a slice's figure: the id of the same one of all events. */
  wholeId?: string;
}

/** What was read of a day. */
export interface DayRead extends Bounds {
  /** Each hour that may have events. Undefined if only coarser cells are left. */
  hours: (Bounds & { spans: SliceSpans })[] | undefined;
  whole: SliceSpans;
}

function watchedAt(path: readonly string[], name: string, source: Source): Watched {
  const { pattern, fields, keyPrefix } = source;
  const names = path.flatMap((key, at) => (pattern[at] === null ? (at === 1 ? keyPrefix : "") + key : []));
  const subject = { key: keyOfValues(names), ...subjectAt(path, fields) };
  const mayBeAbsent = pattern.at(-1) === null && path.at(-1) !== NO_CLASS;
  const absentId = mayBeAbsent ? watchedAt(path.with(-1, NO_CLASS), name, source).id : undefined;
  const whole = { key: keyOfValues(names.slice(+(pattern[1] === null))), metric: subject.metric };
  return { ...subject, id: identity(subject), path, name, absentId, wholeId: subject.slice && identity(whole) };
}

/** Whether the figures of a pattern are one count over another, or a count. */
function isOfCounts({ pattern }: Source): boolean {
  const { figure } = splitPath(pattern);
  if (figure[0] === "predicted" || isCount(pattern, VOLUME) || isCount(pattern, COVERAGE)) return true;
  return (figure.length === 1 || figure[0] === "perClass") && !!FIGURES.get(figure.at(-1) ?? "")?.isRatioOfCounts;
}

function hitsAndSize(figure: Figure | undefined, name: string): [hits: number, size: number] {
  const { value = NaN, size = 0 } = figure ?? {};
  if (name === VOLUME) return [value || 0, 1];
  return Number.isNaN(value) || !(size > 0) ? [0, 0] : [shareScale(name).toShare(value) * size, size];
}

/** The figures of one source on one day. */
export class FigureDay {
  /** Those that it has events of. */
  readonly watched: Watched[];
  readonly hasHours: boolean;
  /** Whether the figures of any of its hours add up to the exact one, so that a span may start at any hour. */
  readonly addsUp: boolean;
  /** Whether a figure that it lacks surely had no events. */
  readonly isComplete: boolean;
  /** Why it has labels and no figure. */
  readonly withheld: ReturnType<SpanReader["withheldIn"]>;
  readonly waits: boolean;
  private readonly places = new Map<string, number>();
  private readonly numbers: Float32Array;

  /** `known` has the figures that other days have, by their paths, so that the days share them. */
  constructor(source: Source, read: DayRead, reader: SpanReader, known: Map<string, Watched>) {
    const { whole, hours } = read;
    const { report } = reader.spanOf(whole);
    const { pattern } = source;
    const overall = (report as { overall: { count?: number; weight?: number } }).overall;
    const isUnweighted = overall.weight === overall.count || isCount(pattern, VOLUME);
    this.hasHours = hours !== undefined;
    this.addsUp = this.hasHours && isOfCounts(source) && isUnweighted;
    this.waits = whole.get(undefined)?.waits ?? false;

    // A thin slice, or an hour, may pass the tests of its labels for lack of evidence. The whole day speaks for them.
    const ownPaths = pathsMatching(overall, splitPath(pattern).figure);
    const isKept = ownPaths.some((path) => !Number.isNaN(figureAt(overall, path)?.value ?? NaN));
    this.withheld = isKept ? undefined : reader.withheldIn(whole);
    const isSupported = !this.withheld || (this.addsUp && this.withheld.code === "not-settled");

    const all = (isSupported ? pathsMatching(report, pattern) : []).flatMap((path) => {
      const [span, figure] = [whole.get(sliceOf(splitPath(path).part)), figureAt(report, path)];
      if (!figure || !span || span.isPartial || !reader.hasEvidence(span)) return [];
      const text = JSON.stringify(path);
      const watched = known.get(text) ?? watchedAt(path, figure.metric, source);
      known.set(text, watched);
      return { watched, day: hitsAndSize(figure, watched.name) };
    });
    const kept = all.length > MAX_WATCHED ? all.sort((a, b) => b.day[0] - a.day[0]).slice(0, MAX_WATCHED) : all;
    this.isComplete = kept === all && !whole.has(null) && ![...whole.values()].some(({ isPartial }) => isPartial);
    this.watched = kept.map(({ watched }) => watched);

    const rows = new Map(kept.map(({ watched, day }) => [watched.id, { ...watched, day }]));
    for (const { watched, day } of kept) {
      const { absentId, path } = watched;
      if (absentId) rows.set(absentId, { ...watched, path: path.with(-1, NO_CLASS), day: [0, day[1]] });
    }
    this.numbers = new Float32Array(rows.size * ROW);
    const byHour = hours?.map(
      ({ start, spans }) => [Math.round((start - read.start) / HOUR), reader.spanOf(spans).report] as const,
    );
    for (const [id, { path, name, day }] of rows) {
      const row = this.numbers.subarray(this.places.size * ROW, (this.places.size + 1) * ROW);
      this.places.set(id, this.places.size * ROW);
      if (name === VOLUME) row.set(NO_VOLUME);
      const sums = [0, 0];
      for (const [hour, own] of byHour ?? []) {
        const [hits, size] = hitsAndSize(figureAt(own, path), name);
        [row[2 * hour], row[2 * hour + 1]] = [hits, size];
        [sums[0], sums[1]] = [sums[0] + hits, sums[1] + size];
      }
      row.set(this.addsUp && name !== VOLUME ? sums : day, 2 * HOURS);
    }
  }

  /** A figure's hits and size for each hour, and then for the day. Undefined if they are not known. */
  rowOf({ id, absentId = "", name }: Watched): Float32Array | undefined {
    const place = this.places.get(id) ?? (this.isComplete ? this.places.get(absentId) : undefined);
    if (place !== undefined) return this.numbers.subarray(place, place + ROW);
    return name === VOLUME && this.isComplete ? NO_VOLUME : undefined;
  }
}
