/** The newest format version. */
export const SNAPSHOT_VERSION = 2;

/** Whether a value may have snapshots or score summaries inside it. A list of numbers has none. */
export const isBranch = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && typeof Reflect.get(value, 0) !== "number";

/** Whether a part of a snapshot is a score summary with detail. */
export const hasDetail = (part: Record<string, unknown>): boolean =>
  part.detail !== undefined && part.shift !== undefined && part.bins !== undefined;

function isNewer(part: unknown): boolean {
  if (!isBranch(part)) return false;
  const { other, sparseScores } = (part.format === "metricfold" && isBranch(part.options) && part.options) || {};
  return hasDetail(part) || other !== undefined || sparseScores !== undefined || Object.values(part).some(isNewer);
}

/**
 * The oldest version that can hold a snapshot. A release that knows only version 1 would pass over a histogram's detail
 * and the options `other` and `sparseScores`, so those make it version 2.
 */
export function versionFor(snapshot: object): number {
  return isNewer(snapshot) ? 2 : 1;
}
