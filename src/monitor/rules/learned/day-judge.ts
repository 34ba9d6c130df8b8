import { DAY, HOUR } from "../../../base/calendar.js";
import { clamp } from "../../../metrics/arithmetic.js";
import type { Figure } from "../../../metrics/figure-at.js";
import { shareScale } from "../../../metrics/sample-size.js";
import { excessOf, type Side } from "../../../stream/alerts/evaluation.js";
import type { Strictness, Usual } from "../../../stream/alerts/learned-limits.js";
import { learnedSide, mayFail, roughMargin, strictnessOf } from "../../../stream/alerts/learned-limits.js";
import { testFigure, worseSigns } from "../../../stream/alerts/significance.js";
import type { Incident, Judged } from "../incident.js";
import { type Baseline, type Days, LONGEST_SPAN, weekdayOf } from "./baseline.js";
import { HOURS, type Watched } from "./figure-day.js";
import { SPANS, tailsFor } from "./spans.js";

/** How many hours before its day it holds. */
const BEFORE = LONGEST_SPAN / HOUR;
/** An incident stands while its first span still fails with this chance, so that each late label does not end and start it. */
const STILL_FAILING = 1e-3;
/** The hours of one day wobble together, so they count as this many in the degrees of freedom. */
const HOURS_WORTH = 4;
const ONE_DEVIATION = { z: 1, t: 1 };

/** The place among the spans of the one with this length, or -1. */
const spanBetween = (start: number, end: number): number =>
  SPANS.findIndex(({ hours }) => hours * HOUR === end - start);

/** What a rule allows one figure. */
export interface Allowance {
  drop: number;
  falseAlarmsPerYear: number;
  wobble: { hours: number; days: number };
}

/** A span's figure, and what is usual for it. */
interface Compared {
  figure: Figure;
  usual: Usual;
}

/** Judges one figure against its baseline, at the end of each hour of one day. */
export class DayJudge {
  private readonly signs: number[];
  private readonly strictness: Strictness[];
  /** By the strictness of each span, which is therefore an object of its own. */
  private readonly sides = new Map<Strictness, Side[]>();
  private readonly today: Float32Array | undefined;
  /** Whether spans of days can end at any hour. If not, they are of whole days, and end with this one. */
  private readonly slides: boolean;
  /** Running sums over this day and those before it, by the hour. The size of a volume is the usual one. */
  private readonly hits = new Float64Array(BEFORE + HOURS + 1);
  private readonly sizes = new Float64Array(BEFORE + HOURS + 1);

  constructor(
    readonly watched: Watched,
    private readonly start: number,
    readonly days: Days,
    private readonly baseline: Baseline,
    readonly allowance: Allowance,
  ) {
    this.signs = worseSigns(watched.name);
    const { degrees } = baseline.days;
    const ofHours = Math.min(baseline.hours?.degrees ?? 1, HOURS_WORTH * degrees);
    this.strictness = tailsFor(allowance.falseAlarmsPerYear / this.signs.length).map((tail, span) => ({
      ...strictnessOf(tail, span === 0 ? ofHours : degrees),
    }));
    const starts = Array.from({ length: BEFORE / HOURS + 1 }, (_, k) => start - LONGEST_SPAN + k * DAY);
    const rows = starts.map((each) => days.on(each)?.rowOf(watched));
    this.today = days.on(start)?.hasHours ? rows.at(-1) : undefined;
    this.slides = starts.every((each, k) => !rows[k] || days.on(each)?.addsUp) && baseline.hours !== undefined;
    for (const [k, row] of rows.entries()) this.addDay(k * HOURS, row, days.slotsOn(starts[k]));
  }

  /** The shortest span that fails at the end of an hour, of those that start at `notBefore` or later. */
  failureAt(end: number, notBefore: number): Judged | undefined {
    for (let span = 0; span < SPANS.length && this.startOf(span, end) >= notBefore; span++) {
      const failure = this.failureOver(span, end, this.strictness[span]);
      if (failure) return failure;
    }
    return undefined;
  }

  /** The first failure of an incident, if its span is still clearly bad. */
  confirmed({ start, detected }: Incident): Judged | undefined {
    const span = spanBetween(start, detected);
    const tail = Math.max(STILL_FAILING, this.strictness[span]?.tail ?? 0);
    return span < 0
      ? undefined
      : this.failureOver(span, detected, { ...strictnessOf(tail, this.baseline.days.degrees) });
  }

