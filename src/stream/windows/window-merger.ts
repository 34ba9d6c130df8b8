import {
  ShardMerger,
  type ShardMergerOptions,
  type ShardMergerState,
  type ShardUpdate,
} from "../../accumulators/shard-merger.js";
import { demand, stored } from "../../accumulators/shared/snapshot.js";
import type { AnyAccumulator } from "../../accumulators/shared/types.js";
import { ExpiringMap, type ExpiringMapState } from "../../base/expiring-map.js";
import { type Bounds, windowKey } from "./window.js";

/** Past this many windows the oldest is released, whoever is missing, and forgotten. */
const MAX_MERGED_WINDOWS = 10_000;
/** How many forgotten windows are still known by their bounds, so that a straggler cannot pass for the whole. */
const MAX_FORGOTTEN = 20_000;

/** One shard's part of one window. */
export interface WindowUpdate extends ShardUpdate {
  start: number;
  end: number;
}

interface Progress {
  start: number;
  end: number;
  /** When its first part came. */
  arrived: number;
  /** When it was first released; null until then. */
  released: number | null;
  /** The revision last released; -1 until then. */
  revision: number;
  changed: boolean;
}

/** One window as merged so far. */
export interface MergedWindow<A extends AnyAccumulator> extends Progress {
  merger: ShardMerger<A>;
}

/** `WindowMerger` as JSON data. */
export interface WindowMergerState {
  windows: (Progress & { merger: ShardMergerState })[];
  forgotten: ExpiringMapState<number>;
  horizon?: number | null;
}

type WindowTest<A extends AnyAccumulator> = (window: MergedWindow<A>) => boolean;

/** Merges the shards of windows that have the same bounds, and says when each is to be reported. */
export class WindowMerger<A extends AnyAccumulator> {
  private readonly windows = new Map<string, MergedWindow<A>>();
  private readonly forgotten = new ExpiringMap<number>();
  /** The last end of a window that is no longer even known as forgotten. One that ends no later may be that one. */
  private horizon = -Infinity;

  constructor(
    private readonly timeout: number,
    private readonly options: ShardMergerOptions = {},
  ) {}

  /** When the next window runs out of patience. */
  get deadline(): number {
    for (const window of this.windows.values()) if (window.released === null) return window.arrived + this.timeout;
    return Infinity;
  }

  get size(): number {
    return this.windows.size;
  }

  get(bounds: Bounds): MergedWindow<A> | undefined {
    return this.windows.get(windowKey(bounds));
  }

  /** The windows held, in order of arrival. */
  all(): MergedWindow<A>[] {
    return [...this.windows.values()];
  }

  /** Counts a part once. It is "late" when its window has been forgotten. */
  put(update: WindowUpdate, now: number): "counted" | "repeat" | "late" {
    const { start, end } = update;
    demand(Number.isFinite(start), "start", start, "is not a finite number");
    demand(Number.isFinite(end) && end > start, "end", end, "is not a number above start");
    const key = windowKey(update);
    if (this.forgotten.get(key) !== undefined || (end <= this.horizon && !this.windows.has(key))) return "late";
    const window = this.windows.get(key) ?? {
      start,
      end,
      arrived: now,
      released: null,
      revision: -1,
      changed: false,
      merger: new ShardMerger<A>(this.options),
    };
    if (!window.merger.offer(update)) return "repeat";
    window.changed = true;
    this.windows.set(key, window);
    return "counted";
  }

  /** The changed windows that are `ready`, overdue or released before. One that is `early` waits, unless there is no room. */
  due(now: number, ready: WindowTest<A>, early?: WindowTest<A>): MergedWindow<A>[] {
    const excess = this.windows.size - MAX_MERGED_WINDOWS;
    const hasWaited = (window: MergedWindow<A>): boolean =>
      !early?.(window) && (now >= window.arrived + this.timeout || ready(window));
    return this.all().filter(
      (window, i) => window.changed && (window.released !== null || i < excess || hasWaited(window)),
    );
  }

  /** Takes the windows that are `due`, earliest first. The state is whole between any two. */
  *release(now: number, ready: WindowTest<A>, early?: WindowTest<A>): Generator<MergedWindow<A>> {
    for (const window of this.due(now, ready, early).sort((a, b) => a.end - b.end)) {
      if (!window.changed) continue;
      window.changed = false;
      window.released ??= now;
      window.revision++;
      yield window;
    }
  }

  /** Forgets the windows that were first released before `time`, and returns them. */
  forget(time: number): MergedWindow<A>[] {
    const gone: MergedWindow<A>[] = [];
    for (const [key, window] of this.windows) {
      if (window.released === null || window.changed) continue;
      if (this.windows.size <= MAX_MERGED_WINDOWS && window.released >= time) continue;
      this.windows.delete(key);
      this.forgotten.add(key, window.end, 0);
      gone.push(window);
    }
    this.forgotten.trim(0, Infinity, MAX_FORGOTTEN, (end) => {
      // Held back by a recent window, or one with an absurd end would make every later one late.
      this.horizon = Math.max(this.horizon, Math.min(end, gone.at(-1)?.end ?? -Infinity));
    });
    return gone;
  }

  state(): WindowMergerState {
    return {
      windows: this.all().map((window) => ({ ...window, merger: window.merger.state() })),
      forgotten: this.forgotten.state(),
      horizon: stored(this.horizon),
    };
  }

  /** Fills a fresh one from `state()`. */
  load({ windows, forgotten, horizon }: WindowMergerState): this {
    for (const window of windows) {
      this.windows.set(windowKey(window), { ...window, merger: new ShardMerger<A>(this.options).load(window.merger) });
    }
    this.forgotten.load(forgotten);
    this.horizon = horizon ?? -Infinity;
    return this;
  }
}
