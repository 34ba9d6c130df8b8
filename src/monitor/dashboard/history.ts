import { durationText } from "../../render/format.js";
import { claimOn, viewOf } from "../receivers/message.js";
import { QUIET } from "../rules/alert-state.js";
import { type Incident, onsetOf } from "../rules/incident.js";
import type { ModelView } from "../runtime/model-runner.js";
import type { HistoryView, IncidentRow } from "./shapes.js";

/** The most incidents, and markers, that the page lists. */
const MAX_LISTED = 200;

function rowOf(model: string, incident: Incident): IncidentRow {
  const { rule, metric, start, end, lastFailed, withdrawn, backfilled } = incident;
  const until = end ?? lastFailed;
  return {
    rule,
    claim:
      metric === QUIET
        ? `No prediction for ${durationText(until - start)}`
        : claimOn({ ...incident, end: until, since: start }, true),
    start,
    end: end ?? undefined,
    view: viewOf(model, { ...incident, end: until }),
    remark: withdrawn ? "Later labels showed no failure." : backfilled ? "Nobody was paged." : undefined,
  };
}

/** A model's incidents and markers. */
export function historyOf({ model, rules: { log, markers } }: ModelView): HistoryView {
  const latest = log.all
    .map((incident) => ({ ...incident, start: onsetOf(incident) }))
    .sort((a, b) => +(b.end === null) - +(a.end === null) || b.start - a.start);
  return {
    incidents: latest.slice(0, MAX_LISTED).map((incident) => rowOf(model.name, incident)),
    count: log.all.length,
    markers: markers.all.slice(-MAX_LISTED).reverse(),
  };
}
