import type { WindowDigest } from "./windows.js";

/** Whether a report meets a condition. `found` is its figure, or how the windows fared. */
export interface Verdict {
  condition: string;
  found: string;
  passed: boolean;
}

/** What a command knows of its run. */
export interface Run {
  title?: string;
  /** Sentences to put under the title. */
  notes?: readonly string[];
  verdicts?: readonly Verdict[];
  /** What was skipped, unmatched or doubtful. */
  warnings?: readonly string[];
  /** Sentences on how the figures were made. */
  method?: readonly string[];
  windows?: WindowDigest;
}

/** How some conditions fared, in a few words. */
export function verdictHeading(verdicts: readonly Verdict[]): string {
  const failed = verdicts.filter(({ passed }) => !passed).length;
  return failed > 0 ? `${failed} of ${verdicts.length} failed` : "All conditions passed";
}
