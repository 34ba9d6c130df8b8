// Other models' predictions for the same events. A fault in one never costs the model its own event.

import { InvalidEventError, show } from "../../base/errors.js";
import type { Kinds } from "../storage/cells/kinds.js";
import type { Challenges, Output } from "../storage/events/records.js";
import { ModelClasses, type ModelClassesState } from "./classes.js";

/** The most challengers that a model ever has. */
const MAX_CHALLENGERS = 100;

/** How often a challenger's prediction has been left out, and the latest reason. */
export interface LeftOut {
  count: number;
  message: string;
  time: number;
}

/** A `Challengers` as JSON data. */
export interface ChallengersState {
  classes: [name: string, ModelClassesState][];
  leftOut?: LeftOut;
}

/** The challengers that a model has had, each with its classes. */
export class Challengers {
  leftOut: LeftOut | undefined;
  private readonly classes = new Map<string, ModelClasses>();
  private faults: string[] = [];

  constructor(
    private readonly kinds: Kinds,
    state?: ChallengersState,
  ) {
    this.leftOut = state?.leftOut;
    for (const [name, classes] of state?.classes ?? [])
      this.classes.set(name, new ModelClasses(kinds.quality, classes));
  }

  get names(): string[] {
    return [...this.classes.keys()];
  }

  /** A challenger's classes. One that has not come has met none. */
  classesOf(name: string): ModelClasses {
    return this.classes.get(name) ?? new ModelClasses(this.kinds.quality);
  }

  /** Gives a place to each new challenger of an event that is about to count, and takes out those that find none. */
  enrol(challenges: Challenges): void {
    challenges.outputs = challenges.outputs.filter(([name]) => {
      if (this.classes.has(name)) return true;
      if (this.classes.size >= MAX_CHALLENGERS) {
        this.noteFault(
          `challenger ${show(name)}: name ${show(name)} is one more than the ${MAX_CHALLENGERS} that a model may have.`,
        );
        return false;
      }
      this.classes.set(name, this.classesOf(name));
      this.kinds.addChallenger(name);
      return true;
    });
  }

  /** Takes in the classes of a label and a challenger's output, or says why they cannot count together. */
  admit(name: string, label: unknown, output: Output): string | undefined {
    try {
      this.classesOf(name).admit(label, output);
      return undefined;
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      return `challenger ${show(name)}: ${error.message}`;
    }
  }

  /** Notes why a prediction has been left out. */
  noteFault(message: string): void {
    this.faults.push(message);
  }

  /** Those reasons, since the last call. */
  takeFaults(now: number): readonly string[] {
    const { faults } = this;
    if (faults.length === 0) return faults;
    this.leftOut = { count: (this.leftOut?.count ?? 0) + faults.length, message: faults[faults.length - 1], time: now };
    this.faults = [];
    return faults;
  }

  state(): ChallengersState {
    return { classes: Array.from(this.classes, ([name, classes]) => [name, classes.state()]), leftOut: this.leftOut };
  }
}
