import { checkReportOptions } from "../shared/options.js";
import { pickFigures } from "../shared/pick-figures.js";
import { Count, checkCounts, seal, storedOptions } from "../shared/snapshot.js";
import type { Inspection, ReportOptions, Snapshot } from "../shared/types.js";
import type { CoreState } from "./class-figures.js";
import type { ClassSettings } from "./class-options.js";
import { ClassSet, ClassSetEntries } from "./class-set.js";

/** The fields that the snapshots of both kinds have, beside their options. */
export const ClassCoreEntries = { count: Count, scoredCount: Count, ...ClassSetEntries };

/** What the multiclass and multilabel accumulators share: their classes with each one's scores, and their event counts. */
export class ClassCore {
  count = 0;
  scoredCount = 0;
  readonly classes: ClassSet;

  constructor(private readonly options: ClassSettings) {
    this.classes = new ClassSet(options);
  }

  /** Checks an event with `read`, which may register new classes. If the event is bad, those classes are forgotten. */
  accept<Event, Parsed>(read: (event: Event) => Parsed, event: Event): Parsed {
    const size = this.classes.names.length;
    try {
      return read(event);
    } catch (error) {
      this.classes.undo(size);
      throw error;
    }
  }

  /** Runs `inspect` and leaves the classes as they were. An event that would add a class is novel too. */
  inspect(inspect: () => Inspection): Inspection {
    const { revision } = this.classes;
    return this.classes.rehearse(() => {
      const { isRight, isNovel } = inspect();
      return { isRight, isNovel: isNovel || this.classes.revision > revision };
    });
  }

  /** Returns the number that each of the other's classes has here. */
  merge(other: ClassCore): number[] {
    const numbers = this.classes.merge(other.classes);
    this.count += other.count;
    this.scoredCount += other.scoredCount;
    return numbers;
  }

  /** A report, from `formula` and the state that the accumulator keeps by itself for the classes in report order. */
  report<Own>(
    options: ReportOptions,
    ownState: (order: number[]) => Own,
    formula: (state: Own & CoreState, options: ReportOptions & { zeroDivision: number }) => object,
  ): object {
    checkReportOptions(options);
    const { classes, count, scoredCount } = this;
    const order = classes.order();
    const state = { ...classes.inOrder(order), count, scoredCount, ...ownState(order) };
    const zeroDivision = options.zeroDivision ?? this.options.zeroDivision;
    return pickFigures(formula(state, { ...options, zeroDivision }), options);
  }

  /** A snapshot, with the accumulator's own fields for the classes in report order. */
  snapshot(kind: string, ownFields: (order: number[]) => object): Snapshot {
    const { classes, count, scoredCount } = this;
    const order = classes.order();
    const options = storedOptions(this.options);
    return seal(kind, { options, count, scoredCount, ...classes.store(order), ...ownFields(order) });
  }

  /** Fills a new one from a parsed snapshot. */
  load(state: Parameters<ClassSet["load"]>[0] & Pick<ClassCore, "count" | "scoredCount">): void {
    checkCounts(state);
    this.classes.load(state);
    this.count = state.count;
    this.scoredCount = state.scoredCount;
  }
}
