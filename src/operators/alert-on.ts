import type { OperatorFunction } from "rxjs";
import { digest } from "../accumulators/shared/digest.js";
import { tagged, untagged } from "../base/tagged-json.js";
import { type Alert, type AlertFigure, alertOf } from "../stream/alerts/alert.js";
import { type AlertRule, DEFAULT_RATE, Rule } from "../stream/alerts/rule.js";
import { evaluateSpans } from "../stream/alerts/spans.js";
import { Timeline } from "../stream/alerts/timeline.js";
import type { StateOptions } from "./options.js";
import { resumable } from "./resumable.js";

/** How many windows' verdicts are kept, for revisions and runs of failures. */
const HISTORY = 10_000;

type Judged = Pick<AlertFigure, "start" | "end" | "revision"> & { report?: unknown };

interface AlertOnState {
  timeline: unknown;
  /** The greatest end of a window so far. */
  latest: number;
}

const withoutWindow = <T extends AlertFigure>({ start: _, end: __, revision: ___, ...rest }: T): T => rest as T;

/**
 * Judges each report or window, and emits its status. It fires on evidence, not on a figure that merely strays past
 * the limit in a small window. A revised window is judged again.
 *
 * @example windows$.pipe(alertOn({ metric: "recall", below: 0.8 }), filter(({ status }) => status === "firing"))
 */
export function alertOn(options: AlertRule & StateOptions): OperatorFunction<object, Alert> {
  const { state, ...rule } = { ...options };
  const checked = new Rule(rule);
  const { baseline, drop = 0, falseAlarmRate = DEFAULT_RATE, consecutive = 1 } = rule;
  const settled = { ...rule, baseline: baseline && digest(baseline), drop, falseAlarmRate, consecutive };
  return resumable(state, { operator: "alertOn", options: settled }, (out, held?: AlertOnState) => {
    const timeline = new Timeline(checked.consecutive);
    if (held) timeline.load(untagged(held.timeline));
    let latest = held?.latest ?? 0;
    return {
      next(value) {
        const { report = value, start, end, revision = 0 } = value as Judged;
        const isWindow = start !== undefined && end !== undefined;
        // A report with no bounds comes after all that came before.
        const window = isWindow ? { start, end, revision } : { start: latest + 1, end: latest + 1, revision };
        latest = Math.max(latest, window.end);
        const span = { report, basisOf: () => ({ start: window.start, coverage: 1 }) };
        timeline.put(window, evaluateSpans(checked, window, [span]));
        const { streakOf } = timeline;
        const verdict = { firing: timeline.firingOn(window), otherwise: timeline.closestOn(window), streakOf };
        const alert = alertOf(rule, checked.hasWildcard, verdict);
        timeline.trim(HISTORY);
        if (isWindow) out.next({ ...alert, ...window });
        else out.next({ ...withoutWindow(alert), ...(alert.failing && { failing: alert.failing.map(withoutWindow) }) });
      },
      save: () => ({ timeline: tagged(timeline.state()), latest }),
    };
  });
}