  /**
   * The shortest span since an incident was detected that shows it to be over: the figure is about as usual, and surely
   * better than it has been. The longest span need only have half as many events as the first failure had.
   */
  recoveryAt(end: number, incident: Incident): Judged | undefined {
    const sign = Math.sign(incident.value - incident.limit);
    for (let span = +!this.slides; span < SPANS.length && this.startOf(span, end) >= incident.detected; span++) {
      const compared = this.over(span, end);
      if (!compared) continue;
      const { figure, usual } = compared;
      const near = learnedSide(figure.metric, usual, sign, this.allowance.drop, ONE_DEVIATION);
      const noise = Math.hypot(near.doubt, roughMargin({ ...figure, value: near.usual ?? NaN }, -sign, 1));
      if (excessOf({ figure, side: near }) > noise) continue;
      const before = { sign: -sign, limit: this.levelOf(incident, this.startOf(span, end), usual), doubt: 0 };
      const isLongEnough = span === SPANS.length - 1 && (figure.size ?? 0) >= incident.size / 2;
      if (isLongEnough || testFigure(figure, [before], this.strictness[span].tail).failed)
        return { ...this.evaluation(span, end, compared, this.strictness[span]), failed: false };
    }
    return undefined;
  }

  /** What to show of it while it is healthy: the shortest span of days that could have failed, or else its hour. */
  statusAt(end: number): Judged | undefined {
    for (const span of [...SPANS.keys()].slice(1).concat(0)) {
      const compared = this.over(span, end);
      const judged = compared && this.evaluation(span, end, compared, this.strictness[span]);
      if (judged?.failed === false) return judged;
    }
    return undefined;
  }

  /** Whether anything new can be told at the end of an hour. */
  hasEventsAt(end: number): boolean {
    return this.over(0, end) !== undefined || this.over(1, end) !== undefined;
  }

  /** How it has changed over the span of another figure's failure. `sure` is the part of that which is not chance. */
  changeOver({ start, window, side }: Judged): { value: number; usual: number; sure: number } | undefined {
    const span = spanBetween(start, window.end);
    const compared = this.over(span, window.end, false);
    if (!compared) return undefined;
    const { figure } = compared;
    const { usual = NaN } = learnedSide(figure.metric, compared.usual, side.sign, 0, ONE_DEVIATION);
    const sure = side.sign * (figure.value - usual) - roughMargin(figure, side.sign, 2);
    return { value: figure.value, usual, sure: this.baseline.isVolume ? sure / usual : sure };
  }

  /**
   * The hour from which a failure's figure is the most standard errors from what is usual. A fault may be older than the
   * span that shows it, so the next longer span is searched.
   */
  onsetOf({ start, window: { end } }: Judged, notBefore: number): number {
    const { hits, sizes, baseline } = this;
    if (!this.slides) return start;
    const [usual, to] = [baseline.isVolume ? 1 : baseline.days.mean, this.placeOf(end)];
    const excessFrom = (time: number): number => {
      const size = sizes[to] - sizes[this.placeOf(time)];
      return (hits[to] - hits[this.placeOf(time)] - usual * size) / Math.sqrt(size);
    };
    const hours = SPANS.find((span) => span.hours * HOUR > end - start)?.hours ?? BEFORE;
    const sign = Math.sign(excessFrom(start));
    let best = start;
    for (let time = end - hours * HOUR; time < end; time += HOUR)
      if (time >= notBefore && sign * excessFrom(time) >= sign * excessFrom(best)) best = time;
    return best;
  }

  private startOf(span: number, end: number): number {
    return end - SPANS[span].hours * HOUR;
  }

  private placeOf(time: number): number {
    return BEFORE + (time - this.start) / HOUR;
  }

