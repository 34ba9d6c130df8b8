import { MulticlassAccumulator } from "../../accumulators/classes/multiclass.js";
import { MultilabelAccumulator } from "../../accumulators/classes/multilabel.js";
import { PairedAccumulator } from "../../accumulators/paired/paired.js";
import { overallOf } from "../../accumulators/restore.js";
import { ClassSchema } from "../../accumulators/shared/class-schema.js";
import type { AnyAccumulator } from "../../accumulators/shared/types.js";
import { IncompatibleMergeError, InvalidEventError } from "../../base/errors.js";

const unsliced: (accumulator: AnyAccumulator) => AnyAccumulator = overallOf;

/** Whether two of these may each take their events, and still not merge: one's scores may lack a class of the other. */
export function needsGuard(accumulator: AnyAccumulator): boolean {
  const overall = unsliced(accumulator);
  const task: unknown = overall instanceof PairedAccumulator ? overall.baseline() : overall;
  const hasClasses = task instanceof MulticlassAccumulator || task instanceof MultilabelAccumulator;
  return hasClasses && !task.options.classes && !task.options.sparseScores;
}

/** Refuses an event that its own pane would take, but not a window of several panes. */
export class ClassGuard {
  /** The classes of all panes. Undefined while the panes disagree. */
  private all: ClassSchema | undefined;

  constructor(
    private readonly make: () => AnyAccumulator,
    private readonly panes: readonly { accumulator: AnyAccumulator }[],
  ) {
    this.refresh();
  }

  /** Throws `InvalidEventError` unless each of the `neighbours` that share a window with an event would take it. */
  check(event: unknown, neighbours: () => readonly { accumulator: AnyAccumulator }[]): void {
    try {
      if (this.all) {
        this.all.admit(event);
        return;
      }
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
    }
    this.make().add(event);
    for (const { accumulator } of neighbours().toReversed()) unsliced(accumulator).clone().add(event);
    this.all = undefined;
  }

  /** Call it when panes have gone, since the rest may agree again, or with `anew` when some have come from elsewhere. */
  refresh(anew = false): void {
    if (this.all && !anew) return;
    try {
      const all = new ClassSchema(unsliced(this.make()).clone());
      for (const { accumulator } of this.panes) all.merge(unsliced(accumulator));
      this.all = all;
    } catch (error) {
      if (!(error instanceof IncompatibleMergeError)) throw error;
      this.all = undefined;
    }
  }
}
