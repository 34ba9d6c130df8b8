import { isDeepStrictEqual } from "node:util";
import type { Listed } from "../ingest/window-list.js";
import { Judge } from "../notify/judge.js";
import type { AlertChange } from "../notify/standing.js";
import type { ModelReference } from "../query/reference.js";
import { readWindow } from "../query/windows.js";
import { Lock } from "../turns.js";
import type { Catalog, Listing } from "./catalog.js";
import type { Keeper } from "./keeper.js";

/** A review lets go of the model after this many milliseconds, so that requests get their turn. */
const LONGEST_TURN = 50;
/** One that takes longer than that is followed by a rest of this many times its length. */
const REST = 5;
/** While it rests after one that took longer than this, readers get the last one's results. */
const TOO_SLOW_TO_WAIT_FOR = 2000;

/** Who hears a model's news. */
export interface Audience {
  /** Whether anyone is listening. Reports are worked out only then. */
  isWatching(model: string): boolean;
  send(model: string, event: "report" | "window" | "alert", data: unknown): void;
  /** Takes each change that may be worth a page. */
  page(model: string, change: AlertChange): void;
  notice(message: string): void;
}

/** Streams a model's new and revised windows, has them judged, and tells of what has changed. Call it outside a turn. */
export class Reviewer {
  readonly judge: Judge;
  private readonly announced: WeakSet<Listed>;
  private readonly lock = new Lock();
  private hasChanged = true;
  /** How many reviews are under way, or wait to start. */
  private pending = 0;
  private last = { took: 0, restsUntil: 0 };

  constructor(
    private readonly keeper: Keeper,
    private readonly listing: Listing,
    private readonly reference: ModelReference | undefined,
    private readonly catalog: Catalog,
    private readonly audience: Audience,
  ) {
    this.judge = new Judge(keeper.model, listing.standings, reference);
    this.announced = new WeakSet(keeper.model.windows.closed);
  }

  noteChange(): void {
    this.hasChanged = true;
  }

  /** A replay of old events can close windows faster than a slow review can follow. Those are judged after its rest. */
  async reviewIfRested(): Promise<void> {
    const isSlow = this.last.took > LONGEST_TURN;
    if (!isSlow || (this.pending === 0 && performance.now() >= this.last.restsUntil)) await this.review();
  }

  /** Brings the alerts up to date for a reader, unless that takes too long to wait for. */
  async reviewForReader(): Promise<void> {
    if (this.last.took < TOO_SLOW_TO_WAIT_FOR) await this.review();
  }

  get isBusy(): boolean {
    return this.pending > 0;
  }

  private review(): Promise<void> {
    this.pending++;
    return this.lock.run(() => this.reviewInTurns()).finally(() => this.pending--);
  }

  private async reviewInTurns(): Promise<void> {
    const { hasChanged } = this;
    if (!hasChanged && !this.judge.isDue(Date.now())) return;
    this.hasChanged = false;
    const steps = this.steps(hasChanged);
    let took = 0;
    const oneTurn = async (): Promise<boolean | undefined> => {
      const began = performance.now();
      let step = await steps.next();
      while (!step.done && performance.now() < began + LONGEST_TURN) step = await steps.next();
      took += performance.now() - began;
      return step.done;
    };
    try {
      while (!(await this.keeper.turn(oneTurn)));
    } catch (error) {
      this.hasChanged = true;
      throw error;
    }
    if (hasChanged) this.last = { took, restsUntil: performance.now() + REST * took };
    // A failure is told by the service, which tries again.
    await this.catalog.save().catch(() => {});
  }

  private async *steps(hasChanged: boolean): AsyncGenerator<void> {
    const { audience, judge, listing, reference } = this;
    const { name, model } = this.keeper;
    const now = Date.now();
    for (const window of hasChanged ? model.windows.closed.filter((each) => !this.announced.has(each)) : []) {
      this.announced.add(window);
      const record =
        audience.isWatching(name) && (await readWindow(model, window, now, { withWaiting: false, reference }));
      if (record) audience.send(name, "window", record);
      yield;
    }
    for (const change of yield* judge.review(now, hasChanged)) {
      audience.page(name, change);
      if (!change.isWithdrawn) audience.send(name, "alert", { model: name, ...change.alert });
    }
    if (isDeepStrictEqual(listing.standings, judge.standings)) return;
    listing.standings = judge.standings;
    this.catalog.noteChange();
  }
}
