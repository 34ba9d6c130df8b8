// A monitor beside plain lists of all that it has been sent. The lists are the oracle for its answers.

import { expect } from "vitest";
import { maker } from "../../src/accumulators/tasks.js";
import { rebuildStep } from "../../src/monitor/model/rebuild.js";
import { fill } from "./check.js";
import { clock } from "./in-process.js";
import { DAY, HOUR, MINUTE } from "./monitor.js";
import { seeded } from "./simulate.js";

export const TTL = 50.5 * HOUR;
export const CLASSES = ["a", "b", "c"];
const FIELDS = ["country", "channel", "merchant", "amount", "n"];

export function drawing(number) {
  const random = seeded(number);
  const oneOf = (...choices) => choices[Math.floor(random() * choices.length)];
  return { random, oneOf, age: () => Math.floor(random() * oneOf(5 * MINUTE, 3 * HOUR, 3 * DAY, 40 * DAY, 200 * DAY)) };
}

export function eventOf(task, { random, oneOf }, time) {
  const common = {
    time,
    country: oneOf("BR", "DE", "中", ""),
    channel: oneOf("web", "app"),
    merchant: oneOf("m1", "m2", "m3"),
    amount: oneOf(0.5, 10, 64, 250),
    weight: oneOf(undefined, 2, 0.5),
  };
  if (task === "binary") return { ...common, label: oneOf(0, 1), score: Math.round(random() * 100) / 100 };
  const scores = Object.fromEntries(CLASSES.map((name, k) => [name, (3 * Math.floor(random() * 33) + k) / 100]));
  return { ...common, scores, label: task === "multiclass" ? oneOf(...CLASSES) : CLASSES.filter(() => random() < 0.4) };
}

