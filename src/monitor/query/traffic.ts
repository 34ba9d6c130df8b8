import type { Reference } from "../../accumulators/traffic/reference.js";
import type { TrafficReport } from "../../accumulators/traffic/traffic-report.js";
import type { Query } from "./query.js";

/** How many predicted classes a status or a window lists. */
const MAX_LISTED = 10;

/** What a status or a window says of its predictions. `predicted` has the commonest classes that occurred. */
export type Traffic = Pick<TrafficReport, "count" | "predicted" | "scoreQuantiles" | "drift" | "estimated">;

/** That, for all that a query matches. With a reference, it has drift and estimates. */
export async function trafficOf(query: Query, reference?: Reference): Promise<Traffic> {
  const { accumulator } = await query.traffic.total();
  const { count, predicted, scoreQuantiles, drift, estimated } = accumulator.reportAgainst(reference);
  const shares = Object.entries(predicted).filter(([, share]) => share > 0);
  const commonest = shares.sort((a, b) => b[1] - a[1]).slice(0, MAX_LISTED);
  return { count, predicted: Object.fromEntries(commonest), scoreQuantiles, drift, estimated };
}
