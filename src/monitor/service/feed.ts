import type { Source } from "../config/sources.js";
import type { Model } from "../ingest/model.js";

/** How the reading of one source goes, since the monitor started. Its reader keeps this up to date. */
export interface Feed {
  source: Source;
  /** The entries that have yet to be counted, when Redis last answered. Null until it has. */
  lag: number | null;
  /** Why it stands still. */
  error: string | null;
  /** Whether it waits for records of its model to expire. */
  needsRoom: boolean;
}

/** A source, as a model's status lists it. */
export interface StreamStatus extends Pick<Source, "name" | "kind">, Pick<Feed, "lag" | "error"> {
  /** The id of the last entry that has counted. */
  cursor: string;
  /** The entries that were gone before they were read. */
  trimmed: number;
}

export const newFeed = (source: Source): Feed => ({ source, lag: null, error: null, needsRoom: false });

/** Whether labels may be on their way. While a source needs room, it is expiry that has to come first. */
export function areLabelsBehind(feeds: readonly Feed[]): boolean {
  const isBehind = ({ source, lag, error }: Feed): boolean => source.kind === "labels" && (lag !== 0 || error !== null);
  return feeds.some(isBehind) && !feeds.some(({ source, needsRoom }) => source.kind === "labels" && needsRoom);
}

/** The status of each of a model's sources. */
export function streamsOf({ model, feeds }: { model: Model; feeds: readonly Feed[] }): StreamStatus[] {
  return feeds.map(({ source: { name, kind }, lag, error }) => {
    const { id, trimmed } = model.cursors.placeIn(name);
    return { name, kind, cursor: id, lag, trimmed, error };
  });
}
