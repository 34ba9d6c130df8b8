import type { Snapshot } from "../../accumulators/shared/types.js";
import { DAY } from "../../base/calendar.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import type { Answer, Command, Moment, Payload, Post, Reply, Request, ShardOutcome } from "../ingest/commands.js";
import type { Parser } from "../ingest/record-parser.js";
import { MAX_SKEW } from "../ingest/records.js";
import { Refusal } from "../refusal.js";
import { History, type HistoryState } from "../storage/cells/history.js";
import type { Store } from "../storage/store.js";
import { yieldIfBusy } from "../yield.js";
import { countBatch, emptyReply } from "./batch.js";
import { advanced, type Clock, surely, TOLERANCE } from "./clock.js";
import { Fleet, type FleetState } from "./fleet.js";
import { IdempotencyKeys, type IdempotencyKeysState } from "./idempotency-keys.js";
import type { Batch, IntakeState } from "./intake.js";
import { Intake } from "./intake.js";
import type { SourcePositionsState } from "./positions.js";
import { SourcePositions } from "./positions.js";
import { SWEEP } from "./stored-join.js";
import { WindowList, type WindowListState } from "./window-list.js";

/** How long history stays by default. The listed windows then stay too, however old they are. */
export const KEEP = 400 * DAY;
/** The ids of this many of a request's records are looked up ahead. */
const MAX_PREFETCH = 20_000;
/** A command expires this many records at most, and twice as many again as it brings. */
const SWEEP_BUDGET = 10_000;
/** Past this many changed panes, a request closes its windows as it goes, so that old panes can be let go. */
const MAX_CHANGED_PANES = 20_000;
/** While records wait, a tick notes the uptime this often, so that a crash loses little of it. */
const HEARTBEAT = 60_000;
/** No replica's window ends further ahead than this, unless the model's own are longer. */
const LONGEST_WINDOW = 366 * DAY;

/**
 * A model as JSON data, less what its store holds. A new one has only the first two fields. The names of its
 * fields, and of those inside them, are part of the stored format.
 */
export interface ModelState extends Partial<IntakeState> {
  settings: ModelSettings;
  clock: Clock;
  lastHeard?: number | null;
  history?: HistoryState;
  windows?: WindowListState;
  fleet?: FleetState;
  keys?: IdempotencyKeysState;
  cursors?: SourcePositionsState;
}

/** What a command came to. */
export interface Applied {
  answer: Answer;
  /** The windows that it closed. */
  closed: Bounds[];
}

/** The state of a model that has had nothing. */
export function newState(settings: ModelSettings, now: number, uptime = 0): ModelState {
  return { settings, clock: { now, uptime, trusted: now } };
}

/** All that the monitor knows of one model. It reads no clock, so the same commands always give the same state. */
export class Model {
  readonly settings: ModelSettings;
  readonly history: History;
  readonly fleet: Fleet;
  readonly windows: WindowList;
  readonly intake: Intake;
  readonly keys: IdempotencyKeys;
  readonly positions: SourcePositions;
  clock: Clock;
  /** When a prediction or a shard last came. */
  lastHeard: number | null;

  constructor(store: Store, state: ModelState) {
    const { settings } = state;
    this.settings = settings;
    this.clock = state.clock;
    this.lastHeard = state.lastHeard ?? null;
    this.history = new History(store, settings, state.history);
    this.fleet = new Fleet(settings, this.history, state.fleet);
    this.windows = new WindowList(settings, store, this.history, this.fleet, state.windows);
    this.intake = new Intake(settings, store, this.history, this.windows, state);
    this.keys = new IdempotencyKeys(store, settings.keep ?? KEEP, state.keys);
    this.positions = new SourcePositions(state.cursors);
  }

  /** Starts to look up a request's ids. It needs no lock. Await the result just before `apply`. */
  prefetch(request: Request, payload: Payload): () => Promise<void> {
    const { ids, parser } = this.intake;
    const isPost = request.type === "events" || request.type === "labels";
    return ids.prefetch(isPost ? parser.idsToJoin((payload as unknown[]).slice(0, MAX_PREFETCH), request) : []);
  }

  /** Throws if a command is to be refused. Returns the earlier reply if it is a repeat. It changes nothing. */
  async check(command: Command, payload: Payload): Promise<Reply | undefined> {
    if (command.type === "shard") this.checkShard(payload as MergeUpdate, command.now);
    if (command.type === "shard" || command.type === "tick") return undefined;
    if (this.positions.isPassed(command)) return { ...emptyReply(), skipped: true };
    const earlier = command.key && this.keys.recall(command.key);
    if (!earlier) await this.checkRoom(command, payload as unknown[]);
    return earlier;
  }

  /** Carries out a command that has passed `check`. A shard can still be refused, and then only the clock moves. */
  async apply(command: Command, payload: Payload, parser: Parser = this.intake.parser): Promise<Applied> {
    this.setClock(command);
    const budget = SWEEP_BUDGET + (Array.isArray(payload) ? 2 * payload.length : 0);
    const closed: Bounds[] = [];
    const settle = async (): Promise<void> => void closed.push(...(await this.settle(command)));
    let answer: Answer;
    try {
      if (command.type === "shard") {
        const update = payload as MergeUpdate;
        answer = await this.putShard(update, command);
        if (answer === "counted") this.intake.classes.admitSnapshot(update.snapshot as Snapshot);
      } else if (command.type !== "tick") {
        await this.expire(command, budget);
        answer = await this.post(
          { post: command, clock: this.clock, parser, joined: new Map() },
          payload as unknown[],
          settle,
        );
      }
    } finally {
      await this.expire(command, budget);
      await settle();
    }
    return { answer, closed };
  }

