import type { Snapshot } from "../../accumulators/shared/types.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import type { LabelJoinState } from "../../stream/join/label-join.js";
import type { ModelSettings } from "../config/config.js";
import { Refusal } from "../refusal.js";
import { History, type HistoryState } from "../storage/cells/history.js";
import { DAY } from "../storage/cells/tiers.js";
import type { Store } from "../storage/store.js";
import { pace } from "../turns.js";
import { countBatch, emptyReply } from "./batch.js";
import { Challengers, type ChallengersState } from "./challengers.js";
import { advanced, type Clock, surely, TOLERANCE } from "./clock.js";
import type { Answer, Command, Moment, Payload, Post, Reply, Request, ShardOutcome } from "./commands.js";
import { Cursors, type CursorsState } from "./cursors.js";
import { Fleet, type FleetState } from "./fleet.js";
import { Gate, type GateState } from "./gate.js";
import { Intake } from "./intake.js";
import { Keys, type KeysState } from "./keys.js";
import { Noticed, type NoticedState } from "./noticed.js";
import { RecordReader } from "./record-reader.js";
import { MAX_SKEW } from "./records.js";
import type { Rejection } from "./rejections.js";
import { SliceNames } from "./slice-names.js";
import { StoredJoin, type StoredJoinState, SWEEP } from "./stored-join.js";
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

/** A model as JSON data, less what its store holds. A new one has only the first two fields. */
export interface ModelState {
  settings: ModelSettings;
  clock: Clock;
  rejected?: number;
  rejections?: Rejection[];
  lastHeard?: number | null;
  noticed?: NoticedState;
  slices?: string[];
  gate?: GateState;
  challengers?: ChallengersState;
  history?: HistoryState;
  windows?: WindowListState;
  fleet?: FleetState;
  join?: LabelJoinState;
  ids?: StoredJoinState;
  keys?: KeysState;
  cursors?: CursorsState;
}

/** All that the monitor knows of one model. It reads no clock, so the same commands always give the same state. */
export class Model {
  readonly settings: ModelSettings;
  readonly history: History;
  readonly gate: Gate;
  readonly noticed: Noticed;
  readonly slices: SliceNames;
  readonly reader: RecordReader;
  readonly challengers: Challengers;
  readonly fleet: Fleet;
  readonly windows: WindowList;
  readonly ids: StoredJoin;
  readonly keys: Keys;
  readonly cursors: Cursors;
  readonly intake: Intake;
  clock: Clock;
  /** How many records have been refused. */
  rejected: number;
  /** The latest reasons for that. */
  readonly rejections: Rejection[];
  /** When a prediction or a shard last came. */
  lastHeard: number | null;

  constructor(
    readonly store: Store,
    state: ModelState,
  ) {
    const { settings } = state;
    this.settings = settings;
    this.clock = state.clock;
    this.rejected = state.rejected ?? 0;
    this.rejections = state.rejections ?? [];
    this.lastHeard = state.lastHeard ?? null;
    this.history = new History(store, settings, state.history);
    this.gate = new Gate(settings.recipe, this.history.qualityKind, state.gate);
    this.noticed = new Noticed(state.noticed);
    this.slices = new SliceNames(settings.recipe.by, state.slices);
    this.reader = new RecordReader(settings, {
      slices: this.slices,
      storedClasses: settings.recipe.task === "binary" ? [] : [this.gate.classes, this.history.predictedClasses],
      hasId: (id) => this.ids.get(id) !== undefined,
      onExcused: () => this.noticed.excused++,
    });
    this.challengers = new Challengers(settings, this.history, this.reader, state.challengers);
    this.fleet = new Fleet(settings, this.history, state.fleet);
    this.windows = new WindowList(this, state.windows);
    this.ids = new StoredJoin(store, settings.ttl, state.ids);
    this.keys = new Keys(store, settings.keep ?? KEEP, state.keys);
    this.cursors = new Cursors(state.cursors);
    this.intake = new Intake(this, state.join);
  }

  /** Starts to look up a request's ids while it waits for its turn. Await the result just before `apply`. */
  prefetch(request: Request, payload: Payload): () => Promise<void> {
    const isPost = request.type === "events" || request.type === "labels";
    return this.ids.prefetch(
      isPost ? this.reader.idsToJoin((payload as unknown[]).slice(0, MAX_PREFETCH), request) : [],
    );
  }

  /** Throws if a command is to be refused. Returns the earlier reply if it is a repeat. It changes nothing. */
  async check(command: Command, payload: Payload): Promise<Reply | undefined> {
    if (command.type === "shard") this.checkShard(payload as MergeUpdate, command.now);
    if (command.type === "shard" || command.type === "tick") return undefined;
    if (this.cursors.isPassed(command)) return { ...emptyReply(), skipped: true };
    const earlier = command.key && this.keys.recall(command.key);
    if (!earlier) await this.checkRoom(command, payload as unknown[]);
    return earlier;
  }

