import { DAY } from "../../base/calendar.js";
import { CoverageCounts, type CoverageState } from "../../stream/join/coverage-counts.js";
import type { Bounds } from "../../stream/windows/window.js";
import type { ModelSettings } from "../config/config.js";
import type { Command, Moment, Payload, Request } from "../ingest/commands.js";
import { isPost } from "../ingest/commands.js";
import { RecordParser } from "../ingest/record-parser.js";
import { IdIndex, type IdIndexState } from "../storage/events/id-index.js";
import { History, type HistoryState } from "../storage/history.js";
import type { Store } from "../storage/store.js";
import { Arrivals, type ArrivalsState } from "./arrivals.js";
import { Challengers, type ChallengersState } from "./challengers.js";
import { ChangedHours, type ChangedHoursState } from "./changed-hours.js";
import { ModelClasses, type ModelClassesState } from "./classes.js";
import { InputDiagnostics, type InputDiagnosticsState } from "./diagnostics.js";
import { Fleet, type FleetState } from "./fleet.js";
import { IdempotencyKeys, type IdempotencyKeysState } from "./idempotency-keys.js";
import { Indexer } from "./indexer.js";
import { KeptFields, type KeptFieldsState } from "./kept-fields.js";
import { Outcomes } from "./outcomes.js";
import { SourcePositions, type SourcePositionsState } from "./positions.js";
import { Thresholds, type ThresholdUse } from "./thresholds.js";
import { WindowList, type WindowListState } from "./window-list.js";

/** How long history stays by default. The listed windows then stay too, however old they are. */
export const KEEP = 400 * DAY;
/** The ids of this many of a request's records are looked up ahead. */
const MAX_PREFETCH = 20_000;

/**
 * A model as JSON data, less what its store holds. A new one has only the first two fields. The names of its
 * fields, and of those inside them, are part of the stored format.
 */
export interface ModelState {
  settings: ModelSettings;
  clock: Moment;
  lastHeard?: number | null;
  settledUntil?: number;
  history?: HistoryState;
  ids?: IdIndexState;
  fields?: KeptFieldsState;
  classes?: ModelClassesState;
  thresholds?: ThresholdUse[];
  challengers?: ChallengersState;
  counts?: CoverageState;
  diagnostics?: Partial<InputDiagnosticsState>;
  windows?: WindowListState;
  fleet?: FleetState;
  keys?: IdempotencyKeysState;
  positions?: SourcePositionsState;
  arrivals?: ArrivalsState;
  changedHours?: ChangedHoursState;
}

/** The state of a model that has had nothing. */
export function newState(settings: ModelSettings, now: number): ModelState {
  return { settings, clock: { now, steady: now } };
}

/** All that the monitor knows of one model. Only `apply` changes its figures. */
export class Model {
  readonly settings: ModelSettings;
  readonly history: History;
  readonly ids: IdIndex;
  readonly fields: KeptFields;
  readonly classes: ModelClasses;
  readonly thresholds: Thresholds;
  readonly challengers: Challengers;
  readonly outcomes: Outcomes;
  readonly counts: CoverageCounts;
  readonly diagnostics: InputDiagnostics;
  readonly fleet: Fleet;
  readonly windows: WindowList;
  readonly keys: IdempotencyKeys;
  readonly positions: SourcePositions;
  readonly arrivals: Arrivals;
  readonly changedHours: ChangedHours;
  readonly parser: RecordParser;
  readonly indexer: Indexer;
  /** The time of its last command. */
  clock: Moment;
  /** When a prediction or a shard last came. */
  lastHeard: number | null;
  /** How many commands it has had since it was loaded. */
  commands = 0;
  /** How many spans have been rebuilt since none was stale. */
  rebuilt = 0;

