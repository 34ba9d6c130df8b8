import { idOf, sliceKey } from "../../accumulators/fields.js";
import { overallOf, restore } from "../../accumulators/restore.js";
import { type BuiltIn, maker } from "../../accumulators/tasks.js";
import type { Snapshot } from "../../accumulators/types.js";
import { InvalidEventError } from "../../base/errors.js";
import { ExpiringMap, type ExpiringMapState } from "../../base/expiring-map.js";
import type { MergeUpdate } from "../../operators/merged-metrics.js";
import { type Identified, LabelJoin, type LabelJoinState, type LabelRecord } from "../../stream/join/label-join.js";
import type { ModelSettings } from "../config.js";
import { Refusal } from "../refusal.js";
import { Fleet, type FleetState } from "./fleet.js";
import { ModelWindows, type ModelWindowsState } from "./model-windows.js";
import { Observations } from "./observations.js";
import { arrivalOrOwnTime, type Fields, fieldsOf, MAX_SKEW } from "./records.js";

/** How long an idempotency key is remembered, and how many of a model's latest are. */
const KEY_TTL = 86_400_000;
const MAX_KEYS = 200_000;
/** How many errors a reply lists, and how many are remembered for a repeat of the request. */
const MAX_ERRORS = 1000;
const MAX_REMEMBERED_ERRORS = 10;

/** The answer to a POST. `index` is a record's position, from 0. */
export interface Reply {
  accepted: number;
  rejected: number;
  errors: { index: number; message: string }[];
}

type Waiting = Fields & Identified & { time: number };

/** A model as JSON data. */
export interface ModelState {
  settings: ModelSettings;
  total: Snapshot;
  windows: ModelWindowsState;
  join: LabelJoinState<Waiting, LabelRecord>;
  fleet: FleetState;
  keys: ExpiringMapState<[digest: string, reply: Reply]>;
  counts: Model["counts"];
  lastHeard: number | null;
}

/** All that the monitor knows of one model. It has no clock: the same calls always give the same state. */
export class Model {
  readonly total: Observations;
  readonly windows: ModelWindows;
  readonly join: LabelJoin<Waiting, LabelRecord>;
  readonly fleet: Fleet;
  /** Records refused, and events or shard windows that came too late for their windows. */
  readonly counts = { rejected: 0, late: 0 };
  /** When a prediction or a shard last came. */
  lastHeard: number | null;
  private readonly keys = new ExpiringMap<[digest: string, reply: Reply]>();
  private readonly make: () => BuiltIn;
  private readonly named: string[];

  constructor(
    readonly settings: ModelSettings,
    state?: ModelState,
  ) {
    this.make = maker(settings.recipe);
    this.named = ["label", "prediction", "id", "scores", ...settings.recipe.by];
    this.total = state ? Observations.restore(state.total) : new Observations(this.make());
    this.fleet = new Fleet(settings, state?.fleet);
    this.windows = new ModelWindows(settings, this.fleet, state?.windows);
    this.join = new LabelJoin(settings, (event) => this.observe(event, event.time as number, undefined, true));
    this.lastHeard = state?.lastHeard ?? null;
    if (!state) return;
    this.join.load(state.join);
    this.keys.load(state.keys);
    Object.assign(this.counts, state.counts);
  }

  /** The events of the whole stream, and the running totals of the shards. */
  accumulator(): BuiltIn {
    const own = this.total.quality;
    return this.fleet.totals.runCount === 0 ? own : this.fleet.totals.result().accumulator.merge(own);
  }

  /** The reply that a key had, if it is remembered. Throws if it came with another body. */
  recall(key: string, digest: string, now: number): Reply | undefined {
    this.keys.trim(now, KEY_TTL, MAX_KEYS);
    const [known, reply] = this.keys.get(key) ?? [];
    if (reply && known !== digest) throw new Refusal(409, "This Idempotency-Key was used with another body.");
    return reply;
  }

  remember(key: string, digest: string, reply: Reply, now: number): void {
    this.recall(key, digest, now);
    this.keys.add(key, [digest, { ...reply, errors: reply.errors.slice(0, MAX_REMEMBERED_ERRORS) }], now);
  }

