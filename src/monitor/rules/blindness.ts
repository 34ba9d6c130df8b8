import { DAY } from "../../base/calendar.js";
import { durationText, timeText } from "../../render/format.js";
import type { ModelReader } from "../query/model-reader.js";
import type { LatestFigure } from "./judgement.js";

/** A nightly dump under a `ttl` of a day may be half an hour late. */
const SLACK = 1 + 1 / 48;

/** What is stored of a rule's `Blindness`. */
export interface BlindState {
  hadFigure?: boolean;
  /** When people were last told that it is blind, and whether it has been since. */
  blindSince?: number;
  isBlind?: boolean;
}

/** Says when a rule that had a figure has lost it. */
export class Blindness {
  private until: number | undefined;
  /** When its figure last moved on. Default labels do that too. */
  private advanced = -Infinity;

  constructor(
    private readonly figure: LatestFigure,
    readonly state: BlindState,
  ) {}

  /** Why it is blind, if it is. Labels have `quietAfter` from when the monitor `started`, so that its downtime is not theirs. */
  why({ times, settings, now }: ModelReader, hasFigure: boolean, started: number): string | undefined {
    const { until, withheld } = this.figure;
    const { ttl, defaultLabel, quietAfter } = settings;
    if (until > (this.until ?? Infinity)) this.advanced = now;
    this.until = until;
    if (hasFigure) this.state.hadFigure = true;
    if (!this.state.hadFigure) return undefined;
    // Fresh windows are often withheld only until the rest of their labels come.
    const isLasting = !withheld?.waits || defaultLabel !== undefined || now - until > ttl;
    if (withheld && withheld.code !== "not-settled" && isLasting) return `Its figure is withheld. ${withheld.message}`;
    const { lastLabel } = times;
    const isHeard = now - started > quietAfter || this.state.isBlind;
    if (lastLabel === undefined || !isHeard || now - Math.max(lastLabel, this.advanced) <= SLACK * ttl)
      return undefined;
    return `No label has come since ${timeText(lastLabel)} UTC, which is longer than the model's ttl of ${durationText(ttl)}.`;
  }

  /** Whether people are to be told now. A figure that comes and goes is told of once a day at most. */
  isNews(isBlind: boolean, now: number): boolean {
    const { state } = this;
    if (!isBlind) state.isBlind = undefined;
    if (!isBlind || state.isBlind || Math.abs(now - (state.blindSince ?? -Infinity)) < DAY) return false;
    Object.assign(state, { isBlind, blindSince: now });
    return true;
  }
}
