import type { Range } from "../cells/tiers.js";
import type { BlobId, Store } from "../store.js";
import { type Challenges, type FieldValue, type Label, type Prediction, type Truth, withLabel } from "./records.js";
import { type Chunk, Table } from "./table.js";

/** A table with more chunks than this is written anew as one. */
const MAX_CHUNKS = 16;
/** Where each part of a prediction is in its row. The kept fields come last. */
const [TIME, RECEIVED, FLAGS, SCORE, WEIGHT, DECISION, PREDICTION, SCORES, CHALLENGES, FIELDS] = [
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9,
];
/** The same for a label. */
const [INDEX, LABEL_RECEIVED, ORIGIN, LABEL_WEIGHT, LABEL] = [0, 1, 2, 3, 4];

/** The least and greatest of some times. With none, the least is the greater. */
export type Extremes = [least: number, greatest: number];

export const noExtremes = (): Extremes => [9e15, -9e15];

export function include(extremes: Extremes, time: number): void {
  if (time < extremes[0]) extremes[0] = time;
  if (time > extremes[1]) extremes[1] = time;
}

export const overlaps = ([least, greatest]: Extremes, { from, to }: Range): boolean => least < to && greatest >= from;

/** A `Segment` as JSON data, less what the store holds. */
export interface SegmentState {
  id: number;
  /** Its rows, those of undone events among them, and about how many bytes they take. */
  count: number;
  size: number;
  times: Extremes;
  received: Extremes;
  labelsReceived: Extremes;
  predictions: BlobId[];
  ids: BlobId[];
  labels: BlobId[];
}

/** A prediction in the log. Its segment and index never change. */
export interface KeptEvent extends Prediction {
  segment: number;
  index: number;
  received: number;
  truth: Truth | undefined;
}

/** A label, with the index of its prediction. */
export type LabelRow = Label & { index: number };

export const ALL_TIME: Range = { from: -Infinity, to: Infinity };

const orNothing = (number: number): number | undefined => (Number.isNaN(number) ? undefined : number);

/** Some predictions of one day, in the order that they came, with every label that they have had. */
export class Segment {
  private readonly predictions: Table;
  private readonly ids: Table;
  private readonly labels: Table;

  /** `onChange` takes about how many bytes of memory a change has added. */
  constructor(
    store: Store,
    readonly state: SegmentState,
    private readonly onChange: (segment: Segment, bytes: number) => void,
  ) {
    this.predictions = new Table(store, state.predictions);
    this.ids = new Table(store, state.ids, false);
    this.labels = new Table(store, state.labels);
  }

  /** Returns its index. */
  add(event: Prediction, received: number): number {
    const { state } = this;
    const { time, flags, score = NaN, weight = NaN, decision, prediction, scores, challenges, fields } = event;
    const bytes =
      this.predictions.add(
        [time, received, flags, score, weight],
        [decision, prediction, scores, challenges, ...fields],
      ) + this.ids.add([], [event.id]);
    include(state.times, time);
    include(state.received, received);
    state.size += bytes;
    this.onChange(this, bytes);
    return state.count++;
  }

  addLabel(index: number, { label, weight = NaN, received, origin }: Label): void {
    include(this.state.labelsReceived, received);
    this.onChange(this, this.labels.add([index, received, origin, weight], [label]));
  }

  /** Calls `visit` with each event of some ranges, which must not overlap. Ids take longer to read than all the rest. */
  scan(ranges: readonly Range[], visit: (event: KeptEvent) => void, withIds = false): void {
    const own = ranges.filter((range) => overlaps(this.state.times, range));
    const ids = withIds ? this.allIds() : [];
    const truthAt = this.truths();
    let first = 0;
    for (const chunk of this.predictions.chunks()) {
      const { width, numbers } = chunk;
      for (const { from, to } of own)
        for (let at = 0, index = first; at < numbers.length; at += width, index++)
          if (numbers[at] >= from && numbers[at] < to)
            visit(this.eventAt(chunk, at, index, ids[index], truthAt(index)));
      first += numbers.length / width;
    }
  }

  /** The labels of each prediction that has had any, by its index. */
  histories(): Map<number, LabelRow[]> {
    const histories = new Map<number, LabelRow[]>();
    for (const { width, numbers, values } of this.labels.chunks()) {
      for (let at = 0; at < numbers.length; at += width) {
        const row = {
          index: numbers[at + INDEX],
          received: numbers[at + LABEL_RECEIVED],
          origin: numbers[at + ORIGIN],
          weight: orNothing(numbers[at + LABEL_WEIGHT]),
          label: values[numbers[at + LABEL]] ?? null,
        };
        const earlier = histories.get(row.index);
        histories.set(row.index, earlier ? withLabel(earlier, row) : [row]);
      }
    }
    return histories;
  }

