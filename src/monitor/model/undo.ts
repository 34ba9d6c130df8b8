import type { Undo } from "../ingest/commands.js";
import type { IdEntry, IndexedEvent } from "../storage/events/id-index.js";
import { type Label, ORIGINS, truthOf } from "../storage/events/records.js";
import { ALL_TIME, type KeptEvent, type LabelRow, overlaps, type Segment } from "../storage/events/segment.js";
import { SWEEP } from "../storage/expiry-queue.js";
import { yieldIfBusy } from "../yield.js";
import { setWaiting } from "./labels.js";
import type { Model } from "./model.js";

/** What an undo takes out of one segment. */
interface Removal {
  /** The labels that stay, for each event that loses any or is itself undone. */
  histories: Map<number, LabelRow[]>;
  /** The events that lose labels or, if `isGone`, are undone. */
  events: (KeptEvent & { isGone: boolean })[];
  /** When each record that goes was received. */
  received: number[];
}

/** Finds what an undo removes, and removes it. */
export class Undoing {
  /** Without ids it is undefined, and records go by when they were received. */
  private readonly named: Map<number, Set<number>> | undefined;

  constructor(
    private readonly model: Model,
    private readonly undo: Undo,
  ) {
    this.named = undo.ids && new Map();
    for (const id of undo.ids ?? [])
      for (const { segment, index } of model.ids.get(id).events)
        this.named?.set(segment, (this.named.get(segment) ?? new Set<number>()).add(index));
  }

  /** How many records it would remove. */
  async count(): Promise<number> {
    let count = 0;
    for (const segment of this.segments()) {
      count += this.removalFrom(segment, false).received.length;
      await yieldIfBusy();
    }
    for await (const [, entry] of this.waiting())
      count += entry.waiting?.labels.filter((label) => this.takes(label)).length ?? 0;
    return count;
  }

  /** Removes records until there are none or it has passed `budget`, and frees their idempotency keys. Returns how many. */
  async run(budget: number, pause: () => Promise<void>): Promise<number> {
    const { model, undo } = this;
    const received: number[] = [];
    // These go first, since undone events leave labels waiting that are not to go.
    for await (const [id, entry] of this.waiting()) {
      const labels = entry.waiting?.labels ?? [];
      const gone = labels.filter((label) => this.takes(label));
      if (gone.length === 0) continue;
      for (const label of gone) received.push(label.received);
      setWaiting(
        model,
        id,
        entry,
        labels.filter((label) => !gone.includes(label)),
      );
      model.ids.set(id, entry);
      if (received.length >= budget) break;
    }
    for (const segment of this.segments()) {
      if (received.length >= budget) break;
      const removal = this.removalFrom(segment, true);
      if (removal.events.length > 0) await this.remove(segment, removal);
      for (const time of removal.received) received.push(time);
      await pause();
    }
    const times = new Set(received);
    const from = received.reduce((least, time) => Math.min(least, time), undo.received?.from ?? Infinity);
    model.keys.free(undo.kind, from, (time) => times.has(time) || this.isInRange(time));
    return received.length;
  }

  private isInRange(received: number): boolean {
    const { from = Infinity, to = -Infinity } = this.undo.received ?? {};
    return received >= from && received < to;
  }

  /** Whether a label goes. By a range, one that came with its prediction goes only with it. */
  private takes({ received, origin }: Label): boolean {
    if (this.undo.ids) return this.undo.kind === "labels";
    const isOfKind = origin === ORIGINS.events || (origin === ORIGINS.labels && this.undo.kind === "labels");
    return isOfKind && this.isInRange(received);
  }

  private segments(): Segment[] {
    const { received = ALL_TIME, kind } = this.undo;
    return this.model.history.log.segments.filter(({ state }) =>
      this.named
        ? this.named.has(state.id)
        : overlaps(state.labelsReceived, received) || (kind === "events" && overlaps(state.received, received)),
    );
  }

  /** The ids that may have waiting labels which go, each once. */
  private async *waiting(): AsyncGenerator<[string, IdEntry]> {
    const { ids } = this.model;
    const { from = Infinity } = this.undo.received ?? {};
    const candidates = new Set(this.undo.ids);
    // An id is queued by its latest label, which may have come after the range.
    for (const queue of this.undo.ids ? [] : [ids.waiting, ids.forgetting])
      for (const [, id] of queue.since(from)) candidates.add(id);
    for (const [k, id] of [...candidates].entries()) {
      yield [id, ids.get(id)];
      if (k % SWEEP === 0) await yieldIfBusy();
    }
  }

  private removalFrom(segment: Segment, withIds: boolean): Removal {
    const named = this.named?.get(segment.state.id);
    const removal: Removal = { histories: segment.histories(), events: [], received: [] };
    const visit = (event: KeptEvent): void => {
      if (named && !named.has(event.index)) return;
      const isGone = this.undo.kind === "events" && (named !== undefined || this.isInRange(event.received));
      const labels = removal.histories.get(event.index) ?? [];
      const gone = labels.filter((label) => this.takes(label));
      if (!isGone && gone.length === 0) return;
      removal.events.push({ ...event, isGone });
      removal.received.push(...[...gone, ...(isGone ? [event] : [])].map(({ received }) => received));
      removal.histories.set(
        event.index,
        labels.filter((label) => !gone.includes(label)),
      );
    };
    segment.scan([ALL_TIME], visit, { withIds });
    return removal;
  }

  private async remove(segment: Segment, { histories, events }: Removal): Promise<void> {
    const { model } = this;
    const { ids, indexer, outcomes, history, diagnostics } = model;
    await ids.prefetch(events.flatMap(({ id }) => id ?? []))();
    for (const [k, event] of events.entries()) {
      const { id, index, time, isGone } = event;
      const [before, labels] = [outcomes.of(event, event.truth), histories.get(index) ?? []];
      if (isGone) {
        indexer.remove(event, before);
        histories.delete(index);
        if (diagnostics.differing?.id === id) diagnostics.differing = undefined;
      } else indexer.change(event, before, outcomes.of(event, truthOf(labels)));
      if (id === undefined) continue;
      const entry = ids.get(id);
      const isIt = (kept: IndexedEvent): boolean => kept.time === time;
      entry.events = entry.events.flatMap((kept) =>
        !isIt(kept) ? kept : isGone ? [] : { ...kept, truth: truthOf(labels) },
      );
      const left = isGone ? labels.filter(({ origin }) => origin !== ORIGINS.prediction) : [];
      if (left.length > 0)
        setWaiting(model, id, entry, [
          ...(entry.waiting?.labels ?? []),
          ...left.map(({ index: _, ...label }) => ({ ...label, time })),
        ]);
      ids.set(id, entry);
      if (k % SWEEP === 0) await yieldIfBusy();
    }
    segment.setLabels(histories.values());
    const gone = new Set(events.flatMap(({ index, isGone }) => (isGone ? index : [])));
    if (gone.size > 0) history.log.remove(segment, gone);
  }
}
