// What the monitor sends to its page, as JSON. The page reads null as NaN, so what is absent is left out.

import type { Task } from "../../accumulators/shared/types.js";
import type { BinaryCounts } from "../../metrics/ratios.js";
import type { Panel } from "../../render/panel.js";
import type { Range } from "../query/cell-source.js";
import type { Coverage } from "../query/coverage.js";
import type { Example } from "../query/examples.js";
import type { Marker } from "../rules/markers.js";
import type { Silence } from "../rules/silences.js";

/** A figure with its 95% interval. Any of them may be NaN. */
export interface Measured {
  value: number;
  lower: number;
  upper: number;
}

/** Figures by their paths. */
export type Figures = Partial<Record<string, Measured>>;

/** What some figures rest on, where that is more than labelled events taken as they are. */
export type Basis = "settled" | "provisional" | "weighted" | "withheld";

/** A figure that fires. */
export interface Alarm {
  rule: string;
  key: string;
  isSilenced: boolean;
  /** The figure and its slice, in words. */
  subject: string;
  /** That, and how it stands against its limit. */
  claim: string;
  slice?: Record<string, string>;
  onset: number;
  /** How long a time its figure is of, if that reaches back before the onset. */
  span?: number;
  isBackfill: boolean;
  /** The address of the view that shows it. */
  view: string;
}

/** Something about a model that its owner should know. */
export interface Notice {
  title: string;
  text: string;
  /** By default it is a caution. */
  tone?: "grave" | "calm";
  reasons?: string[];
}

/** How a model is doing, whatever the range. */
export interface Health {
  name: string;
  now: number;
  timeZone?: string;
  alarms: Alarm[];
  silences: Silence[];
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
  basis: Basis[];
  figures: Figures;
  /** The bands that learned rules take for usual, by the paths of their figures. */
  usual?: Figures;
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

/** A field that events can be chosen by. */
export interface Field {
  name: string;
  values?: string[];
}

/** The top of a model's page. */
export interface Heading extends Health {
  task: Task;
  /** Changes whenever the panels may have. */
  version: string;
  /** Whether it has any event to draw. */
  hasEvents: boolean;
  fields: Field[];
  /** A tag has `values` only if it has bands. */
  tags: Field[];
  /** The months of the model's zone that have events, the latest first. */
  months: (Range & { name: string })[];
  incidentCount: number;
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
  markers: Marker[];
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
  /** What was asked for, if coarse cells have widened it. */
  widenedFrom?: Range;
  /** The marker that the range starts at, if it was chosen so. */
  marker?: Marker;
  /** The parameters of `GET /report` for this view. */
  report: string;
  basis: Basis[];
  /** Of the part of the range that is not settled. */
  provisionalRecall?: number;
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
  mistakes: Panel[];
  /** The curves and the tables of classes, and why some are missing. */
  details: Panel[];
  absences: string[];
  traffic: Panel[];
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
  basis: Basis[];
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

/** A page of the events of a view. */
export interface EventsView {
  columns: string[];
  /** `url` is where the team's own tool shows it. */
  events: { values: Example; url?: string }[];
  next?: string;
  /** Whether some events of the view are no longer kept. */
  isPartial: boolean;
}

/** An incident, past or present. */
export interface IncidentRow extends Pick<Alarm, "rule" | "claim" | "view"> {
  start: number;
  end?: number;
  /** Why nobody was paged, or why it no longer counts. */
  remark?: string;
}

/** What has happened to a model, the latest first. `count` is of all its incidents. */
export interface HistoryView {
  incidents: IncidentRow[];
  count: number;
  markers: Marker[];
}
