// Every check of an accumulator's state. They read only what has been merged, so they cost nothing for each row, and
// give the same answer however the rows were shared out.

import type { TaskAccumulator } from "../accumulators/labelled.js";
import type { TaskReport } from "../accumulators/task-report.js";
import type { Circumstances, Finding } from "./finding.js";
import { scoreFindings } from "./score-findings.js";
import { vocabularyFindings } from "./vocabulary-findings.js";

/** The ways in which a model's figures are probably not what its owner means. Clean input has none. */
export function findingsOf(model: TaskAccumulator, report: TaskReport, circumstances: Circumstances): Finding[] {
  if (!(report.weight > 0)) return [];
  return [...vocabularyFindings(model, report, circumstances), ...scoreFindings(model, report, circumstances)];
}
