import type { TaskReport } from "../../accumulators/task-report.js";
import type { ModelSettings } from "../config/config.js";
import type { Coverage } from "../query/coverage.js";
import type { Selection } from "../query/selection.js";
import type { Basis } from "./shapes.js";

/** What the figures of a selection's report rest on. With no default label, they are provisional while most labels are to come. */
export function basisOf(
  { withheld, classWeights, count }: TaskReport,
  { defaultLabel }: ModelSettings,
  { weight }: Selection,
  coverage?: Coverage,
): Basis[] {
  if (count === 0) return [];
  if (withheld && withheld.code !== "not-settled") return ["withheld"];
  const hasDefault = defaultLabel !== undefined;
  const waits = hasDefault ? withheld !== undefined : coverage !== undefined && coverage.waiting > coverage.labelled;
  const settling: Basis[] = waits ? ["provisional"] : hasDefault ? ["settled"] : [];
  return classWeights || weight !== undefined ? [...settling, "weighted"] : settling;
}
