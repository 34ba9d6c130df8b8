import { ShardMerger, type ShardMergerState } from "../../accumulators/shard-merger.js";
import type { BuiltIn } from "../../accumulators/tasks.js";
import { show } from "../../base/errors.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import {
  type MergedWindow,
  WindowMerger,
  type WindowMergerState,
  type WindowUpdate,
} from "../../stream/windows/window-merger.js";
import type { ModelSettings } from "../config.js";
import { Refusal } from "../refusal.js";

/** The most shards heard from at once, and the most runs whose totals may still grow. */
const MAX_SHARDS = 1000;
/** The most runs ever. An ended one costs a name and a digest. */
const MAX_RUNS = 100_000;
/** Windows stay open to a shard that is retrying for at least this long, whatever `retain` is. */
const LEAST_RETAIN = 600_000;

/** One replica. */
export interface ShardStatus {
  name: string;
  /** Null for an expected one that has never reported. */
  lastHeard: number | null;
  quiet: boolean;
}

/** `Fleet` as JSON data. */
export interface FleetState {
  totals: ShardMergerState;
  windows: WindowMergerState;
  heard: [string, number][];
  grown: [string, string, number][];
  joined: number;
}

/** What a model's replicas have sent: their running totals, and their parts of windows. */
export class Fleet {
  readonly totals = new ShardMerger<BuiltIn>();
  readonly windows: WindowMerger<BuiltIn>;
  /** When each shard last reported. */
  private heard = new Map<string, number>();
  /** When each open run's total last grew. */
  private grown = new Map<string, FleetState["grown"][number]>();
  /** When the first shard reported, of a fleet that had been silent. */
  private joined = 0;

  constructor(
    private readonly settings: ModelSettings,
    state?: FleetState,
  ) {
    this.windows = new WindowMerger(settings.shards.timeout);
    if (!state) return;
    this.totals.load(state.totals);
    this.windows.load(state.windows);
    this.heard = new Map(state.heard);
    this.grown = new Map(state.grown.map((entry) => [JSON.stringify(entry.slice(0, 2)), entry]));
    this.joined = state.joined;
  }

  /** Counts an update once. */
  put(update: MergeUpdate, now: number): "counted" | "repeat" | "late" {
    const { shard } = update;
    const isNew = !this.heard.has(shard);
    const gone =
      isNew && this.heard.size >= MAX_SHARDS
        ? this.statuses(now).find((status) => status.quiet && status.lastHeard)
        : undefined;
    if (isNew && this.heard.size >= MAX_SHARDS && !gone)
      throw new Refusal(429, `A model takes ${MAX_SHARDS} shards at a time, so ${show(shard)} is refused.`);
    const isTotal = update.start === undefined && update.end === undefined;
    const outcome = isTotal ? this.putTotal(update, now) : this.windows.put(update as WindowUpdate, now);
    if (gone) this.heard.delete(gone.name);
    const { patience } = this;
    if ([...this.heard.values()].every((time) => now - time > patience)) this.joined = now;
    this.heard.set(shard, now);
    return outcome;
  }

  statuses(now: number): ShardStatus[] {
    const { patience } = this;
    return [...new Set([...(this.settings.shards.expect ?? []), ...this.heard.keys()])].sort().map((name) => {
      const lastHeard = this.heard.get(name) ?? null;
      return { name, lastHeard, quiet: lastHeard === null || now - lastHeard > patience };
    });
  }

  /** The shards that a window still lacks: of those the config expects or, without a list, those that are not quiet. */
  missing({ merger }: MergedWindow<BuiltIn>, now: number): string[] {
    const reported = new Set(merger.shards());
    const due = this.settings.shards.expect ?? this.statuses(now).flatMap(({ name, quiet }) => (quiet ? [] : [name]));
    return due.filter((name) => !reported.has(name));
  }

  /** Whether a window has all that it waits for. With no list, the first replica to speak may be one of many. */
  isReady(window: MergedWindow<BuiltIn>, now: number): boolean {
    const { expect, timeout } = this.settings.shards;
    return (expect !== undefined || now >= this.joined + timeout) && this.missing(window, now).length === 0;
  }

  /** Whether any window is to be judged now. */
  isDue(now: number): boolean {
    return (
      now >= this.windows.deadline || this.windows.all().some((window) => window.changed && this.isReady(window, now))
    );
  }

  /** The windows to judge now. Old ones are forgotten, except those to `keep`. */
  release(now: number, keep: (window: MergedWindow<BuiltIn>) => boolean): MergedWindow<BuiltIn>[] {
    this.windows.forget(now - Math.max(LEAST_RETAIN, this.settings.window.retain), keep);
    return this.windows.release(now, (window) => this.isReady(window, now));
  }

  state(): FleetState {
    const { joined } = this;
    return {
      totals: this.totals.state(),
      windows: this.windows.state(),
      heard: [...this.heard],
      grown: [...this.grown.values()],
      joined,
    };
  }

  /** A replica that sends only windows is silent between them. */
  private get patience(): number {
    return Math.max(this.settings.quietAfter, this.windows.all().length > 0 ? 2 * this.settings.window.step : 0);
  }

  private putTotal(update: MergeUpdate, now: number): "counted" | "repeat" {
    const { shard } = update;
    const run = String(update.run ?? "");
    const key = JSON.stringify([shard, run]);
    let ended: [string, FleetState["grown"][number]] | undefined;
    if (!this.grown.has(key)) {
      if (this.totals.runCount >= MAX_RUNS) throw new Refusal(429, `A model takes ${MAX_RUNS} runs at most.`);
      // Restarts leave runs behind. At the limit, the one that has been silent longest is taken as ended.
      if (this.grown.size >= MAX_SHARDS) [ended] = this.grown;
      if (ended && now - ended[1][2] <= this.patience)
        throw new Refusal(429, `A model takes ${MAX_SHARDS} live runs at a time.`);
    }
    if (!this.totals.offer(update)) return "repeat";
    if (ended) {
      this.totals.close({ shard: ended[1][0], run: ended[1][1] });
      this.grown.delete(ended[0]);
    }
    this.grown.delete(key);
    this.grown.set(key, [shard, run, now]);
    return "counted";
  }
}
