import { DEFAULT_CONFIDENCE } from "../../accumulators/shared/options.js";
import type { TaskReport } from "../../accumulators/task-report.js";
import type { Reference } from "../../accumulators/traffic/reference.js";
import type { TrafficReport } from "../../accumulators/traffic/traffic-report.js";
import type { Coverage } from "./coverage.js";
import type { Query } from "./query.js";

/** What some events came to, with their labels and without. */
export interface Reports {
  quality: TaskReport;
  traffic: Pick<TrafficReport, "predicted" | "intervals">;
  coverage: Coverage;
}

/** The reports of all that a query matches. */
export async function reportsOf(query: Query, reference: Reference | undefined): Promise<Reports> {
  return {
    quality: await query.overall(),
    traffic: (await query.traffic.total()).accumulator.reportAgainst(reference, DEFAULT_CONFIDENCE),
    coverage: await query.coverage(),
  };
}
