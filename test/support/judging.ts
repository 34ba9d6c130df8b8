import { Subject } from "rxjs";
import { alertOn } from "../../src/index.js";

/** `alertOn`, as a function from each report to its alert. */
export function judging(rule) {
  const reports$ = new Subject();
  let outcome;
  const keep = (each) => {
    outcome = each;
  };
  reports$.pipe(alertOn(rule)).subscribe({ next: keep, error: keep });
  return (report, window = undefined) => {
    reports$.next(window ? { ...window, report } : report);
    if (outcome instanceof Error) throw outcome;
    return outcome;
  };
}
