import { isDeepStrictEqual } from "node:util";
import { messageOf, show } from "../../base/errors.js";
import { type Answer, type Payload, payloadOf, type Request } from "../ingest/commands.js";
import type { Model } from "../ingest/model.js";
import { textOf } from "../ingest/records.js";
import type { Listed } from "../ingest/window-list.js";
import { type AlertChange, Judge } from "../notify/judge.js";
import { Query } from "../query/query.js";
import { allTime } from "../query/scope.js";
import { readWindow } from "../query/windows.js";
import { Refusal } from "../refusal.js";
import { DamageError } from "../storage/checksum.js";
import { Chore, REST } from "../turns.js";
import type { Catalog, Listing } from "./catalog.js";
import type { Keeper } from "./keeper.js";

/** A review that takes longer than this many milliseconds is followed by a rest. */
const SLOW_REVIEW = 50;
/** The most bytes of requests that wait for one model. */
const MAX_QUEUED = 256 * 2 ** 20;
/** Behind this many bytes, a request is not parsed until its turn, since records take several times their text's room. */
const MAX_PARSED_EARLY = 2 ** 20;

/** Who hears a model's news. */
export interface Audience {
  /** Whether anyone is listening. Reports are worked out only then. */
  isWatching(model: string): boolean;
  send(model: string, event: "report" | "window" | "alert", data: unknown): void;
  /** Takes each change of status that may be worth a page. */
  page(model: string, change: AlertChange): void;
  notice(message: string): void;
}

/** A model during one turn. */
export interface Reading {
  name: string;
  model: Model;
  judge: Judge;
  now: number;
}

/** One model of a running monitor, with its alerts and its news. */
export class Hosted {
  private readonly judge: Judge;
  private readonly announced: WeakSet<Listed>;
  private readonly chores: Chore[];
  /** The bytes of the requests that are under way. */
  private queued = 0;
  private isReviewed = false;
  private isReported = false;
  /** A replay of old events can close windows faster than a slow review can follow. Then the chore judges them. */
  private reviewRestsUntil = 0;
  private lastNotice = "";

  constructor(
    readonly keeper: Keeper,
    readonly listing: Listing,
    private readonly catalog: Catalog,
    private readonly audience: Audience,
  ) {
    this.judge = new Judge(keeper.model.settings, listing.standings);
    this.announced = new WeakSet(keeper.model.windows.closed);
    this.chores = [() => this.catchUp(), () => this.reviewIfRested(), () => this.report()].map(
      (job) =>
        new Chore(
          job,
          (error) => this.complain(error),
          (timed) => keeper.turn(timed),
        ),
    );
  }

  /** Carries out a request. If it closes a live window, that is judged before the answer, so no failure is skipped. */
  async submit(request: Request, body: Uint8Array): Promise<Answer> {
    const { keeper } = this;
    if (this.queued + body.length > MAX_QUEUED)
      throw new Refusal(
        "too-many",
        `${MAX_QUEUED / 2 ** 20} MiB of requests may wait for one model. Send fewer at a time.`,
      );
    const prepare = (): { payload: Payload; prefetched: () => Promise<void> } => {
      const payload = payloadOf(request, textOf(body));
      return { payload, prefetched: keeper.model.prefetch(request, payload) };
    };
    const early = this.queued < MAX_PARSED_EARLY ? prepare() : undefined;
    this.queued += body.length;
    const job = async (): Promise<Answer> => {
      const { payload, prefetched } = early ?? prepare();
      const { closings } = keeper.model.windows;
      const answer = await keeper.submit(request, payload, body, prefetched).finally(() => this.noteChange());
      const isBackfill = "backfill" in request && request.backfill;
      // The events are in. Failing the request now would have them sent, and counted, again.
      if (keeper.model.windows.closings > closings && !isBackfill)
        await this.reviewIfRested().catch((error) => this.complain(error));
      return answer;
    };
    return keeper.turn(job).finally(() => {
      this.queued -= body.length;
    });
  }

  /** Reads the model as of now. With `judged`, its alerts are too. */
  read<T>(reader: (reading: Reading) => Promise<T> | T, judged = false): Promise<T> {
    const { keeper, judge } = this;
    return keeper.turn(async () => {
      await this.catchUp();
      if (judged) await this.review();
      return reader({ name: keeper.name, model: keeper.model, judge, now: Date.now() });
    });
  }

  /** Starts whichever of its chores have rested. */
  doChores(): void {
    if (!this.keeper.halted) for (const chore of this.chores) chore.offerTurn();
  }

  /** Has the all-time report streamed again, as for a new listener. */
  resendReport(): void {
    this.isReported = false;
  }

  private noteChange(): void {
    this.isReviewed = this.isReported = false;
  }

  private async catchUp(): Promise<void> {
    if (await this.keeper.catchUp()) this.noteChange();
  }

  private async report(): Promise<void> {
    const { name, model } = this.keeper;
    if (this.isReported || !this.audience.isWatching(name)) return;
    this.isReported = true;
    this.audience.send(name, "report", await new Query(model, allTime(model)).report());
  }

  private async reviewIfRested(): Promise<void> {
    if (performance.now() >= this.reviewRestsUntil) await this.review();
  }

  /** Streams the windows that are new or revised, and judges them. */
  private async review(): Promise<void> {
    const { audience, judge, listing } = this;
    const { name, model } = this.keeper;
    if (this.isReviewed) return;
    const [now, began] = [Date.now(), performance.now()];
    for (const window of model.windows.closed.filter((each) => !this.announced.has(each))) {
      this.announced.add(window);
      if (audience.isWatching(name))
        audience.send(name, "window", await readWindow(model, window, now, { withWaiting: false }));
    }
    const changes = await judge.review(model, now);
    this.isReviewed = true;
    const took = performance.now() - began;
    this.reviewRestsUntil = took > SLOW_REVIEW ? began + REST * took : 0;
    for (const change of changes) {
      audience.page(name, change);
      audience.send(name, "alert", { model: name, ...change });
    }
    if (isDeepStrictEqual(listing.standings, judge.standings)) return;
    listing.standings = judge.standings;
    this.catalog.noteChange();
    await this.catalog.save().catch((error) => this.complain(error));
  }

  private complain(error: unknown): void {
    if (error instanceof DamageError) this.keeper.halt(error);
    const message = `The model ${show(this.keeper.name)} could not be reported: ${messageOf(error)}`;
    if (!this.keeper.halted && message !== this.lastNotice) this.audience.notice(message);
    this.lastNotice = message;
  }
}