  /** Carries out a command that has passed `check`. A shard can still be refused, and then only the clock moves. */
  async apply(command: Command, payload: Payload): Promise<Answer> {
    this.setClock(command);
    const budget = command.lenient ? Infinity : SWEEP_BUDGET + (Array.isArray(payload) ? 2 * payload.length : 0);
    try {
      if (command.type === "shard") return await this.putShard(payload as MergeUpdate, command);
      if (command.type === "tick") return undefined;
      await this.sweep(command, budget);
      return await this.post(command, payload as unknown[]);
    } finally {
      await this.sweep(command, budget);
      await this.settle(command);
    }
  }

  /** Whether there is a limit to how many records may wait. */
  get isCapped(): boolean {
    return this.settings.maxPending !== undefined;
  }

  /** Moves the model's clock. If the host's has stepped back, what was done ahead of time is undone. */
  setClock(moment: Moment): void {
    const { now } = moment;
    if (now < this.clock.now) {
      this.lastHeard &&= Math.min(this.lastHeard, now);
      this.fleet.roster.rewind(now);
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
    const { settings, clock, rejected, lastHeard } = this;
    return {
      settings,
      clock,
      rejected,
      rejections: [...this.rejections],
      lastHeard,
      noticed: this.noticed.state(),
      slices: this.slices.keys,
      gate: this.gate.state(),
      challengers: this.challengers.state(),
      history: this.history.state(),
      windows: this.windows.state(),
      fleet: this.fleet.state(),
      join: this.intake.join.state(),
      ids: this.ids.state(),
      keys: this.keys.state(),
      cursors: this.cursors.state(),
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

  private async settle(command: Command): Promise<void> {
    await this.windows.settle(command, {
      tick: command.type === "tick",
      backfill: "backfill" in command && !!command.backfill,
    });
    this.age();
  }

  private mayExpire({ uptime, areLabelsBehind }: Moment): boolean {
    return !(areLabelsBehind && this.settings.defaultLabel !== undefined) && this.ids.isDue(uptime);
  }

  private async sweep(moment: Moment, budget: number): Promise<void> {
    const { uptime } = this.clock;
    this.keys.expire(uptime);
    for (let left = budget; left > 0 && this.mayExpire(moment); left -= SWEEP) {
      this.intake.join.expire(uptime);
      this.challengers.takeFaults(this.clock.now);
      await pace();
    }
  }

  private async post(command: Command & Post, records: readonly unknown[]): Promise<Reply> {
    const { type, key, now } = command;
    // First of all, so that a batch which fails halfway is not sent, and counted, again.
    this.cursors.pass(command, false);
    const reply = await countBatch(this, command, records, async () => {
      if (this.windows.changedPanes > MAX_CHANGED_PANES) await this.settle(command);
      await pace();
    });
    const hasCounted = reply.accepted > (reply.ignored ?? 0);
    this.rejected += reply.rejected;
    this.noticed.ignored += reply.ignored ?? 0;
    this.cursors.pass(command, hasCounted);
    if (type === "events" && hasCounted) this.lastHeard = now;
    if (key) this.keys.remember(key, reply, command.uptime, command.backfill);
    return reply;
  }

  /** Throws if these records would make more wait than may. The library would push out the oldest, and lose them. */
  private async checkRoom(post: Post, records: readonly unknown[]): Promise<void> {
    const kind = post.type === "events" ? "predictions" : "labels";
    const { maxPending = Infinity } = this.settings;
    const room = maxPending - this.intake.join.waiting[kind];
    if (records.length <= room) return;
    const waiters = new Set<string>();
    for (const id of this.reader.idsToJoin(records, post)) {
      if (!this.ids.get(id)) waiters.add(id);
      await pace();
    }
    if (waiters.size <= Math.max(0, room)) return;
    const problem = `More than maxPending, ${maxPending}, ${kind} would be waiting.`;
    throw new Refusal("too-many", `${problem} Raise it, leave it out, or shorten ttl.`);
  }

  private checkShard({ snapshot, start, end }: MergeUpdate, now: number): void {
    this.gate.checkOptions(snapshot);
    this.gate.checkClasses(snapshot as Snapshot);
    if ((start ?? 0) > now + MAX_SKEW)
      throw new Refusal("bad-request", `start ${start} is more than an hour ahead of the monitor's clock.`);
    if ((end ?? 0) > now + MAX_SKEW + Math.max(LONGEST_WINDOW, this.settings.window.duration))
      throw new Refusal(
        "bad-request",
        `end ${end} is more than a year ahead of the monitor's clock. Give epoch milliseconds.`,
      );
  }

  private async putShard(update: MergeUpdate, command: Command): Promise<ShardOutcome> {
    const outcome = this.windows.isGone(update) ? "late" : await this.fleet.put(update, command);
    if (outcome === "late") this.windows.late++;
    if (outcome === "counted" && !command.lenient) this.gate.admitSnapshot(update.snapshot as Snapshot);
    this.lastHeard = command.now;
    return outcome;
  }
}
