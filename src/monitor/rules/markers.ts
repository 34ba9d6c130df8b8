import { isDeepStrictEqual } from "node:util";
import type { ModelSettings } from "../config/config.js";
import { Refusal } from "../refusal.js";

const MAX_MARKERS = 10_000;

/** Something that was done to a model, such as a deploy. */
export interface Marker {
  time: number;
  text: string;
  /** Whether learned rules start to learn again. */
  relearn: boolean;
  /** The event time from which they do, if it is not `time`. */
  learnFrom?: number;
}

/** A model's markers, in the order of their times. */
export class Markers {
  constructor(
    public all: Marker[],
    private readonly onChange: () => void,
  ) {}

  /** A repeat, as from a deploy script that tries again, counts once. */
  add(marker: Marker): void {
    if (this.all.some((each) => isDeepStrictEqual(each, marker))) return;
    if (this.all.length >= MAX_MARKERS)
      throw new Refusal("too-many", `A model may have ${MAX_MARKERS} markers within its keep.`);
    this.set([...this.all, marker].sort((a, b) => a.time - b.time));
  }

  set(all: Marker[]): void {
    this.all = all;
    this.onChange();
  }

  /** The event times at which learning has started again, in order. */
  restartsBy(now: number): number[] {
    const restarts = this.all.flatMap(({ time, relearn, learnFrom }) =>
      relearn && time <= now ? (learnFrom ?? time) : [],
    );
    return restarts.sort((a, b) => a - b);
  }

  forgetBefore(time: number): void {
    if (this.all[0]?.time < time) this.set(this.all.filter((marker) => marker.time >= time));
  }
}

/** Settings by the names that a config gives them. */
function named({
  recipe,
  history,
  reading,
  window,
  hasDefaultAlerts,
  alerts,
  ...rest
}: ModelSettings): Record<string, unknown> {
  const { options, ...slicing } = recipe;
  const { timeZone, ...shape } = window;
  return {
    ...rest,
    ...slicing,
    ...options,
    ...reading,
    timeZone,
    window: { ...shape, history },
    alerts: hasDefaultAlerts ? [] : alerts,
  };
}

/**
 * The marker of a change to a model's config, if there is one. A new threshold decides the events after the `latest`, and
 * makes all that was learned untrue.
 */
export function configMarker(
  before: ModelSettings,
  after: ModelSettings,
  thresholds: readonly [number, number],
  { now, latest }: { now: number; latest: number },
): Marker | undefined {
  const [old, own] = [named(before), named(after)];
  const relearn = thresholds[0] !== thresholds[1];
  const changed = Object.keys({ ...old, ...own }).flatMap((name) => {
    if (name === "threshold") return relearn ? `threshold, from ${thresholds.join(" to ")}` : [];
    return isDeepStrictEqual(old[name], own[name]) ? [] : name;
  });
  if (changed.length === 0) return undefined;
  const text = `The config has changed: ${changed.join("; ")}.`;
  return { time: now, text, relearn, ...(relearn && { learnFrom: Math.min(now, latest + 1) }) };
}
