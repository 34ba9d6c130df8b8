// What the log keeps of a prediction and a label. Each has been checked, and holds only fields that the model names.

/** A kept field's value, as it was sent. */
export type FieldValue = string | number | boolean | null;

/** What a model or a challenger said of an event. */
export interface Output {
  /** The class that was decided on, or a multilabel model's list. A later threshold does not change it. */
  decision: string | string[];
  score?: number;
  scores?: Record<string, number>;
}

/** What an event's challengers said, and the group that it is compared in. */
export interface Challenges {
  group: number;
  outputs: [name: string, Output][];
}

export interface Prediction extends Output {
  /** Undefined if it has none, and in a scan that did not ask for ids. */
  id?: string;
  time: number;
  /** The sender's own prediction, where the decision did not come from the scores. */
  prediction?: unknown;
  weight?: number;
  /** By each field's place among all that the model has ever named. */
  fields: FieldValue[];
  challenges?: Challenges;
  /** The sum of those of `FLAGS` that hold. */
  flags: number;
}

export const FLAGS = {
  /** Its time was not filled in on arrival. */
  hasOwnTime: 1,
  /** It came with an id and no label. */
  waited: 2,
  /** A base already counts it as traffic. */
  isInBase: 4,
  /** It has neither an id nor a label, so none can come. */
  neverWaits: 8,
  /** The model's own threshold made its decision. */
  isCut: 16,
  /** Its outcome cannot be seen, as when it was blocked. It waits for no label, and never takes the default. */
  isUnobserved: 32,
};

/** How a label came: to `/labels`, as a labelled event for an id that waited, or in one record with its prediction. */
export const ORIGINS = { labels: 0, events: 1, prediction: 2 };

/** An event's true class. */
export interface Truth {
  label: unknown;
  weight?: number;
  /** Set on the model's default label, which is never stored. */
  isDefault?: true;
}

/** One of the labels that an id has had. Null withdraws those before it. */
export interface Label extends Truth {
  received: number;
  origin: number;
}

/** The most labels that are remembered for one id. */
const MAX_HISTORY = 100;

/** An id's labels, with one more. Of repeats in a row the first and last stay, so that undoing either batch leaves the other's. */
export function withLabel<Kept extends Label>(history: readonly Kept[], next: Kept): Kept[] {
  const text = JSON.stringify(next.label);
  const isInRun = history.length >= 2 && history.slice(-2).every(({ label }) => JSON.stringify(label) === text);
  return [...(isInRun ? history.slice(0, -1) : history), next].slice(-MAX_HISTORY);
}

/** The label that counts, of an id's labels. */
export function truthOf(history: readonly Truth[]): Truth | undefined {
  const last = history.at(-1);
  return last && last.label !== null ? { label: last.label, weight: last.weight } : undefined;
}

/** The classes of a decision. */
export const classesOf = ({ decision }: Output): string[] => (typeof decision === "string" ? [decision] : decision);
