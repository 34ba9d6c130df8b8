import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, show } from "../../base/errors.js";
import { counted } from "../../render/format.js";
import type { Settings } from "../config/config.js";
import type { SourceSettings } from "../config/sources.js";
import type { Host } from "../host.js";
import type { Position, Post, RequestBody } from "../ingest/commands.js";
import { timeOfEntry } from "../ingest/commands.js";
import { kafkaSource } from "./kafka.js";
import { PAGE_BYTES, pageOf } from "./page.js";
import { redisSource } from "./redis.js";
import type { Fetched, Source } from "./source.js";

const RETRY_AFTER = 1000;
/** Trimmed entries are logged this often at most. */
const LOG_EVERY = 60_000;

/** The models that sources are read into. */
export interface SourceTarget {
  readonly settings: Settings;
  positionOf(model: string, source: string): Position;
  submit(model: string, post: Post, body: RequestBody): Promise<unknown>;
}

/** A source, as a model's status lists it. */
export interface SourceStatus extends Pick<SourceSettings, "name" | "kind">, Pick<SourceReader, "lag" | "error"> {
  /** The id of the last entry that has counted. */
  cursor: string;
  /** The entries that were gone before they were read. */
  trimmed: number;
}

/**
 * Reads one source into its model, a batch at a time. The position is committed with the batch, and each fetch starts
 * from there, so no failure on either side loses or repeats an entry.
 */
export class SourceReader {
  /** The entries that have yet to be counted, when the broker last answered. Null until it has. */
  lag: number | null = null;
  /** Why it stands still. */
  error: string | null = null;
  /** While it lags: when the entry that it has reached was added. Until the broker has answered, nothing is known. */
  readUntil: number | undefined = 0;
  /** How many entries to ask for. It follows their size. */
  private count = 1;
  private loggedAt = -Infinity;
  private readonly stop = new AbortController();
  private running: Promise<void> | undefined;

  private constructor(
    readonly settings: SourceSettings,
    private readonly source: Source,
    private readonly host: Host,
  ) {}

  /** Loads the client of a source's broker. It does not connect. */
  static async open(settings: SourceSettings, host: Host): Promise<SourceReader> {
    return new SourceReader(
      settings,
      await ("kafka" in settings ? kafkaSource(settings) : redisSource(settings)),
      host,
    );
  }

  statusAt({ id, trimmed }: Position): SourceStatus {
    const { name, kind } = this.settings;
    return { name, kind, cursor: id, lag: this.lag, trimmed, error: this.error };
  }

  start(target: SourceTarget): void {
    this.running = this.run(target);
  }

  /** Resolves once the batch in hand is in. */
  async close(): Promise<void> {
    this.stop.abort();
    this.source.disconnect();
    await this.running;
  }

  private async run(target: SourceTarget): Promise<void> {
    const { signal } = this.stop;
    while (!signal.aborted) {
      try {
        await this.readOnce(target);
      } catch (error) {
        if (!signal.aborted) this.fail(error);
        await sleep(RETRY_AFTER, undefined, { signal }).catch(() => {});
      }
    }
    this.source.disconnect();
  }

  private async readOnce(target: SourceTarget): Promise<void> {
    const from = target.positionOf(this.settings.model, this.settings.name);
    const fetched = await this.source.fetch(from, this.count);
    if (fetched.absence && this.lag === null) this.log(`has no stream yet: ${fetched.absence}`);
    this.lag = fetched.lag;
    if (fetched.entries.length > 0 || fetched.positionAfter(0) !== from) await this.commit(target, fetched, from);
    if (this.error !== null) this.log("is being read again.");
    this.error = null;
    if (this.lag === 0) this.readUntil = undefined;
    if (fetched.entries.length === 0 && !this.stop.signal.aborted) await this.source.wait(from);
  }

  private async commit(target: SourceTarget, fetched: Fetched, from: Position): Promise<void> {
    const { name, model, kind, replace } = this.settings;
    const { entries, records, bytes, isOld } = pageOf(
      fetched.entries,
      target.settings.limits.bodyBytes,
      this.host.now(),
    );
    const place = fetched.positionAfter(entries.length);
    const page = { stream: name, after: from.id, place, entries };
    if (entries.length > 0) this.readUntil = timeOfEntry(entries[0][0], this.host.now());
    await target.submit(
      model,
      { type: kind, backfill: isOld || undefined, replace, page },
      { parsed: records, length: bytes },
    );
    this.lag = fetched.lag - entries.length;
    const largest = fetched.entries.reduce((most, { data }) => Math.max(most, data.length), 1);
    this.count = Math.min(this.source.maxEntries, 4 * this.count, Math.ceil(PAGE_BYTES / largest));
    if (place.trimmed === from.trimmed || this.host.uptime() < this.loggedAt + LOG_EVERY) return;
    this.loggedAt = this.host.uptime();
    this.log(
      `has lost ${counted(place.trimmed, "entry", "entries")} so far, which the broker dropped before they were read.`,
    );
  }

  private fail(error: unknown): void {
    const reason = messageOf(error);
    if (reason !== this.error) this.log(`stands still, and will be tried again. ${reason}`);
    [this.error, this.count] = [reason, 1];
    this.readUntil ??= this.host.now();
    this.source.disconnect();
  }

  private log(what: string): void {
    this.host.notice(`The source ${show(this.settings.name)} of ${show(this.settings.model)} ${what}`);
  }
}