  /** Each prediction's id, by its index. */
  allIds(): (string | undefined)[] {
    const idsIn = ({ numbers, values }: Chunk): unknown[] => Array.from(numbers, (place) => values[place]);
    return this.ids.chunks().flatMap(idsIn) as (string | undefined)[];
  }

  /** When the latest label of each prediction was received, by its index. */
  labelsReceived(): Map<number, number> {
    const received = new Map<number, number>();
    for (const { width, numbers } of this.labels.chunks())
      for (let at = 0; at < numbers.length; at += width)
        received.set(numbers[at + INDEX], numbers[at + LABEL_RECEIVED]);
    return received;
  }

  /** Puts these in place of all its labels. */
  setLabels(histories: Iterable<readonly LabelRow[]>): void {
    this.labels.clear();
    this.state.labelsReceived = noExtremes();
    for (const history of histories) for (const row of history) this.addLabel(row.index, row);
  }

  /** Writes the predictions anew, with a blank row in place of each of `gone`. */
  rewrite(gone: ReadonlySet<number>): void {
    const { state } = this;
    const events = new Array<KeptEvent | undefined>(state.count).fill(undefined);
    this.scan(
      [ALL_TIME],
      (event) => {
        if (!gone.has(event.index)) events[event.index] = event;
      },
      true,
    );
    const fields = new Array<FieldValue>(
      events.reduce((most, event) => Math.max(most, event?.fields.length ?? 0), 0),
    ).fill(null);
    for (const table of [this.predictions, this.ids]) table.clear();
    Object.assign(state, { count: 0, size: 0, times: noExtremes(), received: noExtremes() });
    const blank = { time: NaN, flags: 0, decision: "", fields };
    for (const event of events)
      if (event) this.add({ ...event, fields: fields.map((_, k) => event.fields[k] ?? null) }, event.received);
      else this.add(blank, NaN);
  }

  /** Moves the new rows into the store. */
  flush(): void {
    if (this.state.predictions.length > MAX_CHUNKS) this.rewrite(new Set());
    if (this.state.labels.length > MAX_CHUNKS) this.setLabels(this.histories().values());
    for (const table of [this.predictions, this.ids, this.labels]) table.flush();
  }

  /** Gives back its room. */
  free(): void {
    for (const table of [this.predictions, this.ids, this.labels]) table.clear();
  }

  /** What gives the label that counts for an index. */
  private truths(): (index: number) => Truth | undefined {
    const chunks = this.labels.chunks();
    const [latestChunk, latestRow] = [new Uint8Array(this.state.count), new Uint32Array(this.state.count)];
    for (const [k, { width, numbers }] of chunks.entries()) {
      for (let at = 0; at < numbers.length; at += width) {
        latestChunk[numbers[at + INDEX]] = k + 1;
        latestRow[numbers[at + INDEX]] = at;
      }
    }
    return (index) => {
      if (latestChunk[index] === 0) return undefined;
      const { numbers, values } = chunks[latestChunk[index] - 1];
      const label = values[numbers[latestRow[index] + LABEL]];
      return label === undefined ? undefined : { label, weight: orNothing(numbers[latestRow[index] + LABEL_WEIGHT]) };
    };
  }

  private eventAt({ width, numbers, values }: Chunk, at: number, index: number, id?: string, truth?: Truth): KeptEvent {
    const fields = new Array<FieldValue>(width - FIELDS);
    for (let k = FIELDS; k < width; k++) fields[k - FIELDS] = (values[numbers[at + k]] ?? null) as FieldValue;
    return {
      segment: this.state.id,
      index,
      id,
      time: numbers[at + TIME],
      received: numbers[at + RECEIVED],
      flags: numbers[at + FLAGS] | 0,
      score: orNothing(numbers[at + SCORE]),
      weight: orNothing(numbers[at + WEIGHT]),
      decision: values[numbers[at + DECISION]] as Prediction["decision"],
      prediction: values[numbers[at + PREDICTION]],
      scores: values[numbers[at + SCORES]] as Prediction["scores"],
      challenges: values[numbers[at + CHALLENGES]] as Challenges | undefined,
      fields,
      truth,
    };
  }
}
