import type { Figure } from "../../metrics/figure-at.js";
import type { Bounds } from "../windows/window.js";

/** A window that is judged. One that comes again takes the place of its earlier self. */
export interface Revision extends Bounds {
  revision: number;
  /** For a stretch of time that is judged in place of several windows: how many. They all count in a run of failures. */
  steps?: number;
}

/** One direction in which a figure can fail: -1 for too low, 1 for too high. */
export interface Side {
  sign: number;
  limit: number;
  /** How far the limit itself is uncertain. */
  doubt: number;
  /** The healthy figure that the limit comes from, if it does. */
  usual?: number;
}

/** One of a rule's figures, tested over a span of time that ends with a window. Operator state stores its fields. */
export interface Evaluation {
  /** What the rule's `*` stands for: "" without one, and a JSON array for several. */
  key: string;
  path: readonly string[];
  window: Revision;
  /** Where the span starts. */
  start: number;
  /** The share of the span's predictions that have a label. */
  coverage: number;
  figure: Figure;
  /** The side whose limit is nearest the value. */
  side: Side;
  /** Its part of the rule's false alarm rate. */
  rate: number;
  /** The chance, on each side, that a model which sits at the limit fails. */
  tail: number;
  /** Undefined when the figure is undefined, or when even the worst outcome could not have failed. */
  failed: boolean | undefined;
}

/** The report of a window, or of the last few merged. */
export interface Span {
  report: unknown;
  /** What the figure at a path rests on. */
  basisOf(path: readonly string[]): Pick<Evaluation, "start" | "coverage">;
}

/** How far a figure lies past its limit. From 0 down, it is within it. */
export function excessOf({ figure, side }: Pick<Evaluation, "figure" | "side">): number {
  return side.sign * (figure.value - side.limit);
}

/** Orders evaluations: failures, passes and then the rest, each with the furthest past its limit first. */
export function worstFirst(a: Evaluation, b: Evaluation): number {
  const rank = ({ failed }: Evaluation): number => (failed === undefined ? 2 : +!failed);
  return rank(a) - rank(b) || excessOf(b) - excessOf(a) || 0;
}
