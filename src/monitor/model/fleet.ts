import { overallSnapshot } from "../../accumulators/restore.js";
import { ShardMerger, type ShardMergerState } from "../../accumulators/shard-merger.js";
import { identityOf } from "../../accumulators/shared/identity.js";
import type { Snapshot } from "../../accumulators/shared/types.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import type { Bounds } from "../../stream/windows/window.js";
import {
  type MergedWindow,
  WindowMerger,
  type WindowMergerState,
  type WindowUpdate,
} from "../../stream/windows/window-merger.js";
import type { ModelSettings } from "../config/config.js";
import type { Moment, ShardOutcome } from "../ingest/commands.js";
import { MAX_SKEW } from "../ingest/records.js";
import { Refusal } from "../refusal.js";
import type { Layer } from "../storage/cells/layer.js";
import { sheetOfSnapshot } from "../storage/cells/sheet.js";
import type { Span } from "../storage/cells/spans.js";
import { include } from "../storage/events/segment.js";
import type { History } from "../storage/history.js";
import { seriesOf } from "./classes.js";
import { ReplicaLiveness, type ReplicaLivenessState } from "./liveness.js";
import { OF_PARTS, type Part, Parts, partsIn, type Sent, sentIn } from "./parts.js";

/** The most runs ever. An ended one costs a name and a digest. */
const MAX_RUNS = 100_000;
/** Windows stay open to a shard that is retrying for at least this long, whatever `retain` is. */
const LEAST_RETAIN = 600_000;
const NOT_YET_STORED: Span = { loose: [], looseSize: 0, cells: 0 };

/** A window whose parts a replica may still add to or replace. */
export type HeldWindow = MergedWindow<Parts>;

/** `Fleet` as JSON data. */
export interface FleetState {
  totals: ShardMergerState;
  windows: WindowMergerState;
  liveness: ReplicaLivenessState;
  unplaced: [string, number][];
}

/** What a model's replicas have sent: their running totals, and their parts of windows. */
export class Fleet {
  readonly liveness: ReplicaLiveness;
  readonly totals = new ShardMerger<Parts>(OF_PARTS);
  readonly windows: WindowMerger<Parts>;
  /** For each series and shard, the events in its running totals less those in its windows on the model's grid. */
  private readonly unplaced: Map<string, number>;

  constructor(
    private readonly settings: ModelSettings,
    private readonly history: History,
    state?: FleetState,
  ) {
    this.windows = new WindowMerger(settings.shards.timeout, OF_PARTS);
    // A replica that sends only windows is silent between them.
    const patience = (): number => Math.max(settings.quietAfter, this.windows.size > 0 ? 2 * settings.window.step : 0);
    this.liveness = new ReplicaLiveness(settings.shards, patience, state?.liveness);
    this.unplaced = new Map(state?.unplaced);
    if (!state) return;
    this.totals.load(state.totals);
    this.windows.load(state.windows);
  }

  /** Whether some running total has events that no window has given a time. */
  get hasUnplaced(): boolean {
    return [...this.unplaced.values()].some((count) => count > 0);
  }

  /** Whether a part's window is one cell of its base, so that its events can join the history. */
  isOnGrid(part: Sent, window: Bounds): boolean {
    return this.baseOf(part).tiers.isPane(window);
  }

  baseOf({ base = 0 }: Sent): Layer {
    return this.history.bases[base];
  }

  /** Counts an update once. Its snapshot has been checked. If this throws, nothing has changed. */
  async put(update: MergeUpdate, { now, steady }: Moment): Promise<ShardOutcome> {
    const displaced = this.liveness.makeRoomForShard(update.shard, now);
    const snapshot = update.snapshot as Snapshot;
    const [checksum, shards] = [identityOf(snapshot), snapshot.shards];
    // A replica may give its traffic and its labelled events one run, and neither must replace the other.
    const isTraffic = seriesOf(snapshot) === "traffic";
    const run = isTraffic ? `${update.run ?? ""}, traffic` : update.run;
    const part = this.partOf(update.shard, String(run ?? ""), snapshot);
    const standIn = { ...update, run, snapshot: { ...new Parts().add(part).toJSON(), checksum, shards } };
    const window = update.start === undefined && update.end === undefined ? undefined : (standIn as WindowUpdate);
    const merger = (): ShardMerger<Parts> | undefined => (window ? this.windows.get(window)?.merger : this.totals);

    const before = partsIn(merger());
    const outcome = window ? this.windows.put(window, steady) : this.putTotal(standIn, now);
    this.liveness.noteShard(update.shard, now, displaced);
    if (outcome !== "counted") return outcome;
    await this.store(part, snapshot, window, now);
    const after = new Set(partsIn(merger()));
    for (const replaced of before.filter((each) => !after.has(each))) {
      this.free([replaced]);
      this.countPlaced(replaced, -1, window);
    }
    const ended = this.totals.takeFolded()?.report() ?? [];
    for (const each of ended) await this.copy(each, [this.baseOf(each).tiers.allTime], 0);
    this.free(ended);
    return outcome;
  }

