// An event as the rows of a cell. Live events, rebuilds, ageing and queries all count through here.

import { scoreOfEvent } from "../../accumulators/traffic/traffic-options.js";
import type { ModelSettings } from "../config/config.js";
import { challengerOf, type SeriesId } from "../storage/cells/kinds.js";
import type { Labelled } from "../storage/cells/quality-rows.js";
import { classesOf, FLAGS, type Prediction, type Truth } from "../storage/events/records.js";
import type { History } from "../storage/history.js";
import type { Challengers } from "./challengers.js";
import { isLabelled, type Outcome } from "./outcomes.js";

/** What rows depend on, of a model. */
export interface RowContext {
  settings: ModelSettings;
  history: History;
  challengers: Challengers;
}

/** Pushes what an event adds to one series, which may be nothing. Its weight is multiplied by any `factor`. */
export type RowWriter = (rows: number[], event: Prediction, outcome: Outcome, factor?: number) => void;

function labelledOf({ score, scores, weight }: Prediction, truth: Truth, factor?: number): Labelled {
  const own = truth.weight ?? weight;
  return { label: truth.label, score, scores, weight: factor === undefined ? own : factor * (own ?? 1) };
}

/** Pushes what the traffic says of a prediction's outcome or, with a `factor` of -1, what takes that back. */
export function pushOutcome(
  { history, settings }: RowContext,
  rows: number[],
  event: Prediction,
  outcome: Outcome,
  factor: number,
): void {
  const { traffic } = history.kinds;
  const { decision, flags, weight = 1 } = event;
  if (outcome === "unmatched") traffic.pushGaveUp(rows, factor < 0);
  if (typeof decision !== "string") return;
  if (!isLabelled(outcome)) {
    if (flags & FLAGS.isUnobserved) traffic.pushNote(rows, "unobserved", decision, factor * weight);
  } else if (settings.defaultLabel !== undefined && !outcome.isDefault)
    traffic.pushNote(rows, "reported", decision, factor * weight);
}

/** The writer of one of a model's series. */
export function rowWriter(model: RowContext, series: SeriesId): RowWriter {
  const { challengers, settings } = model;
  const { kinds } = model.history;
  const challenger = challengerOf(series);
  if (challenger !== undefined) {
    const kind = kinds.paired(challenger);
    return (rows, event, outcome, factor) => {
      const { group = -1, outputs } = event.challenges ?? {};
      const [, theirs] = outputs?.find(([name]) => name === challenger) ?? [];
      if (!theirs || !isLabelled(outcome) || challengers.admit(challenger, outcome.label, theirs)) return;
      const said = { label: outcome.label, score: theirs.score, scores: theirs.scores };
      kind.push(rows, group, [labelledOf(event, outcome, factor), classesOf(event)], [said, classesOf(theirs)]);
    };
  }
  if (series === "quality")
    return (rows, event, outcome, factor) => {
      if (isLabelled(outcome)) kinds.quality.rows.push(rows, labelledOf(event, outcome, factor), classesOf(event));
    };
  const options = { task: settings.recipe.task, classes: undefined };
  return (rows, event, outcome, factor = 1) => {
    const classes = classesOf(event);
    const weight = factor * (event.weight ?? 1);
    if (!(event.flags & FLAGS.isInBase))
      kinds.traffic.pushPrediction(rows, { classes, score: scoreOfEvent(event as never, classes, options), weight });
    pushOutcome(model, rows, event, outcome, factor);
  };
}
