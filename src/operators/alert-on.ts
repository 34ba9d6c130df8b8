import type { OperatorFunction } from "rxjs";
import { digest } from "../accumulators/shared/digest.js";
import { tagged, untagged } from "../base/tagged-json.js";
import { type Alert, AlertEngine, type AlertFigure } from "../stream/alerts/alert.js";
import { byEachWindow } from "../stream/alerts/policies.js";
import { type AlertRule, DEFAULT_RATE, Rule } from "../stream/alerts/rule.js";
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
    const engine = new AlertEngine(checked, byEachWindow);
    if (held) engine.timeline.load(untagged(held.timeline));
    let latest = held?.latest ?? 0;
    return {
      next(value) {
        const { report = value, start, end, revision = 0 } = value as Judged;
        const isWindow = start !== undefined && end !== undefined;
        // A report with no bounds comes after all that came before.
        const window = isWindow ? { start, end, revision } : { start: latest + 1, end: latest + 1, revision };
        latest = Math.max(latest, window.end);
        engine.judge(window, [{ report, basisOf: () => ({ start: window.start, coverage: 1 }) }]);
        const { alert } = engine.status();
        engine.timeline.trim(HISTORY);
        if (isWindow) out.next({ ...alert, ...window });
        else out.next({ ...withoutWindow(alert), ...(alert.failing && { failing: alert.failing.map(withoutWindow) }) });
      },
      save: () => ({ timeline: tagged(engine.timeline.state()), latest }),
    };
  });
}