/** A model's config, from the parts that a test varies. Whatever it is not sliced by is a tag. */
export function configOf({ task, by, hasDefault, threshold, edge, timeZone, window, ...rest }) {
  return {
    ...rest,
    task,
    by,
    timeZone,
    window: { ...window, origin: timeZone ? undefined : window.origin },
    tags: FIELDS.filter((field) => !by.includes(field)),
    bands: { amount: [edge] },
    threshold: task === "multiclass" ? undefined : threshold,
    defaultLabel: hasDefault ? { binary: 0, multiclass: "a", multilabel: [] }[task] : undefined,
    labelSampling: "ignore",
    ttl: TTL,
    shards: { timeout: 0 },
  };
}

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class World {
  /** Each has its `labels`, and is `frozen` once only a base holds it. */
  events = [];
  /** The labels that wait, by id. */
  waiting = new Map();
  parts = new Map();
  /** When each request began and ended. */
  requests = [];
  passed = 0;
  clockError = 0;
  hasJumped = false;
  hasNewWindows = false;
  nextId = 0;

  constructor(model, monitor) {
    Object.assign(this, { model, monitor, config: configOf(model) });
  }

  /** The label that counts, "waiting", or undefined. */
  labelOf({ labels, time, frozen }) {
    if (frozen) return frozen.label;
    const settled = time < Math.floor((clock.now() - TTL) / MINUTE) * MINUTE;
    return labels.at(-1)?.label ?? (settled ? this.config.defaultLabel : "waiting");
  }

  /** A field's value as a slice has it. Cells know only the fields and bands that they were made with. */
  valueOf(event, field) {
    const { by, edge } = event.frozen ?? this.model;
    if (event.frozen && !by.includes(field)) return "";
    return field !== "amount" ? event[field] : event.amount < edge ? `..${edge}` : `${edge}..`;
  }

  async send(route, records, began = clock.now()) {
    const { body } = await this.monitor.post(route, records);
    clock.pass(5);
    this.requests.push([began, clock.now() - 2]);
    expect(body).toEqual({ accepted: records.length, rejected: 0, errors: [] });
  }

  /** Finds out which events have aged out, and checks that each may have. */
  async sync() {
    const listed = new Set();
    for (let after = {}; after; ) {
      const { body } = await this.monitor.ask("events", { limit: 150, ...after });
      for (const { n } of body.events) listed.add(n);
      after = body.next && { after: body.next };
    }
    const { keepEvents = 90 * DAY } = this.config;
    for (const event of this.events.filter(({ n, frozen }) => !frozen && !listed.has(n))) {
      expect(clock.now() - Math.max(event.time, event.received)).toBeGreaterThan(keepEvents);
      event.frozen = { ...this.model, label: this.labelOf(event) };
    }
    expect(listed.size).toBe(this.kept.length);
    const oldest = clock.now() - keepEvents + 2 * HOUR;
    for (const [id, labels] of this.waiting) if (labels.at(-1).received < oldest) this.waiting.delete(id);
  }

  get kept() {
    return this.events.filter(({ frozen }) => !frozen);
  }

  async predict({ seed }) {
    await this.sync();
    const draw = drawing(seed);
    const latest = clock.now() - draw.oneOf(0, draw.age());
    const spread = draw.oneOf(() => Math.floor(draw.random() * MINUTE), draw.age);
    const received = clock.now();
    const again = this.kept
      .filter(({ id, time }) => id && time < received && draw.random() < 0.1)
      .map(({ record }) => ({ ...record, label: undefined }));
    const records = Array.from({ length: draw.oneOf(1, 5, 40) }, () => {
      const { label, ...event } = { ...eventOf(this.model.task, draw, latest - spread()), n: this.nextId++ };
      const [id, early] = (draw.random() < 0.5 && this.waiting.entries().next().value) || [`id${event.n}`, []];
      this.waiting.delete(id);
      const hasOwn = early.length === 0 && draw.random() < 0.5;
      const record = {
        ...event,
        id: hasOwn && draw.random() < 0.5 ? undefined : id,
        label: hasOwn ? label : undefined,
      };
      const labels = hasOwn ? [{ label, received, isOwn: true }] : early;
      this.events.push({ ...event, id: record.id, record, labels, received, threshold: this.model.threshold });
      return record;
    });
    await this.send("events", [...records, ...again, ...records.filter(({ id }) => id).slice(0, 2)], received);
  }

  async label({ seed }) {
    await this.sync();
    const draw = drawing(seed);
    const received = clock.now();
    const replace = draw.random() < 0.5;
    const next = () => (replace && draw.random() < 0.3 ? null : eventOf(this.model.task, draw).label);
    const some = this.kept.filter(
      ({ id, labels }) => id && (replace || (labels.at(-1)?.label ?? null) === null) && draw.random() < 0.5,
    );
    const ahead = { id: `early${this.nextId++}`, labels: [] };
    this.waiting.set(ahead.id, ahead.labels);
    const records = [...some, ahead].flatMap(({ id, labels }) => {
      const label = id === ahead.id ? eventOf(this.model.task, draw).label : next();
      const present = labels.at(-1)?.label ?? null;
      if (same(label, present)) return [];
      labels.push({ label, received });
      return { id, label };
    });
    await this.send(`labels?replace=${replace}`, records, received);
  }

  async undo({ seed }) {
    await this.sync();
    const draw = drawing(seed);
    const kind = draw.oneOf("labels", "events");
    const [first = [0, 1], last = first] = [draw.oneOf(...this.requests), draw.oneOf(...this.requests)].sort(
      (a, b) => a?.[0] - b?.[0],
    );
    const ids = draw.random() < 0.4 ? this.kept.flatMap(({ id }) => (id && draw.random() < 0.3 ? id : [])) : undefined;
    const isInRange = ({ received }) => received >= first[0] - 2 && received < last[1];
    if (kind === "events") {
      const gone = this.kept.filter((event) => (ids ? ids.includes(event.id) : isInRange(event)));
      this.events = this.events.filter((event) => !gone.includes(event));
      for (const { id, labels } of gone)
        if (labels.some(({ isOwn }) => !isOwn))
          this.waiting.set(
            id,
            labels.filter(({ isOwn }) => !isOwn),
          );
    } else {
      const stay = (id, labels) =>
        labels.filter((label) => (ids ? !ids.includes(id) : label.isOwn || !isInRange(label)));
      for (const event of this.kept) event.labels = stay(event.id, event.labels);
      for (const [id, labels] of this.waiting)
        if (stay(id, labels).length > 0) this.waiting.set(id, stay(id, labels));
        else this.waiting.delete(id);
    }
    const body = { kind, ...(ids ? { ids } : { receivedFrom: first[0] - 2, receivedTo: last[1] }) };
    const dry = await this.monitor.post("undo", { ...body, dryRun: true });
    expect([dry.status, await this.monitor.post("undo", body)]).toEqual([200, dry]);
  }

  async replica({ seed }) {
    const { task, by, maxBins, maxSlices, window, timeZone, threshold } = this.config;
    if (window.step !== window.duration || timeZone || typeof window.step !== "number") return;
    const draw = drawing(seed);
    const own = draw.oneOf(...this.events.map(({ time }) => time), clock.now() - draw.age());
    const time = Math.min(clock.now(), draw.oneOf(own, [...this.parts.values()].at(-1)?.start ?? own));
    const start = Math.floor((time - window.origin) / window.step) * window.step + window.origin;
    const [shard, end] = [draw.oneOf("one", "two"), start + window.step];
    const some = Array.from({ length: draw.oneOf(1, 30) }, () => {
      const event = eventOf(task, draw, start);
      return { ...event, threshold, isSent: true, frozen: { ...this.model, label: event.label } };
    });
    const banded = some.map((event) => ({ ...event, amount: this.valueOf(event, "amount") }));
    const snapshot = fill(maker({ task, by, maxSlices, options: { maxBins, threshold } })(), banded).toJSON();
    const { status } = await this.monitor.put(shard, { start, end, sequence: this.nextId++, snapshot });
    const isOld = [...this.parts.values()].some((part) => part.start === start && part.since < this.passed);
    expect(isOld ? [200, 410] : [200]).toContain(status);
    if (status === 200) this.parts.set(`${shard} ${start} ${end}`, { start, some, since: this.passed });
  }

  /** Whatever is stale stays so, since the next step comes before the monitor's timer does. */
  async restart({ crash, change }) {
    await this.sync();
    this.hasNewWindows ||= "window" in { ...change } || "timeZone" in { ...change };
    this.model = { ...this.model, ...change };
    this.config = configOf(this.model);
    await this.monitor.restart({ crash, settings: this.config });
  }

  /** Takes a rebuild some way, or to its end. */
  async rebuild({ steps }) {
    const runner = this.monitor.monitor.registry.model("m");
    for (let k = 0; k < steps && runner.durable.isStale; k++)
      await runner.withLock(() => rebuildStep(runner.durable.model));
  }

  async pass({ hours }) {
    clock.pass(hours * HOUR);
    this.passed += hours * HOUR;
    await this.send("labels", []);
  }

  async setClock({ error }) {
    await this.sync();
    clock.jump(error - this.clockError);
    this.clockError = error;
    this.hasJumped ||= error !== 0;
  }
}
