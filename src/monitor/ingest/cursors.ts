import { show } from "../../base/errors.js";
import { Refusal } from "../refusal.js";
import type { Post, StreamPlace } from "./commands.js";

/** The most sources that one model remembers. Each partition of a log is one. */
const MAX_SOURCES = 10_000;

/** Where a stream that has never been read starts. */
export const STREAM_START: StreamPlace = { id: "0-0", passed: 0, trimmed: 0 };

interface Progress<Place> {
  place: Place;
  /** Whether any of its records has been accepted. */
  hasCounted: boolean;
}

/** `Cursors` as JSON data. */
export interface CursorsState {
  posted: [string, Progress<number>][];
  streams: [string, Progress<StreamPlace>][];
}

/** The cursors that stay when new settings could accept what the old ones rejected. The other sources start again. */
export function thoseThatCounted({ posted, streams }: CursorsState): CursorsState {
  return {
    posted: posted.filter(([, each]) => each.hasCounted),
    streams: streams.filter(([, each]) => each.hasCounted),
  };
}

/** How far each source of a model has been counted: those that post with a cursor, and Redis streams. */
export class Cursors {
  private readonly posted: Map<string, Progress<number>>;
  private readonly streams: Map<string, Progress<StreamPlace>>;

  constructor(state?: CursorsState) {
    this.posted = new Map(state?.posted);
    this.streams = new Map(state?.streams);
  }

  /** The last cursor of each source that posts. */
  get sources(): Record<string, number> {
    return Object.fromEntries(Array.from(this.posted, ([name, { place }]) => [name, place]));
  }

  placeIn(stream: string): StreamPlace {
    return this.streams.get(stream)?.place ?? STREAM_START;
  }

  /** Whether a batch is to be skipped. Throws if its source is one too many. */
  isPassed({ cursor, page }: Post): boolean {
    if (page) return page.after !== this.placeIn(page.stream).id;
    if (!cursor) return false;
    const [source, number] = cursor;
    const last = this.posted.get(source);
    if (last || this.posted.size < MAX_SOURCES) return last !== undefined && number <= last.place;
    throw new Refusal(
      "too-many",
      `A model may have ${MAX_SOURCES} sources, and ${show(source)} is one more. Reuse their names.`,
    );
  }

  /** Moves a batch's source on to its end. */
  pass({ cursor, page }: Post, hasCounted: boolean): void {
    const move = <Place>(all: Map<string, Progress<Place>>, name: string, place: Place): void =>
      void all.set(name, { place, hasCounted: hasCounted || (all.get(name)?.hasCounted ?? false) });
    if (cursor) move(this.posted, ...cursor);
    if (page) move(this.streams, page.stream, page.place);
  }

  state(): CursorsState {
    return { posted: [...this.posted], streams: [...this.streams] };
  }
}