  /** Throws if these records would make more wait than may. The library would push out the oldest, and lose them. */
  checkRoom(side: "events" | "labels", records: readonly unknown[], now: number): void {
    this.join.expire(now);
    const { maxPending } = this.settings;
    const room = maxPending - this.join.waiting[side === "events" ? "predictions" : "labels"];
    if (records.length <= room) return;
    const waiters = (records as (Fields | null)[]).filter(
      (record) => record?.id !== undefined && (side === "labels" || (record.label ?? null) === null),
    );
    if (new Set(waiters.map((record) => String(record?.id)).filter((id) => this.join.wouldWait(id))).size <= room)
      return;
    throw new Refusal(
      429,
      `More than maxPending, ${maxPending}, ${side === "events" ? "predictions" : "labels"} would be waiting. Raise it, or shorten ttl.`,
    );
  }

  /** Counts each good record, and lists the bad. */
  ingest(side: "events" | "labels", records: readonly unknown[], now: number): Reply {
    const reply: Reply = { accepted: 0, rejected: 0, errors: [] };
    for (let index = 0; index < records.length; index++) {
      try {
        const fields = fieldsOf(records[index], this.named);
        if (side === "events") this.addEvent(fields, now);
        else this.addLabel(fields, now);
        reply.accepted++;
      } catch (error) {
        if (!(error instanceof InvalidEventError)) throw error;
        if (++reply.rejected <= MAX_ERRORS) reply.errors.push({ index, message: error.message });
      }
    }
    this.counts.rejected += reply.rejected;
    if (side === "events" && reply.accepted > 0) this.lastHeard = now;
    return reply;
  }

  /** Throws unless a shard's snapshot is whole, and of this model's kind and options. */
  checkShard({ snapshot, start }: MergeUpdate, now: number): void {
    this.total.quality.clone().merge(restore<BuiltIn>(snapshot));
    if ((start ?? 0) > now + MAX_SKEW)
      throw new Refusal(400, `start ${start} is more than an hour ahead of the monitor's clock.`);
  }

  putShard(update: MergeUpdate, now: number): "counted" | "repeat" | "late" {
    const outcome = this.windows.isGone(update) ? "late" : this.fleet.put(update, now);
    if (outcome === "late") this.counts.late++;
    this.lastHeard = now;
    return outcome;
  }

  state(): ModelState {
    const { settings, counts, lastHeard } = this;
    const parts = {
      windows: this.windows.state(),
      join: this.join.state(),
      fleet: this.fleet.state(),
      keys: this.keys.state(),
    };
    return { settings, total: this.total.toJSON(), ...parts, counts, lastHeard };
  }

  private addEvent(event: Fields, now: number): void {
    const time = arrivalOrOwnTime(event, now);
    const classes = overallOf(this.total.quality).predict(event);
    if (event.label !== undefined && event.label !== null) {
      this.observe(event, time, classes, true);
    } else {
      if (event.id === undefined)
        throw new InvalidEventError("label", undefined, "is missing, and there is no id to wait for it by.");
      const { by } = this.settings.recipe;
      sliceKey(event, by);
      const kept = ["prediction", "score", "scores", "weight", ...by].filter((field) => Object.hasOwn(event, field));
      const waiting = { ...Object.fromEntries(kept.map((field) => [field, event[field]])), id: idOf(event.id), time };
      if (this.join.addPrediction(waiting, classes, now) === "duplicate") return;
      this.observe(event, time, classes, false);
    }
    this.windows.heard(time, now);
  }

  private addLabel({ id, label }: Fields, now: number): void {
    // A label that has to wait is checked now, while its sender can still be told.
    if (this.join.wouldWait(idOf(id))) overallOf(this.total.quality).checkLabel(label);
    this.join.addLabel({ id: idOf(id), label }, now);
  }

  private observe(event: Fields, time: number, classes: string[] | undefined, labelled: boolean): void {
    const observation = { event, classes, labelled };
    this.total.add(observation);
    if (!this.windows.add(observation, time)) this.counts.late++;
  }
}
