import { messageOf, show } from "../../base/errors.js";
import { type Answer, type Payload, payloadOf, type Request } from "../ingest/commands.js";
import type { Model } from "../ingest/model.js";
import { textOf } from "../ingest/records.js";
import type { Judge } from "../notify/judge.js";
import { Query } from "../query/query.js";
import type { ModelReference } from "../query/reference.js";
import { allTime } from "../query/scope.js";
import { Refusal } from "../refusal.js";
import { DAY } from "../storage/cells/tiers.js";
import { DamageError } from "../storage/checksum.js";
import { Chore } from "../turns.js";
import type { Catalog, Listing } from "./catalog.js";
import type { Feed } from "./feed.js";
import type { Keeper } from "./keeper.js";
import { type Audience, Reviewer } from "./reviewer.js";

/** The most bytes of requests that wait for one model. */
const MAX_QUEUED = 256 * 2 ** 20;
/** Behind this many bytes, a request is not parsed until its turn, since records take several times their text's room. */
const MAX_PARSED_EARLY = 2 ** 20;

/** A model during one turn. */
export interface Reading {
  name: string;
  model: Model;
  judge: Judge;
  reference: ModelReference | undefined;
  feeds: readonly Feed[];
  now: number;
}

/** Sentences on what keeps a model's rules, its reference or its challengers from working. Call it during a turn. */
export async function warningsIn({ model, judge, reference, now }: Reading): Promise<string[]> {
  const { count = 0, message = "", time = -Infinity } = model.challengers.leftOut ?? {};
  const leftOut =
    now - time < DAY
      ? [`Predictions of challengers have been left out, ${count} so far. The latest is ${message}`]
      : [];
  return [...judge.warnings, ...((await reference?.warnings(now)) ?? []), ...leftOut];
}

/** One model of a running monitor, with its alerts and its news. */
export class Hosted {
  private readonly reviewer: Reviewer;
  private readonly chores: Chore[];
  /** The bytes of the requests that are under way. */
  private queued = 0;
  private isReported = false;
  private lastNotice = "";

  constructor(
    readonly keeper: Keeper,
    readonly listing: Listing,
    private readonly reference: ModelReference | undefined,
    catalog: Catalog,
    private readonly audience: Audience,
  ) {
    this.reviewer = new Reviewer(keeper, listing, reference, catalog, audience);
    this.chores = [() => this.catchUp(), () => this.report()].map(
      (job) =>
        new Chore(
          job,
          (error) => this.complain(error),
          (timed) => keeper.turn(timed),
        ),
    );
  }

  /**
   * Carries out a request, whose body may have been `parsed` already. If it closes a live window, that is judged before the
   * answer, so no failure is skipped.
   */
  async submit(request: Request, body: Uint8Array, parsed?: Payload): Promise<Answer> {
    const { keeper } = this;
    if (this.queued + body.length > MAX_QUEUED)
      throw new Refusal(
        "too-many",
        `${MAX_QUEUED / 2 ** 20} MiB of requests may wait for one model. Send fewer at a time.`,
      );
    const prepare = (): { payload: Payload; prefetched: () => Promise<void> } => {
      const payload = parsed ?? payloadOf(request, textOf(body));
      return { payload, prefetched: keeper.model.prefetch(request, payload) };
    };
    const early = parsed || this.queued < MAX_PARSED_EARLY ? prepare() : undefined;
    this.queued += body.length;
    let hasClosed = false;
    const job = async (): Promise<Answer> => {
      const { payload, prefetched } = early ?? prepare();
      const { closings } = keeper.model.windows;
      const answer = await keeper.submit(request, payload, body, prefetched).finally(() => this.noteChange());
      hasClosed = keeper.model.windows.closings > closings;
      return answer;
    };
    const answer = await keeper.turn(job).finally(() => {
      this.queued -= body.length;
    });
    if (hasClosed && !("backfill" in request && request.backfill)) await this.review();
    return answer;
  }

  /** Its alerts, as of their last review. */
  get judge(): Judge {
    return this.reviewer.judge;
  }

  /** Reads the model as of now. With `judged`, its alerts are too. */
  async read<T>(reader: (reading: Reading) => Promise<T> | T, judged = false): Promise<T> {
    const { keeper, judge, reference } = this;
    if (judged) {
      await keeper.turn(() => this.catchUp());
      await this.reviewer.reviewForReader();
    }
    return keeper.turn(async () => {
      if (!judged) await this.catchUp();
      return reader({ name: keeper.name, model: keeper.model, judge, reference, feeds: keeper.feeds, now: Date.now() });
    });
  }

  /** Starts whichever of its chores have rested. */
  doChores(): void {
    if (this.keeper.halted) return;
    for (const chore of this.chores) chore.offerTurn();
    if (!this.reviewer.isBusy) this.review();
  }

  /** Has the all-time report streamed again, as for a new listener. */
  resendReport(): void {
    this.isReported = false;
  }

  private noteChange(): void {
    this.isReported = false;
    this.reviewer.noteChange();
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

  /** It never fails, since a request whose events are in would then be sent, and counted, again. */
  private review(): Promise<void> {
    return this.reviewer.reviewIfRested().catch((error) => this.complain(error));
  }

  private complain(error: unknown): void {
    if (error instanceof DamageError) this.keeper.halt(error);
    const message = `The model ${show(this.keeper.name)} could not be reported: ${messageOf(error)}`;
    if (!this.keeper.halted && message !== this.lastNotice) this.audience.notice(message);
    this.lastNotice = message;
  }
}
