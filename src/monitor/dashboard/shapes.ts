// What the monitor sends to its page, as JSON. The page reads null as NaN, so what is absent is left out.

import type { Task } from "../../accumulators/shared/types.js";
import type { BinaryCounts } from "../../metrics/ratios.js";
import type { Panel } from "../../render/panel.js";
import type { Range } from "../query/cell-source.js";
import type { Coverage } from "../query/coverage.js";

/** A figure with its 95% interval. Any of them may be NaN. */
export interface Measured {
  value: number;
  lower: number;
  upper: number;
}

/** Figures by their paths. */
export type Figures = Partial<Record<string, Measured>>;

/** A figure that fires. */
export interface Alarm {
  rule: string;
  /** How it stands against its limit. */
  claim: string;
  slice?: Record<string, string>;
  onset: number;
  isBackfill: boolean;
  /** The address of the view that shows it. */
  view: string;
}

/** Something about a model that its owner should know. */
export interface Notice {
  title: string;
  text: string;
  isGrave?: boolean;
  reasons?: string[];
}

/** How a model is doing, whatever the range. */
export interface Health {
  name: string;
  alarms: Alarm[];
  /** Whether nothing has been heard for too long. */
  isDead: boolean;
  notices: Notice[];
}

/** One window, or one step of a longer range. It is drawn from `slot` to `end`, since sliding windows overlap. */
export interface Point extends Coverage {
  start: number;
  slot: number;
  end: number;
  isOpen: boolean;
  /** Whether its figures rest on few of its predictions, or on a biased part. */
  isThin: boolean;
  figures: Figures;
  /** The shares of its commonest predicted classes, and that of any other: 0, or NaN if the list is cut short. */
  predicted: [name: string, share: number][];
  otherShare: number;
  /** The rules that fired on it. */
  firing: string[];
}

/** A line of the first page. A model that cannot be read has only its health. */
export interface Summary extends Health {
  activity?: { metric: string; predictions: number; lastHeard: number; points: Point[] };
}

/** The first page. `sample` is a name that no model has. */
export interface Overview {
  now: number;
  models: Summary[];
  sample: string;
}

/** The top of a model's page. */
export interface Heading extends Health {
  task: Task;
  /** Changes whenever the panels may have. */
  version: string;
  /** Whether it has any event to draw. */
  hasEvents: boolean;
  fields: { name: string; values: string[] }[];
  /** The figures that can be chosen, the default first. */
  metrics: string[];
  challengers: string[];
  /** Every model, with how many of its rules fire. */
  models: { name: string; firing: number }[];
  sample: string;
}

/** A range over time. The points may reach beyond it, to show what came before and after. */
export interface Series extends Range {
  points: Point[];
  /** What one point is, such as "window" or "1 h". */
  each: string;
}

/** All that a binary model's threshold is tried on. */
export interface Scored {
  bins: number[];
  loose: number[];
  threshold: number;
  decisions: BinaryCounts;
  /** The weight of the labelled events that have no score. */
  unscored: number;
}

/** The panels of one range and one slice filter. */
export interface Panels {
  range: Range;
  metric: string;
  /** The limits of the rules on that figure. */
  limits: number[];
  summary: string;
  cautions: string[];
  /** The figures that come first. */
  paths: string[];
  figures: Figures;
  /** The same, in the range before. */
  before?: Figures;
  /** The classes that have a colour. */
  classes: string[];
  series: Series;
  scored?: Scored;
  panels: Panel[];
  absences: string[];
  /** These are of the whole model. */
  feed: Panel[];
}

/** A model against one of its challengers, in a range. */
export interface ComparisonView {
  challenger: string;
  cautions: string[];
  panels: Panel[];
}

/** One slice in a range. */
export interface RankedSlice {
  name: string;
  values: Record<string, string>;
  count: number;
  figure: Measured;
  before?: Measured;
  /** For a binary model's labelled events. */
  mistakes?: Pick<BinaryCounts, "fp" | "fn">;
  isFiring: boolean;
}

/** The slices of a range, worst first. */
export interface Ranking {
  metric: string;
  /** What `count` counts. */
  counted: "labelled" | "predictions";
  slices: RankedSlice[];
  /** The events of slices past `maxSlices`. */
  overflow: number;
}