  /** Moves the model's clock. If the host's has stepped back, what was done ahead of time is undone. */
  setClock(moment: Moment): void {
    const { now } = moment;
    if (now < this.clock.now) {
      this.lastHeard &&= Math.min(this.lastHeard, now);
      this.fleet.liveness.rewind(now);
      this.windows.rewind(now);
    }
    this.clock = advanced(this.clock, moment);
  }

  /** Whether a tick would change anything. */
  isDue(moment: Moment): boolean {
    const { now, uptime } = moment;
    const { predictions, labels } = this.intake.join.waiting;
    if (now < this.clock.now - TOLERANCE || (predictions + labels > 0 && uptime > this.clock.uptime + HEARTBEAT))
      return true;
    return this.mayExpire(moment) || this.windows.watermark.isDue(moment) || this.fleet.isDue(moment);
  }

  /** Moves the waiting events into the store, and returns the state that goes with it. */
  async flush(): Promise<Required<ModelState>> {
    await this.history.flush();
    const { settings, clock, lastHeard } = this;
    return {
      settings,
      clock,
      lastHeard,
      ...this.intake.state(),
      history: this.history.state(),
      windows: this.windows.state(),
      fleet: this.fleet.state(),
      keys: this.keys.state(),
      cursors: this.positions.state(),
    };
  }

  /** Drops history that is older than the model's `keep`, and the windows in it. */
  age(): void {
    const { history, windows, clock } = this;
    const { keep, window } = this.settings;
    let { listedFrom } = windows;
    if (keep !== undefined) {
      const oldest = Math.min(surely(clock), history.latest) - window.lateness - keep;
      const firstKept = windows.watermark.grid.firstStart(oldest);
      listedFrom = Math.max(listedFrom, firstKept);
      windows.dropBefore(firstKept);
    }
    history.age(surely(clock), keep ?? KEEP, listedFrom);
  }

  /** Revises and closes windows after a command, and drops what has grown old. Returns the windows that closed. */
  async settle(command: Command): Promise<Bounds[]> {
    const backfill = "backfill" in command && !!command.backfill;
    const closed = await this.windows.settle(command, { tick: command.type === "tick", backfill });
    this.age();
    return closed;
  }

  /** Expires up to about `budget` of the records whose ttl has passed. */
  async expire(moment: Moment, budget: number): Promise<void> {
    const { uptime, now } = this.clock;
    this.keys.expire(uptime);
    for (let left = budget; left > 0 && this.mayExpire(moment); left -= SWEEP) {
      this.intake.join.expire(uptime);
      this.intake.challengers.takeFaults(now);
      await yieldIfBusy();
    }
  }

  /** Counts a replica's update. */
  async putShard(update: MergeUpdate, moment: Moment): Promise<ShardOutcome> {
    const outcome = this.windows.isGone(update) ? "late" : await this.fleet.put(update, moment);
    if (outcome === "late") this.windows.late++;
    this.lastHeard = moment.now;
    return outcome;
  }

  private mayExpire({ uptime, areLabelsBehind }: Moment): boolean {
    return !(areLabelsBehind && this.settings.defaultLabel !== undefined) && this.intake.ids.isDue(uptime);
  }

  private async post(batch: Batch, records: readonly unknown[], settle: () => Promise<void>): Promise<Reply> {
    const { post, clock } = batch;
    // First of all, so that a batch which fails halfway is not sent, and counted, again.
    this.positions.pass(post, false);
    const reply = await countBatch(this.intake, batch, records, async () => {
      if (this.windows.changedPanes > MAX_CHANGED_PANES) await settle();
      await yieldIfBusy();
    });
    const hasCounted = reply.accepted > (reply.ignored ?? 0);
    this.positions.pass(post, hasCounted);
    if (post.type === "events" && hasCounted) this.lastHeard = clock.now;
    if (post.key) this.keys.remember(post.key, reply, clock.uptime, post.backfill);
    return reply;
  }

  /** Throws if these records would make more wait than may. The library would push out the oldest, and lose them. */
  private async checkRoom(post: Post, records: readonly unknown[]): Promise<void> {
    const kind = post.type === "events" ? "predictions" : "labels";
    const { maxPending = Infinity } = this.settings;
    const room = maxPending - this.intake.join.waiting[kind];
    if (records.length <= room) return;
    const waiters = new Set<string>();
    for (const id of this.intake.parser.idsToJoin(records, post)) {
      if (!this.intake.ids.get(id)) waiters.add(id);
      await yieldIfBusy();
    }
    if (waiters.size <= Math.max(0, room)) return;
    const problem = `More than maxPending, ${maxPending}, ${kind} would be waiting.`;
    throw new Refusal("too-many", `${problem} Raise it, leave it out, or shorten ttl.`);
  }

  private checkShard({ snapshot, start, end }: MergeUpdate, now: number): void {
    this.intake.classes.checkOptions(snapshot);
    this.intake.classes.checkClasses(snapshot as Snapshot);
    if ((start ?? 0) > now + MAX_SKEW)
      throw new Refusal("bad-request", `start ${start} is more than an hour ahead of the monitor's clock.`);
    if ((end ?? 0) > now + MAX_SKEW + Math.max(LONGEST_WINDOW, this.settings.window.duration))
      throw new Refusal(
        "bad-request",
        `end ${end} is more than a year ahead of the monitor's clock. Give epoch milliseconds.`,
      );
  }
}
