import { show } from "../../base/errors.js";
import type { Position, Post } from "../ingest/commands.js";
import { START } from "../ingest/commands.js";
import { Refusal } from "../refusal.js";

/** The most sources of one kind that a model remembers. Each partition of a log is one. */
const MAX_SOURCES = 10_000;

/** Sources that post with a cursor, and those that the monitor reads. Each kind has names of its own. */
type Kind = "posted" | "streams";

interface Progress {
  /** A cursor, or a `Position`. */
  place: unknown;
  /** Whether any of its records has been accepted. */
  hasCounted: boolean;
}

/** `SourcePositions` as JSON data. */
export type SourcePositionsState = Record<Kind, [source: string, Progress][]>;

/** Where a batch leaves its source, and whether it may come after a place. */
function moveOf({
  cursor,
  page,
}: Post): { kind: Kind; source: string; place: unknown; follows(last: unknown): boolean } | undefined {
  if (cursor)
    return {
      kind: "posted",
      source: cursor[0],
      place: cursor[1],
      follows: (last = -1) => cursor[1] > (last as number),
    };
  return (
    page && {
      kind: "streams",
      source: page.stream,
      place: page.place,
      follows: (last = START) => page.after === (last as Position).id,
    }
  );
}

/** The positions that stay when new settings could accept what the old ones rejected. The other sources start again. */
export function thoseThatCounted({ posted, streams }: SourcePositionsState): SourcePositionsState {
  const counted = (all: typeof posted): typeof posted => all.filter(([, { hasCounted }]) => hasCounted);
  return { posted: counted(posted), streams: counted(streams) };
}

/** How far each source of a model has been counted. A position is committed with its batch. */
export class SourcePositions {
  private readonly all: Record<Kind, Map<string, Progress>>;

  constructor(state?: SourcePositionsState) {
    this.all = { posted: new Map(state?.posted), streams: new Map(state?.streams) };
  }

  /** The last cursor of each source that posts. */
  get cursors(): Record<string, number> {
    return Object.fromEntries(Array.from(this.all.posted, ([name, { place }]) => [name, place as number]));
  }

  /** The position of a source that the monitor reads. */
  of(source: string): Position {
    return (this.all.streams.get(source)?.place as Position | undefined) ?? START;
  }

  /** Whether a batch is to be skipped. Throws if its source is one too many. */
  isPassed(post: Post): boolean {
    const move = moveOf(post);
    if (!move) return false;
    const known = this.all[move.kind];
    if (known.has(move.source) || known.size < MAX_SOURCES) return !move.follows(known.get(move.source)?.place);
    throw new Refusal(
      "too-many",
      `A model may have ${MAX_SOURCES} sources, and ${show(move.source)} is one more. Reuse their names.`,
    );
  }

  /** Moves a batch's source on to its end. */
  pass(post: Post, hasCounted: boolean): void {
    const move = moveOf(post);
    if (!move) return;
    const known = this.all[move.kind];
    known.set(move.source, { place: move.place, hasCounted: hasCounted || !!known.get(move.source)?.hasCounted });
  }

  state(): SourcePositionsState {
    return { posted: [...this.all.posted], streams: [...this.all.streams] };
  }
}
