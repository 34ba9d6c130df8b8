import type { TaskAccumulator } from "../../accumulators/labelled.js";
import { DAY } from "../../base/calendar.js";
import { show } from "../../base/errors.js";
import { ClassCells, type ClassField } from "../../input/class-cells.js";
import { type Circumstances, type Finding, found } from "../../input/finding.js";
import { findingsOf } from "../../input/findings.js";
import { sliceFindings } from "../../input/spelling-findings.js";
import { noteVocabulary } from "../../input/vocabulary.js";
import { InputDiagnostics } from "../model/diagnostics.js";
import type { Model } from "../model/model.js";
import { during } from "./cell-source.js";
import { unlessRebuilding } from "./event-limits.js";
import { Query } from "./query.js";

/** A finding ends once it is gone from the shortest of these spans of the latest events that has enough labelled ones. */
const RECENT = { days: [1, 7, 30, 90], events: 1000 };

function circumstancesOf({ settings: { recipe, reading }, diagnostics }: Model, now: number): Circumstances {
  const cells = new ClassCells({ ignore: reading?.ignore });
  const namesOf = (field: ClassField): string[] => {
    const known = new Set<string>();
    const names = diagnostics.recentNames(field, now).filter((name) => !cells.isIgnored(field, name));
    noteVocabulary(known, names, recipe.options.positive !== undefined);
    return [...known];
  };
  return {
    labels: namesOf("label"),
    predictions: namesOf("prediction"),
    excused: reading?.missing?.includes("") ? Infinity : diagnostics.excused,
    usesDefaultThreshold:
      recipe.options.threshold === undefined && InputDiagnostics.isRecent(diagnostics.lastByScore, now),
    scoreOf: reading?.scoreOf,
    isLive: true,
  };
}

async function latestEvents(model: Model): Promise<TaskAccumulator | undefined> {
  for (const days of RECENT.days) {
    const from = model.history.latest - days * DAY;
    if (from <= model.history.earliest) break;
    const events = await new Query(during(model, { from, to: Infinity })).counted();
    if (events.count >= RECENT.events) return events;
  }
  return undefined;
}

function feedFindings({ lastHeard, diagnostics, counts: { waiting, unmatched } }: Model, now: number): Finding[] {
  const { differing } = diagnostics;
  const labels = waiting.labels + unmatched.labels;
  return found(
    lastHeard === null &&
      labels > 0 && {
        code: "unpredicted-labels",
        message: `${labels === 1 ? "1 label" : `${labels} labels`} came, and no prediction. Is the model's name the same in both?`,
      },
    differing &&
      InputDiagnostics.isRecent(differing.time, now) && {
        code: "differing-repeats",
        message: `Only the first prediction of an id counts, which has left out ${differing.count} that differ from it, last for the id ${show(differing.id)}. Send another model's predictions under its own name, or as a challenger.`,
      },
  );
}

/** What is suspect about a model's input. `whole` is the query of all time. */
export async function findingsIn(model: Model, whole: Query, now: number): Promise<Finding[]> {
  const circumstances = circumstancesOf(model, now);
  const check = (events: TaskAccumulator): Finding[] => findingsOf(events, events.report(), circumstances);
  const events = await unlessRebuilding(whole.counted());
  const ever = events ? check(events) : [];
  const latest = ever.length > 0 ? await unlessRebuilding(latestEvents(model)) : undefined;
  const still = latest ? check(latest).filter(({ code }) => ever.some((finding) => finding.code === code)) : ever;
  return [...feedFindings(model, now), ...still, ...sliceFindings(model.settings.recipe.by, model.fields.slices)];
}
