import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { codeOf, show } from "../../base/errors.js";
import { connect, reasonOf } from "../../redis/connect.js";
import { counted } from "../../render/format.js";
import type { Post, StreamPlace } from "../ingest/commands.js";
import { STREAM_START } from "../ingest/cursors.js";
import type { Feed } from "../service/feed.js";
import type { Service } from "../service/service.js";
import { PAGE_BYTES, pageOf } from "./page.js";
import { compareIds, readAfter, type Stretch, waitAfter } from "./redis-stream.js";

/** The most entries that one read asks for. */
const MAX_ENTRIES = 1000;
/** The reader makes a new connection after any failure, such as this long with no answer, or a Redis that is still loading. */
const CONNECTION = { commandTimeout: 15_000, retryStrategy: () => null, enableReadyCheck: false };
const RETRY_AFTER = 1000;
/** Trimmed entries are told of this often at most. */
const TELL_EVERY = 60_000;

/**
 * Reads one Redis stream into its model, a batch at a time. The place in the stream is committed with the batch, and each
 * read starts from there, so no failure on either side loses or repeats an entry.
 */
export class StreamReader {
  private client: Redis | undefined;
  /** How many entries to ask for. It follows their size. */
  private count = 1;
  private toldAt = -Infinity;
  private readonly stop = new AbortController();
  private readonly running: Promise<void>;

  constructor(
    private readonly Client: typeof Redis,
    private readonly feed: Feed,
    private readonly service: Service,
    private readonly notice: (message: string) => void,
  ) {
    this.running = this.run();
  }

  /** Resolves once the batch in hand is in. */
  close(): Promise<void> {
    this.stop.abort();
    this.client?.disconnect();
    return this.running;
  }

  private async run(): Promise<void> {
    const { signal } = this.stop;
    while (!signal.aborted) {
      try {
        this.client ??= await connect(this.Client, this.feed.source.redis, CONNECTION);
        if (!signal.aborted) await this.readOnce(this.client);
      } catch (error) {
        if (!signal.aborted) this.fail(error);
        await sleep(RETRY_AFTER, undefined, { signal }).catch(() => {});
      }
    }
    this.client?.disconnect();
  }

  private async readOnce(client: Redis): Promise<void> {
    const { name, stream, model } = this.feed.source;
    const keeper = this.service.models.get(model)?.keeper;
    const place = keeper?.model.cursors.placeIn(name) ?? STREAM_START;
    const stretch = await readAfter(client, stream, place, this.count);
    if (stretch && compareIds(stretch.lastId, place.id) < 0) {
      const advice = "If it is a new stream, give the source a new name.";
      this.standStill(
        `The stream ends at ${stretch.lastId}, but ${place.id} has been read, so only entries past that count. ${advice}`,
      );
      return waitAfter(client, stream, place.id);
    }
    if (!stretch && this.feed.lag === null) this.tell(`has no stream yet: Redis has no key ${show(stream)}.`);
    this.feed.lag = stretch ? stretch.added - stretch.before : 0;
    if (stretch && (stretch.entries.length > 0 || stretch.before !== place.passed)) await this.commit(stretch, place);
    if (this.feed.error !== null) this.tell("is being read again.");
    Object.assign(this.feed, { error: null, needsRoom: false });
    if (!stretch?.entries.length) await waitAfter(client, stream, place.id);
  }

  private async commit({ entries: read, before, missed, added }: Stretch, from: StreamPlace): Promise<void> {
    const { name, model, kind } = this.feed.source;
    const { entries, records, body, isOld } = pageOf(read, this.service.settings.limits.bodyBytes, Date.now());
    const place = {
      id: entries.at(-1)?.[0] ?? from.id,
      passed: before + entries.length,
      trimmed: from.trimmed + missed,
    };
    const post: Post = {
      type: kind,
      backfill: isOld || undefined,
      page: { stream: name, after: from.id, place, entries },
    };
    await this.service.submit(model, post, body, records);
    this.feed.lag = added - place.passed;
    const largest = Math.max(1, ...read.map(({ data }) => data?.length ?? 0));
    this.count = Math.min(MAX_ENTRIES, 4 * this.count, Math.ceil(PAGE_BYTES / largest));
    if (missed === 0 || performance.now() < this.toldAt + TELL_EVERY) return;
    this.toldAt = performance.now();
    this.tell(
      `has lost ${counted(place.trimmed, "entry", "entries")} so far, which Redis dropped before they were read.`,
    );
  }

  private fail(error: unknown): void {
    this.feed.needsRoom = codeOf(error) === "too-many";
    this.count = 1;
    this.client?.disconnect();
    this.client = undefined;
    this.standStill(reasonOf(error));
  }

  private standStill(reason: string): void {
    if (reason !== this.feed.error) this.tell(`stands still, and will be tried again. ${reason}`);
    this.feed.error = reason;
  }

  private tell(what: string): void {
    const { name, model } = this.feed.source;
    this.notice(`The source ${show(name)} of ${show(model)} ${what}`);
  }
}
