import { unlessRefused } from "../../base/errors.js";
import type { ModelSettings } from "../config/config.js";
import { EARLIEST } from "../storage/cells/tiers.js";
import { FLAGS, type Prediction, type Truth } from "../storage/events/records.js";
import type { ModelClasses } from "./classes.js";

/** Predictions settle in steps of this, or of a thousandth of a shorter `ttl`. */
const STEP = 60_000;

/** What a prediction counts with: a label, be it the default, or why it has none. */
export type Outcome = Truth | "waiting" | "unmatched";

export const isLabelled = (outcome: Outcome | undefined): outcome is Truth => typeof outcome === "object";

/** Whether a prediction with no label waits for one, and so may take the default. */
export const canWait = ({ flags }: Prediction): boolean => !(flags & (FLAGS.neverWaits | FLAGS.isUnobserved));

/** Says what has become of a model's predictions. One with no label is settled once its own time is `ttl` ago. */
export class Outcomes {
  private readonly fallback: Truth | undefined;

  /** Predictions before `settledUntil` are settled. */
  constructor(
    private readonly settings: ModelSettings,
    private readonly classes: ModelClasses,
    public settledUntil = EARLIEST,
  ) {
    this.fallback = settings.defaultLabel === undefined ? undefined : { label: settings.defaultLabel, isDefault: true };
  }

  /** What `settledUntil` should be at some time. */
  dueAt(now: number): number {
    const { ttl } = this.settings;
    const step = Math.min(STEP, Math.ceil(ttl / 1000));
    return Math.max(EARLIEST, Math.floor((now - ttl) / step) * step);
  }

  /** The outcome of a prediction whose label is `truth`. */
  of(event: Prediction, truth: Truth | undefined): Outcome {
    if (truth) return truth;
    if (!canWait(event)) return "unmatched";
    return event.time < this.settledUntil ? this.onceSettled(event) : "waiting";
  }

  /** The default label, unless there is none or it does not suit the prediction's classes. */
  onceSettled(event: Prediction): Outcome {
    const { fallback, classes } = this;
    if (!fallback) return "unmatched";
    return unlessRefused(() => classes.admit(fallback.label, event) ?? fallback) ?? "unmatched";
  }
}