  private addDay(first: number, row: Float32Array | undefined, slots: readonly number[]): void {
    const { hits, sizes, baseline, slides } = this;
    for (let hour = 0, at = first; hour < HOURS; hour++, at++) {
      const own = 2 * (slides ? hour : HOURS);
      const isCounted = row !== undefined && (slides || hour === HOURS - 1);
      let size = isCounted ? row[own + 1] : 0;
      if (baseline.isVolume)
        size *= slides ? (baseline.hours?.meanIn(slots[hour]) ?? 0) : baseline.days.meanIn(weekdayOf(slots));
      // A volume is compared only where the baseline has that time of the week.
      const isKnown = !baseline.isVolume || baseline.days.samplesIn(weekdayOf(slots)) > 0;
      hits[at + 1] = hits[at] + (isCounted && isKnown ? row[own] : 0);
      sizes[at + 1] = sizes[at] + size;
    }
  }

  /** A span that ends with an hour. Undefined if it cannot be told, or if it `needsNewEvents` and its last step had none. */
  private over(span: number, end: number, needsNewEvents = true): Compared | undefined {
    const { baseline, hits, sizes, slides, today } = this;
    const to = this.placeOf(end);
    const from = to - SPANS[span].hours;
    const samples = span === 0 ? baseline.hours : baseline.days;
    if (!samples || (!slides && (span > 0 ? to < BEFORE + HOURS : baseline.isVolume))) return undefined;
    const isOwnHour = span === 0 && !slides;
    const count = isOwnHour ? (today?.[2 * (from - BEFORE)] ?? 0) : hits[to] - hits[from];
    const size = isOwnHour ? (today?.[2 * (from - BEFORE) + 1] ?? 0) : sizes[to] - sizes[from];
    if (!(size > 0) || (needsNewEvents && !isOwnHour && sizes[to] === sizes[to - 1])) return undefined;
    const wobble = this.allowance.wobble[span === 0 ? "hours" : "days"];
    const metric = this.watched.name;
    if (baseline.isVolume) {
      const weeks = Math.max(1, baseline.days.samplesIn(weekdayOf(this.days.slotsOn(this.start))));
      return {
        figure: { metric, value: count, lower: count, upper: count, size: count },
        usual: { mean: size, size: weeks, wobble },
      };
    }
    const value = shareScale(metric).fromShare(clamp(count / size, 0, 1));
    const past = (span === 0 && baseline.hours) || baseline.days;
    return {
      figure: { metric, value, lower: value, upper: value, size },
      usual: { mean: past.mean, size: past.size, wobble },
    };
  }

  private sidesOf({ figure, usual }: Compared, strictness: Strictness): Side[] {
    // Only a volume's are not the same all day.
    const known = this.baseline.isVolume ? undefined : this.sides.get(strictness);
    const sides =
      known ?? this.signs.map((sign) => learnedSide(figure.metric, usual, sign, this.allowance.drop, strictness));
    if (!known) this.sides.set(strictness, sides);
    return sides;
  }

  private failureOver(span: number, end: number, strictness: Strictness): Judged | undefined {
    const compared = this.over(span, end);
    if (!compared) return undefined;
    if (!this.sidesOf(compared, strictness).some((side) => mayFail(compared.figure, side, strictness.z)))
      return undefined;
    const judged = this.evaluation(span, end, compared, strictness);
    return judged.failed ? judged : undefined;
  }

  private evaluation(span: number, end: number, compared: Compared, strictness: Strictness): Judged {
    const { key, path } = this.watched;
    const rate = strictness.tail * this.signs.length;
    const tested = testFigure(compared.figure, this.sidesOf(compared, strictness), rate);
    const isMean = (span > 1 && !this.slides && !this.baseline.isVolume) || undefined;
    const window = { start: end - HOUR, end, revision: 0 };
    return { key, path, window, start: this.startOf(span, end), coverage: 1, rate, ...tested, isMean };
  }

  /** What the figure has been in an incident, up to a time. A volume is scaled to a span whose usual one is given. */
  private levelOf(incident: Incident, until: number, usual: Usual): number {
    const { hits, sizes } = this;
    const [from, to] = [Math.max(0, this.placeOf(incident.start)), this.placeOf(until)];
    const [count, size] = [hits[to] - hits[from], sizes[to] - sizes[from]];
    if (this.baseline.isVolume) return usual.mean * (size > 0 ? count / size : incident.value / (incident.usual ?? 1));
    return size >= incident.size / 2 ? shareScale(this.watched.name).fromShare(count / size) : incident.value;
  }
}
