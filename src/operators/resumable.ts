import type { OperatorFunction, Subscriber } from "rxjs";
import { InvalidOptionError } from "../base/errors.js";
import { Alarm } from "./alarm.js";
import { type Meaning, OperatorState } from "./operator-state.js";
import { type Handlers, stateful } from "./stateful.js";

/** @internal What one subscription does with its source, and how it is saved. */
export interface Resumable<In, Held> extends Handlers<In> {
  /** All that it holds, as JSON data. That is part of the format of an `OperatorState`. */
  save(): Held;
  alarms?: readonly Alarm[];
  /** Emits what was still due, if it was saved in the middle of some emissions. */
  resume?(): void;
}

/** @internal `stateful`, for an operator that takes an `OperatorState`. `start` is given what that holds. */
export function resumable<In, Out, Held>(
  state: OperatorState | undefined,
  meaning: Meaning,
  start: (out: Subscriber<Out>, held: Held | undefined) => Resumable<In, Held>,
): OperatorFunction<In, Out> {
  if (state === undefined) return stateful((out) => start(out, undefined));
  if (!(state instanceof OperatorState))
    throw new InvalidOptionError("state", undefined, "must be an OperatorState, such as new OperatorState(saved).");
  state.check(meaning);
  return stateful((out) => {
    const saved = state.take(meaning) as { held: Held; alarms: (number | null)[] } | undefined;
    const { next, complete, save, resume, alarms = [] } = start(out, saved?.held);
    state.follow({
      meaning,
      isActive: () => !out.closed,
      save: () => ({ held: save(), alarms: alarms.map((alarm) => alarm.state()) }),
    });
    if (saved) {
      for (const [k, alarm] of alarms.entries()) alarm.setBy(saved.alarms[k] ?? Infinity);
      resume?.();
      Alarm.ringOverdue(alarms);
    }
    return {
      next,
      complete() {
        // The end of a stream closes windows early and gives up on labels, which a longer stream would not have done.
        state.freeze();
        complete?.();
      },
    };
  });
}