  constructor(store: Store, state: ModelState) {
    const { settings } = state;
    this.settings = settings;
    this.clock = state.clock;
    this.lastHeard = state.lastHeard ?? null;
    this.history = new History(store, settings, state.history);
    const { kinds } = this.history;
    this.ids = new IdIndex(store, this.history.log.scores, state.ids);
    this.fields = new KeptFields(settings, state.fields);
    this.classes = new ModelClasses(kinds.quality, state.classes);
    this.thresholds = new Thresholds(settings, state.thresholds);
    this.challengers = new Challengers(kinds, state.challengers);
    this.outcomes = new Outcomes(settings, this.classes, state.settledUntil);
    this.counts = new CoverageCounts(state.counts);
    this.diagnostics = new InputDiagnostics(state.diagnostics);
    this.fleet = new Fleet(settings, this.history, state.fleet);
    this.windows = new WindowList(settings, store, this.history, this.fleet, state.windows);
    this.keys = new IdempotencyKeys(store, settings.keep ?? KEEP, state.keys);
    this.positions = new SourcePositions(state.positions);
    this.arrivals = new Arrivals(state.arrivals);
    this.changedHours = new ChangedHours(state.changedHours);
    this.indexer = new Indexer(this);
    this.parser = new RecordParser(settings, {
      fields: this.fields.names,
      storedClasses: settings.recipe.task === "binary" ? [] : [this.classes.names, kinds.traffic.classes.names],
      predict: (said, name) => (name === undefined ? this.classes : this.challengers.classesOf(name)).predict(said),
      hasId: (id) => this.ids.has(id),
    });
  }

  /** Starts to look up a request's ids. It needs no lock. Await the result just before `apply`. */
  prefetch(request: Request, payload: Payload): () => Promise<void> {
    const records = isPost(request) ? (payload as unknown[]).slice(0, MAX_PREFETCH) : [];
    return this.ids.prefetch(isPost(request) ? this.parser.idsIn(records, request) : []);
  }

  /** Moves the model's clock. If the host's has stepped back, what was done ahead of time is undone. */
  setClock({ now, steady, readUntil }: Moment): void {
    if (now < this.clock.now) {
      this.lastHeard &&= Math.min(this.lastHeard, now);
      this.fleet.liveness.rewind(now);
      this.windows.rewind(now);
    }
    this.clock = { now, steady, readUntil };
  }

  /** Moves the waiting events into the store, and returns the state that goes with it. */
  async flush(): Promise<Required<ModelState>> {
    await this.history.flush();
    const { settings, clock, lastHeard } = this;
    return {
      settings,
      clock,
      lastHeard,
      settledUntil: this.outcomes.settledUntil,
      history: this.history.state(),
      ids: this.ids.state(),
      fields: this.fields.state(),
      classes: this.classes.state(),
      thresholds: this.thresholds.uses,
      challengers: this.challengers.state(),
      counts: this.counts.state(),
      diagnostics: this.diagnostics.state(),
      windows: this.windows.state(),
      fleet: this.fleet.state(),
      keys: this.keys.state(),
      positions: this.positions.state(),
      arrivals: this.arrivals.state,
      changedHours: this.changedHours.state(),
    };
  }

  /** Drops history that is older than the model's `keep`, and the windows in it. */
  dropOldHistory(): void {
    const { history, windows } = this;
    const { keep, window } = this.settings;
    const now = Math.min(this.clock.now, this.clock.steady);
    let { cellsNeededFrom } = windows;
    if (keep !== undefined) {
      const firstKept = windows.watermark.grid.firstStart(Math.min(now, history.latest) - window.lateness - keep);
      cellsNeededFrom = Math.max(cellsNeededFrom, firstKept);
      windows.dropBefore(firstKept);
    }
    history.age(now, keep ?? KEEP, cellsNeededFrom);
  }

  /** Revises and closes windows after a command, and drops what has grown old. Returns the windows that closed. */
  async closeWindows(command: Moment & { type?: Command["type"]; backfill?: boolean }): Promise<Bounds[]> {
    const closed = await this.windows.settle(command, { tick: command.type === "tick", backfill: !!command.backfill });
    this.dropOldHistory();
    return closed;
  }
}
