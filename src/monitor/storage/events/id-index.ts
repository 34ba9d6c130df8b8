import { ExpiryQueue, type ExpiryQueueState } from "../expiry-queue.js";
import type { Store } from "../store.js";
import type { Challenges, FieldValue, Label, Prediction } from "./records.js";
import type { ScorePacker, StoredScores } from "./score-packer.js";
import type { KeptEvent } from "./segment.js";

/** A copy of an event of the log, so that a label needs no segment to be read. */
export interface IndexedEvent extends Omit<KeptEvent, "received"> {
  /** Set once another day's prediction has been rejected under its id. */
  isContested?: boolean;
}

/** A label that has no prediction yet. One whose prediction was undone has that prediction's `time`. */
export interface WaitingLabel extends Label {
  time?: number;
}

/** What is known of an id whose event only a base holds. Its `label` is null if it had none, and absent if that is not known. */
export interface Folded {
  time: number;
  label?: unknown;
  /** When the event left the log. */
  since: number;
}

/** All that is known of one id. */
export interface IdEntry {
  events: IndexedEvent[];
  /** Oldest first. `isUnmatched` once they have waited for `ttl`. */
  waiting?: { labels: WaitingLabel[]; isUnmatched?: boolean };
  folded?: Folded;
}

/** An `IdIndex` as JSON data, less what the store holds. */
export interface IdIndexState {
  waiting: ExpiryQueueState;
  forgetting: ExpiryQueueState;
}

/** A name for each field would double the bytes that LevelDB has to move. The rarest come last, and are left off. */
type StoredEvent = [
  segment: number,
  index: number,
  time: number,
  flags: number,
  decision: Prediction["decision"],
  fields: FieldValue[],
  score?: number | null,
  label?: unknown,
  prediction?: unknown,
  weight?: number | null,
  labelWeight?: number | null,
  scores?: StoredScores | null,
  challenges?: Challenges | null,
  isContested?: boolean | null,
];
type Stored = [events: StoredEvent[], waiting?: IdEntry["waiting"] | null, folded?: Folded];

/** An unusual id goes as JSON: it could pass for another kind of key, or hold a lone surrogate, which UTF-8 cannot. */
export const keyOfId = (id: string): string => (/^[\w.:-]+$/.test(id) ? id : JSON.stringify(id));

function trimmed<List extends unknown[]>(list: List): List {
  while (list[list.length - 1] === undefined) list.pop();
  return list;
}

function toStored(event: IndexedEvent, packer: ScorePacker): StoredEvent {
  const { segment, index, time, flags, decision, fields, score, truth, prediction, weight, scores } = event;
  return trimmed([
    segment,
    index,
    time,
    flags,
    decision,
    fields,
    score,
    truth?.label,
    prediction,
    weight,
    truth?.weight,
    packer.pack(scores),
    event.challenges,
    event.isContested,
  ]);
}

function fromStored(id: string, stored: StoredEvent, packer: ScorePacker): IndexedEvent {
  const [segment, index, time, flags, decision, fields, score, label, prediction, weight, labelWeight] = stored;
  return {
    segment,
    index,
    id,
    time,
    flags,
    score: score ?? undefined,
    weight: weight ?? undefined,
    decision,
    prediction: prediction ?? undefined,
    scores: packer.unpack(stored[11] ?? undefined),
    challenges: stored[12] ?? undefined,
    fields,
    truth: label === undefined || label === null ? undefined : { label, weight: labelWeight ?? undefined },
    isContested: stored[13] ?? undefined,
  };
}

/** Finds a model's events by their ids, and holds the labels that have none yet. */
export class IdIndex {
  /** The ids of waiting labels, by when they were received, until they have had their `ttl`. */
  readonly waiting: ExpiryQueue;
  /** The same from then on, and those of folded events by when they left the log. */
  readonly forgetting: ExpiryQueue;

  constructor(
    private readonly store: Store,
    private readonly packer: ScorePacker,
    state?: IdIndexState,
  ) {
    this.waiting = new ExpiryQueue(store, state?.waiting);
    this.forgetting = new ExpiryQueue(store, state?.forgetting);
  }

  has(id: string): boolean {
    return this.store.get(keyOfId(id)) !== undefined;
  }

  /** An id's entry, which is empty if it has not come. A change to it counts once it is `set`. */
  get(id: string): IdEntry {
    const stored = this.store.get<Stored>(keyOfId(id));
    if (!stored) return { events: [] };
    return {
      events: stored[0].map((event) => fromStored(id, event, this.packer)),
      waiting: stored[1] ?? undefined,
      folded: stored[2],
    };
  }

  set(id: string, { events, waiting, folded }: IdEntry): void {
    const stored = trimmed([events.map((event) => toStored(event, this.packer)), waiting, folded]);
    this.store.set(keyOfId(id), stored.length > 1 || events.length > 0 ? stored : undefined);
  }

  /** `Store.prefetch`, for ids. */
  prefetch(ids: readonly string[]): () => Promise<void> {
    return this.store.prefetch(ids.map(keyOfId));
  }

  state(): IdIndexState {
    return { waiting: this.waiting.state, forgetting: this.forgetting.state };
  }
}
