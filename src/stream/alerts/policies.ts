// When an alert clears. This is all that differs between `alertOn` and the monitor.

import type { Bounds } from "../windows/window.js";
import type { Evaluation } from "./evaluation.js";
import type { Timeline } from "./timeline.js";

/** Picks the keys that fire, and what the status rests on when none does. `current` is the window judged last. */
export type Policy = (
  timeline: Timeline,
  current: Bounds | undefined,
) => { firing: Evaluation[]; otherwise?: Evaluation };

/** A status speaks of the window just judged, and of no other. */
export const byEachWindow: Policy = (timeline, current) =>
  current ? { firing: timeline.firingOn(current), otherwise: timeline.closestOn(current) } : { firing: [] };

/** A key fires from its latest failure until `recoveryOf` has one for it, or the failure leaves the timeline. */
export function untilRecovered(recoveryOf: (key: string) => Evaluation | undefined): Policy {
  return (timeline) => {
    const firing: Evaluation[] = [];
    let otherwise = timeline.latestJudged();
    for (const failure of timeline.latestFirings()) {
      const recovery = recoveryOf(failure.key);
      if (!recovery) firing.push(failure);
      else if (recovery.window.end > (otherwise?.window.end ?? -Infinity)) otherwise = recovery;
    }
    return { firing, otherwise };
  };
}
