// Other models' predictions for the same events. A fault in one never costs the model its own event.

import { groupOf } from "../../accumulators/paired/grouping.js";
import { DEFAULT_GROUPS } from "../../accumulators/paired/paired.js";
import { InvalidEventError, show } from "../../base/errors.js";
import type { ModelSettings } from "../config/config.js";
import type { ParsedEvent, ParseOptions, RecordParser } from "../ingest/record-parser.js";
import { fieldsOf, keepable } from "../ingest/records.js";
import type { History } from "../storage/cells/history.js";
import type { Said } from "../storage/cells/paired.js";
import { ModelClasses, type ModelClassesState } from "./classes.js";

/** The most challengers that a model ever has. */
const MAX_CHALLENGERS = 100;

/** What an event's challengers said, as it waits for its label. */
export type Challenges = [group: number, ...[name: string, predicted: string[], score: unknown, scores: unknown][]];

/** How often a challenger's prediction has been left out, and the latest reason. */
export interface LeftOut {
  count: number;
  message: string;
  time: number;
}

/** A `Challengers` as JSON data. */
export interface ChallengersState {
  gates: [name: string, ModelClassesState][];
  leftOut?: LeftOut;
}

export class Challengers {
  leftOut: LeftOut | undefined;
  private readonly classes = new Map<string, ModelClasses>();
  private faults: string[] = [];

  constructor(
    private readonly settings: ModelSettings,
    private readonly history: History,
    private readonly parser: RecordParser,
    state?: ChallengersState,
  ) {
    this.leftOut = state?.leftOut;
    for (const [name, classes] of state?.gates ?? [])
      this.classes.set(name, new ModelClasses(settings.recipe, history.qualityKind, classes));
  }

  get names(): string[] {
    return [...this.classes.keys()];
  }

  /** The good ones of an event's challengers, if it has any. A new one takes no place until it is enrolled. */
  read(event: ParsedEvent, options: ParseOptions): Challenges | undefined {
    const { challengers } = event;
    if (challengers === undefined || challengers === null) return undefined;
    return this.guarded("challengers", (): Challenges => {
      if (typeof challengers !== "object" || Array.isArray(challengers))
        throw new InvalidEventError("value", challengers, "is not an object with a prediction for each name.");
      keepable("challengers", challengers);
      const fresh: string[] = [];
      const said = Object.entries(challengers).map(([name, output]) =>
        this.guarded(`challenger ${show(name)}`, () => this.readOne(name, output, options, fresh)),
      );
      return [
        groupOf(event as { id?: unknown }, "cluster", DEFAULT_GROUPS),
        ...said.filter((each) => each !== undefined),
      ];
    });
  }

  /** Gives a place to each new challenger of an event that has counted. */
  enrol([, ...all]: Challenges): void {
    for (const [name] of all) {
      if (this.classes.has(name)) continue;
      this.classes.set(name, new ModelClasses(this.settings.recipe, this.history.qualityKind));
      this.history.addChallenger(name);
    }
  }

  /** Counts a labelled event, which the model itself has counted, for each of its challengers. */
  add(time: number, own: Said, challenges: Challenges): void {
    this.enrol(challenges);
    const [group, ...all] = challenges;
    for (const [name, predicted, score, scores] of all) {
      // JSON has made null of what was not there.
      const event = { label: own[0].label, score: score ?? undefined, scores: scores ?? undefined };
      this.guarded(`challenger ${show(name)}`, () => {
        this.classes.get(name)?.admit(event, predicted);
        this.history.addPaired(name, time, group, own, [event, predicted]);
      });
    }
  }

  /** Forgets why predictions were left out of a record that has not counted at all. */
  dropFaults(): void {
    this.faults = [];
  }

  /** Why predictions have been left out since the last call. */
  takeFaults(now: number): readonly string[] {
    const { faults } = this;
    if (faults.length === 0) return faults;
    this.leftOut = { count: (this.leftOut?.count ?? 0) + faults.length, message: faults[faults.length - 1], time: now };
    this.faults = [];
    return faults;
  }

  state(): ChallengersState {
    return { gates: Array.from(this.classes, ([name, classes]) => [name, classes.state()]), leftOut: this.leftOut };
  }

  private readOne(name: string, output: unknown, options: ParseOptions, fresh: string[]): Challenges[1] {
    const { recipe } = this.settings;
    const said = fieldsOf(output);
    const { prediction, score, scores } = this.parser.output(said.prediction, said.score, said.scores, options);
    const classes = this.classes.get(name) ?? new ModelClasses(recipe, this.history.qualityKind);
    const predicted = classes.predict({ prediction, score, scores });
    if (!this.classes.has(name)) {
      if (this.classes.size + fresh.length >= MAX_CHALLENGERS)
        throw new InvalidEventError("name", name, `is one more than the ${MAX_CHALLENGERS} that a model may have.`);
      fresh.push(name);
    }
    return [name, predicted, score, scores];
  }

  private guarded<T>(whose: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      this.faults.push(`${whose}: ${error.message}`);
      return undefined;
    }
  }
}
