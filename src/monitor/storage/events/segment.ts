import { unlessNaN } from "../../../metrics/arithmetic.js";
import type { Range } from "../cells/tiers.js";
import type { BlobId, Store } from "../store.js";
import { type Challenges, type FieldValue, type Label, type Prediction, type Truth, withLabel } from "./records.js";
import type { ScorePacker, StoredScores } from "./score-packer.js";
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

/** A test of one kept field, by its place in a prediction's `fields`. */
export interface FieldTest {
  place: number;
  accepts(value: FieldValue): boolean;
}

export interface ScanOptions {
  /** Ids take longer to read than all the rest. */
  withIds?: boolean;
  /** Only the events that pass all of these. */
  where?: readonly FieldTest[];
}

export const ALL_TIME: Range = { from: -Infinity, to: Infinity };

/** What says whether a row passes some tests. Each value is tested once, and no event is made of a row that fails. */
function rowTest({ columns, values }: Chunk, [test, ...rest]: readonly FieldTest[]): (row: number) => boolean {
  if (!test) return () => true;
  const [column, passesRest] = [columns[FIELDS + test.place], rowTest({ columns, values }, rest)];
  const verdicts = new Int8Array(values.length);
  return (row) => {
    const place = column ? column[row] : 0;
    verdicts[place] ||= test.accepts((values[place] ?? null) as FieldValue) ? 1 : -1;
    return verdicts[place] > 0 && passesRest(row);
  };
}

/** Some predictions of one day, in the order that they came, with every label that they have had. */
export class Segment {
  private readonly predictions: Table;
  private readonly ids: Table;
  private readonly labels: Table;

  /** `onChange` takes about how many bytes of memory a change has added. */
  constructor(
    store: Store,
    private readonly scores: ScorePacker,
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
        [decision, prediction, this.scores.pack(scores), challenges, ...fields],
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

  /** Calls `visit` with each event of some ranges, which must not overlap. */
  scan(ranges: readonly Range[], visit: (event: KeptEvent) => void, { withIds, where = [] }: ScanOptions = {}): void {
    const own = ranges.filter((range) => overlaps(this.state.times, range));
    const ids = withIds ? this.allIds() : [];
    const truthAt = this.truths();
    let first = 0;
    for (const chunk of this.predictions.chunks()) {
      const [times, passes] = [chunk.columns[TIME], rowTest(chunk, where)];
      for (const { from, to } of own)
        for (let row = 0, index = first; row < times.length; row++, index++)
          if (times[row] >= from && times[row] < to && passes(row))
            visit(this.eventAt(chunk, row, index, ids[index], truthAt(index)));
      first += times.length;
    }
  }

  /** Calls `visit` with the time of each event in a range. */
  scanTimes({ from, to }: Range, visit: (time: number) => void): void {
    for (const { columns } of this.predictions.chunks())
      for (const time of columns[TIME]) if (time >= from && time < to) visit(time);
  }

  /** The labels of each prediction that has had any, by its index. */
  histories(): Map<number, LabelRow[]> {
    const histories = new Map<number, LabelRow[]>();
    for (const { columns, values } of this.labels.chunks()) {
      for (let row = 0; row < columns[INDEX].length; row++) {
        const label = {
          index: columns[INDEX][row],
          received: columns[LABEL_RECEIVED][row],
          origin: columns[ORIGIN][row],
          weight: unlessNaN(columns[LABEL_WEIGHT][row]),
          label: values[columns[LABEL][row]] ?? null,
        };
        const earlier = histories.get(label.index);
        histories.set(label.index, earlier ? withLabel(earlier, label) : [label]);
      }
    }
    return histories;
  }

  /** Each prediction's id, by its index. */
  allIds(): (string | undefined)[] {
    const ids: (string | undefined)[] = [];
    for (const { columns, values } of this.ids.chunks())
      for (const place of columns[0]) ids.push(values[place] as string | undefined);
    return ids;
  }

  /** When the latest label of each prediction was received, by its index. */
  labelsReceived(): Map<number, number> {
    const received = new Map<number, number>();
    for (const { columns } of this.labels.chunks())
      for (let row = 0; row < columns[INDEX].length; row++)
        received.set(columns[INDEX][row], columns[LABEL_RECEIVED][row]);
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
      { withIds: true },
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
    for (const [k, { columns }] of chunks.entries()) {
      const indexes = columns[INDEX];
      for (let row = 0; row < indexes.length; row++) {
        latestChunk[indexes[row]] = k + 1;
        latestRow[indexes[row]] = row;
      }
    }
    return (index) => {
      if (latestChunk[index] === 0) return undefined;
      const { columns, values } = chunks[latestChunk[index] - 1];
      const label = values[columns[LABEL][latestRow[index]]];
      return label === undefined ? undefined : { label, weight: unlessNaN(columns[LABEL_WEIGHT][latestRow[index]]) };
    };
  }

  private eventAt({ columns, values }: Chunk, row: number, index: number, id?: string, truth?: Truth): KeptEvent {
    const fields = new Array<FieldValue>(columns.length - FIELDS);
    for (let k = FIELDS; k < columns.length; k++) fields[k - FIELDS] = (values[columns[k][row]] ?? null) as FieldValue;
    return {
      segment: this.state.id,
      index,
      id,
      time: columns[TIME][row],
      received: columns[RECEIVED][row],
      flags: columns[FLAGS][row],
      score: unlessNaN(columns[SCORE][row]),
      weight: unlessNaN(columns[WEIGHT][row]),
      decision: values[columns[DECISION][row]] as Prediction["decision"],
      prediction: values[columns[PREDICTION][row]],
      scores: this.scores.unpack(values[columns[SCORES][row]] as StoredScores),
      challenges: values[columns[CHALLENGES][row]] as Challenges | undefined,
      fields,
      truth,
    };
  }
}
