import type { Moment } from "../ingest/commands.js";

/** The host's clock may be set back by this much without anything being undone. */
export const TOLERANCE = 60_000;

/** A time that has surely come, and up to which every source has been read. What cannot be taken back goes by this. */
export const surely = ({ now, steady, readUntil = Infinity }: Moment): number => Math.min(now, steady, readUntil);
