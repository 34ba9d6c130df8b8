import { DAY, HOUR } from "../../../base/calendar.js";
import type { Interval } from "../../../metrics/intervals.js";
import { learnedSide, type Usual } from "../../../stream/alerts/learned-limits.js";
import type { Bounds } from "../../../stream/windows/window.js";
import { type Baseline, type Days, weekdayOf } from "./baseline.js";
import type { Allowance } from "./day-judge.js";

/** A band holds a healthy figure about 95 times in 100. A rule fires only far outside it. */
const TWO_DEVIATIONS = { z: 2, t: 2 };

/** What a figure usually is, and how far it usually moves. */
export interface Band extends Interval {
  value: number;
}

/** The usual volume of a span that starts in a day. A part of an hour has its share of that hour's. */
function usualVolume(baseline: Baseline & { isVolume: true }, days: Days, day: number, { start, end }: Bounds): number {
  let total = 0;
  for (let from = day; from < end; from += DAY) {
    const slots = days.slotsOn(from);
    for (const [hour, slot] of slots.entries()) {
      const inside = Math.min(end, from + (hour + 1) * HOUR) - Math.max(start, from + hour * HOUR);
      const mean = baseline.hours?.meanIn(slot) ?? baseline.days.meanIn(weekdayOf(slots)) / slots.length;
      total += (mean * Math.max(0, inside)) / HOUR;
    }
  }
  return total;
}

/** The band of a span that starts in a day. A share's leaves out the span's own chance, which its interval shows. */
export function usualBand(
  name: string,
  baseline: Baseline,
  { wobble }: Pick<Allowance, "wobble">,
  { days, day, span }: { days: Days; day: number; span: Bounds },
): Band {
  const own = wobble[span.end - span.start < DAY && baseline.hours ? "hours" : "days"];
  const usual: Usual = baseline.isVolume
    ? {
        mean: usualVolume(baseline, days, day, span),
        size: Math.max(1, baseline.days.samplesIn(weekdayOf(days.slotsOn(day)))),
        wobble: own,
      }
    : { mean: baseline.days.mean, size: baseline.days.size, wobble: own };
  const chance = baseline.isVolume ? TWO_DEVIATIONS.z * Math.sqrt(usual.mean) : 0;
  const [low, high] = [-1, 1].map((sign) => learnedSide(name, usual, sign, 0, TWO_DEVIATIONS));
  const value = low.limit;
  const lower = value - Math.hypot(low.doubt, chance);
  return {
    value,
    lower: baseline.isVolume ? Math.max(0, lower) : lower,
    upper: value + Math.hypot(high.doubt, chance),
  };
}
