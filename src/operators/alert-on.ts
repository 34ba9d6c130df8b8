import type { OperatorFunction } from "rxjs";
import { type Alert, AlertJudge } from "../stream/alerts/alert.js";
import type { AlertRule } from "../stream/alerts/significance.js";
import { stateful } from "./stateful.js";

/**
 * Judges each report or window, and emits its status. It fires on evidence, not on a figure that merely strays past
 * the limit in a small window. A revised window is judged again.
 *
 * @example windows$.pipe(alertOn({ metric: "recall", below: 0.8 }), filter(({ status }) => status === "firing"))
 */
export function alertOn(rule: AlertRule): OperatorFunction<object, Alert> {
  // Built once here so that a bad rule throws now, not at subscription.
  new AlertJudge(rule);
  return stateful((out) => {
    const judge = new AlertJudge(rule);
    return {
      next(value) {
        const {
          report = value,
          start,
          end,
          revision,
        } = value as { report?: unknown; start?: number; end?: number; revision?: number };
        out.next(judge.judge(report, start === undefined || end === undefined ? undefined : { start, end, revision }));
      },
    };
  });
}