  /** A part for a snapshot, which has yet to be stored. */
  partOf(shard: string, run: string, snapshot: Snapshot): Part {
    // A saved merge of other shards is added to what its sender has, and replaces nothing.
    const key = JSON.stringify([shard, run, snapshot.shards === undefined ? "" : identityOf(snapshot)]);
    const count = overallSnapshot(snapshot).count as number;
    return {
      key,
      shard,
      count,
      series: seriesOf(snapshot),
      span: NOT_YET_STORED,
      base: this.history.bases.length - 1 || undefined,
    };
  }

  /** Stores the events of a part that counts, in a window or else in a running total. */
  async store(part: Part, snapshot: Snapshot, window: Bounds | undefined, now: number): Promise<void> {
    const { spans } = this.baseOf(part).series(part.series);
    part.span = await spans.write(sheetOfSnapshot(spans.kind, snapshot, true));
    this.countPlaced(part, 1, window);
    if (!window) return;
    if (this.isOnGrid(part, window)) {
      for (const time of [window.start, window.end - 1]) include(this.baseOf(part).times, time);
      this.history.touch(window.start);
    } else this.history.addGap({ cause: "off-grid", from: window.start, to: Math.min(window.end, now + MAX_SKEW) });
  }

  /** Gives back the room that some parts take. */
  free(sent: readonly Sent[]): void {
    for (const each of sent) this.baseOf(each).series(each.series).spans.free(each.span);
  }

  /** The shards that a window still lacks. */
  missing({ merger }: HeldWindow, now: number): string[] {
    const reported = new Set(merger.shards());
    return this.liveness.awaited(now).filter((name) => !reported.has(name));
  }

  /** Whether `release` would give anything. */
  isDue({ now, steady }: Moment): boolean {
    return this.windows.due(steady, ...this.tests(now)).length > 0;
  }

  /** The windows to judge now. */
  release({ now, steady }: Moment): HeldWindow[] {
    return [...this.windows.release(steady, ...this.tests(now))];
  }

  /** Lets go of old windows, and copies those on the grid into the history. The caller keeps or frees their parts. */
  async forget({ steady }: Moment): Promise<(Bounds & { sent: Sent[] })[]> {
    const gone = this.windows
      .forget(steady - Math.max(LEAST_RETAIN, this.settings.window.retain))
      .map(({ start, end, merger }) => ({ start, end, sent: sentIn(merger) }));
    for (const window of gone)
      for (const each of window.sent)
        if (this.isOnGrid(each, window)) await this.copy(each, this.baseOf(each).timedLevels, window.start);
    return gone;
  }

  state(): FleetState {
    const { totals, windows, liveness, unplaced } = this;
    return { totals: totals.state(), windows: windows.state(), liveness: liveness.state(), unplaced: [...unplaced] };
  }

  /** Whether a window has all that it waits for, and whether it has yet to end. */
  private tests(now: number): [ready: (window: HeldWindow) => boolean, early: (window: HeldWindow) => boolean] {
    return [(window) => this.liveness.isKnown(now) && this.missing(window, now).length === 0, ({ end }) => end > now];
  }

  private putTotal(update: MergeUpdate, now: number): ShardOutcome {
    const run = { shard: update.shard, run: String(update.run ?? "") };
    if (!this.liveness.hasRun(run) && this.totals.runCount >= MAX_RUNS)
      throw new Refusal("too-many", `A model takes ${MAX_RUNS} runs at most.`);
    const ended = this.liveness.makeRoomForRun(run, now);
    if (!this.totals.offer(update)) return "repeat";
    if (ended) this.totals.close(ended);
    this.liveness.noteGrowth(run, now, ended);
    return "counted";
  }

  /** `sign` is 1 for a part that comes, and -1 for one that goes. */
  private countPlaced(part: Part, sign: number, window: Bounds | undefined): void {
    if (window && !this.isOnGrid(part, window)) return;
    const { shard, series, count } = part;
    const key = `${series} ${shard}`;
    const left = (this.unplaced.get(key) ?? 0) + sign * (window ? -count : count);
    if (left === 0) this.unplaced.delete(key);
    else this.unplaced.set(key, left);
  }

  private async copy(part: Sent, levels: readonly number[], time: number): Promise<void> {
    const into = this.baseOf(part).series(part.series);
    for (const level of levels) await into.absorb(level, time, into.spans.sheet(part.span));
  }
}
