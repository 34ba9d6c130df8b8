import type { OperatorFunction } from "rxjs";
import { type Alert, AlertEngine, type AlertFigure } from "../stream/alerts/alert.js";
import { byEachWindow } from "../stream/alerts/policies.js";
import { type AlertRule, Rule } from "../stream/alerts/rule.js";
import { stateful } from "./stateful.js";

/** How many windows' verdicts are kept, for revisions and runs of failures. */
const HISTORY = 10_000;

type Judged = Pick<AlertFigure, "start" | "end" | "revision"> & { report?: unknown };

const withoutWindow = <T extends AlertFigure>({ start: _, end: __, revision: ___, ...rest }: T): T => rest as T;

/**
 * Judges each report or window, and emits its status. It fires on evidence, not on a figure that merely strays past
 * the limit in a small window. A revised window is judged again.
 *
 * @example windows$.pipe(alertOn({ metric: "recall", below: 0.8 }), filter(({ status }) => status === "firing"))
 */
export function alertOn(rule: AlertRule): OperatorFunction<object, Alert> {
  const checked = new Rule(rule);
  return stateful((out) => {
    const engine = new AlertEngine(checked, byEachWindow);
    let latest = 0;
    return {
      next(value) {
        const { report = value, start, end, revision = 0 } = value as Judged;
        const isWindow = start !== undefined && end !== undefined;
        // A report with no bounds comes after all that came before.
        const window = isWindow ? { start, end, revision } : { start: latest + 1, end: latest + 1, revision };
        latest = Math.max(latest, window.end);
        engine.judge(window, [{ report, basisOf: () => ({ start: window.start, coverage: 1, isFair: true }) }]);
        const { alert } = engine.standing();
        engine.timeline.trim(HISTORY);
        if (isWindow) out.next({ ...alert, ...window });
        else out.next({ ...withoutWindow(alert), ...(alert.failing && { failing: alert.failing.map(withoutWindow) }) });
      },
    };
  });
}
