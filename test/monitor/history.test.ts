// Whatever has happened to a monitor, each of its answers equals a count of the raw events.

import fc from "fast-check";
import { expect, test } from "vitest";
import { maker } from "../../src/accumulators/tasks.js";
import { expectClose, expectWithin, fill } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clock, clockAt, monitorWith } from "../support/in-process.js";
import { DAY, HOUR, MINUTE } from "../support/monitor.js";
import { seeded } from "../support/simulate.js";

const { subfolder } = scratch();
const START = Date.UTC(2025, 5, 10, 11, 22, 33);
/** Time passes in whole hours, so nothing is ever near its ttl. */
const TTL = 50.5 * HOUR;
const CLASSES = ["a", "b", "c"];

const models = fc.record({
  task: fc.constantFrom("binary", "binary", "multiclass", "multilabel"),
  by: fc.constantFrom([], ["country"], ["country", "channel"]),
  // Four bins make a cell of a few events heavy, so that folded cells and rows both occur.
  maxBins: fc.constantFrom(4, 64),
  maxSlices: fc.constantFrom(undefined, undefined, 3),
  keep: fc.constantFrom(undefined, 20 * DAY),
  window: fc
    .tuple(
      fc.constantFrom(
        { duration: MINUTE, step: MINUTE },
        { duration: HOUR, step: HOUR },
        { duration: DAY, step: DAY, origin: 3 * HOUR },
        { duration: 7 * MINUTE, step: 7 * MINUTE },
        { duration: 25 * MINUTE, step: 10 * MINUTE },
        { duration: 2 * HOUR, step: MINUTE },
      ),
      fc.constantFrom(2, 12),
    )
    .map(([shape, history]) => ({ origin: 0, ...shape, history, retain: 0 })),
});
const seed = fc.nat();
const steps = fc.array(
  fc.oneof(
    { weight: 5, arbitrary: fc.record({ do: fc.constant("events"), seed }) },
    { weight: 3, arbitrary: fc.record({ do: fc.constant("labels"), seed }) },
    { weight: 2, arbitrary: fc.record({ do: fc.constant("replica"), seed }) },
    { weight: 2, arbitrary: fc.record({ do: fc.constant("check"), seed }) },
    { weight: 2, arbitrary: fc.record({ do: fc.constant("restart"), crash: fc.boolean() }) },
    { weight: 2, arbitrary: fc.record({ do: fc.constant("pass"), hours: fc.constantFrom(1, 24, 24 * 30) }) },
    fc.record({ do: fc.constant("setClock"), error: fc.constantFrom(0, 0, -10 * MINUTE, 3 * HOUR, 365 * DAY) }),
  ),
  { minLength: 5, maxLength: 30, size: "max" },
);

function drawing(number) {
  const random = seeded(number);
  const oneOf = (...choices) => choices[Math.floor(random() * choices.length)];
  return { random, oneOf, age: () => Math.floor(random() * oneOf(5 * MINUTE, 3 * HOUR, 3 * DAY, 40 * DAY, 200 * DAY)) };
}

function eventOf(task, { random, oneOf }, time) {
  const common = {
    time,
    country: oneOf("BR", "DE", "中", ""),
    channel: oneOf("web", "app"),
    weight: oneOf(undefined, 2, 0.5),
  };
  if (task === "binary") return { ...common, label: oneOf(0, 1), score: Math.round(random() * 100) / 100 };
  const scores = Object.fromEntries(CLASSES.map((name, k) => [name, (3 * Math.floor(random() * 33) + k) / 100]));
  return { ...common, scores, label: task === "multiclass" ? oneOf(...CLASSES) : CLASSES.filter(() => random() < 0.4) };
}

function isRight({ label, score, scores }) {
  if (scores === undefined) return label === +(score >= 0.5);
  if (Array.isArray(label)) return label.join() === CLASSES.filter((name) => scores[name] >= 0.5).join();
  return scores[label] === Math.max(...Object.values(scores));
}

const weightOf = (some) => some.reduce((sum, { weight = 1 }) => sum + weight, 0);

function expectCount(report, some) {
  expectClose(report, { count: some.length, accuracy: weightOf(some.filter(isRight)) / weightOf(some) }, 1e-9);
  if (report.kind !== "binary") return;
  const [negatives, positives] = [0, 1].map((side) => some.filter(({ label }) => label === side));
  const beaten = (by) =>
    (weightOf(negatives.filter(({ score }) => score < by)) + weightOf(negatives.filter(({ score }) => score <= by))) /
    2;
  const auc =
    positives.reduce((sum, { score, weight = 1 }) => sum + weight * beaten(score), 0) /
    weightOf(positives) /
    weightOf(negatives);
  if (Number.isNaN(auc)) expect(report.auc.value).toBeNull();
  else expectWithin(report.auc, auc, 1e-9);
}

function expectReport(report, some, by) {
  if (by.length === 0) return expectCount(report, some);
  const keyOf = (event) => (by.length === 1 ? event[by[0]] : JSON.stringify(by.map((field) => event[field])));
  expectCount(report.overall, some);
  const slices = Object.entries(report.slices);
  expect(slices.reduce((sum, [, { count }]) => sum + count, report.overflow.count)).toBe(some.length);
  for (const [key, slice] of slices) {
    const own = some.filter((event) => keyOf(event) === key);
    if (slice.partial) expect([slice.count <= own.length, report.overflow.count > 0]).toEqual([true, true]);
    else expectCount(slice, own);
  }
}

/** A monitor beside plain lists of all that it has been sent. */
class World {
  predictions = [];
  /** Labels that wait, with the hour at which they came. */
  early = [];
  parts = new Map();
  uptime = 0;
  clockError = 0;
  hasJumped = false;
  nextId = 0;

  constructor(model, clock, monitor) {
    Object.assign(this, { model, clock, monitor });
  }

  async send(route, records) {
    expect((await this.monitor.post(route, records)).body).toEqual({
      accepted: records.length,
      rejected: 0,
      errors: [],
    });
  }

  isWaiting = ({ labelled, since }) => !labelled && this.uptime - since < TTL;

  async events({ seed }) {
    const draw = drawing(seed);
    const latest = clock.now() - draw.oneOf(0, draw.age());
    const spread = draw.oneOf(() => Math.floor(draw.random() * MINUTE), draw.age);
    const records = Array.from({ length: draw.oneOf(1, 5, 40) }, () => {
      const event = eventOf(this.model.task, draw, latest - spread());
      const first = draw.random() < 0.5 ? this.early.shift() : undefined;
      const [id, hasOwn] = [first?.id ?? this.nextId++, !first && draw.random() < 0.5];
      const labelled = hasOwn || (first !== undefined && this.isWaiting(first));
      this.predictions.push({ ...event, label: first?.label ?? event.label, id, labelled, since: this.uptime });
      return hasOwn ? event : { ...event, id, label: undefined };
    });
    await this.send("events", records);
  }

  async labels({ seed }) {
    const draw = drawing(seed);
    const some = this.predictions.filter((each) => this.isWaiting(each) && draw.random() < 0.6);
    for (const each of some) each.labelled = true;
    const ahead = { id: this.nextId++, label: eventOf(this.model.task, draw).label, since: this.uptime };
    this.early.push(ahead);
    await this.send(
      "labels",
      [...some, ...some.slice(0, 1), ahead].map(({ id, label }) => ({ id, label })),
    );
  }

  async replica({ seed }) {
    const { task, by, maxBins, maxSlices, window } = this.model;
    if (window.step !== window.duration) return;
    const draw = drawing(seed);
    const own = draw.oneOf(...this.predictions.map(({ time }) => time), clock.now() - draw.age());
    const time = Math.min(clock.now(), draw.oneOf(own, [...this.parts.values()].at(-1)?.start ?? own));
    const start = Math.floor((time - window.origin) / window.step) * window.step + window.origin;
    const shard = draw.oneOf("one", "two");
    const some = Array.from({ length: draw.oneOf(1, 30) }, () => eventOf(task, draw, start));
    const snapshot = fill(maker({ task, by, maxSlices, options: { maxBins } })(), some).toJSON();
    const { status } = await this.monitor.put(shard, {
      start,
      end: start + window.step,
      sequence: this.nextId++,
      snapshot,
    });
    const isOld = [...this.parts.values()].some((part) => part.start === start && part.since < this.uptime);
    expect(isOld ? [200, 410] : [200]).toContain(status);
    if (status === 200) this.parts.set(`${shard} ${start}`, { start, some, since: this.uptime });
  }

  restart({ crash }) {
    return this.monitor.restart({ crash });
  }

  async pass({ hours }) {
    this.clock.pass(hours * HOUR);
    this.uptime += hours * HOUR;
    // A crash forgets the time since the last request, which only ever makes a record wait longer.
    await this.send("labels", []);
  }

  setClock({ error }) {
    this.clock.jump(error - this.clockError);
    this.clockError = error;
    this.hasJumped ||= error !== 0;
  }

  /** What happened in a range, in the slices that `query` asks for. */
  during(from, to, query) {
    const matches = (event) =>
      event.time >= from &&
      event.time < to &&
      this.model.by.every((field) => (query[`slice.${field}`] ?? event[field]) === event[field]);
    const own = this.predictions.filter(matches);
    const sent =
      from === -Infinity && to === Infinity ? [] : [...this.parts.values()].flatMap(({ some }) => some.filter(matches));
    const labelled = [...own.filter((each) => each.labelled), ...sent];
    const coverage = {
      predictions: own.length + sent.length,
      labelled: labelled.length,
      waiting: own.filter(this.isWaiting).length,
    };
    const scoreOf = ({ score, scores }) => score ?? Math.max(...Object.values(scores));
    const scored = this.model.task === "multilabel" ? [] : own.toSorted((a, b) => scoreOf(a) - scoreOf(b));
    // Scores are hundredths, so each has a bin of its own.
    const quantile = (share) =>
      scoreOf(scored.find((_, k) => weightOf(scored.slice(0, k + 1)) >= share * weightOf(scored)));
    const scoreQuantiles = scored.length === 0 ? [] : [0.1, 0.5, 0.9].map(quantile);
    return { labelled, traffic: { count: own.length, scoreQuantiles }, coverage };
  }

  /** An answer may be partial only for a reason that holds. */
  isPartial({ partial }, from) {
    if (partial === null) return false;
    const holds = {
      "not-kept": from < START + this.uptime * 2 + HOUR - (this.model.keep ?? 400 * DAY),
      overflow: this.model.maxSlices !== undefined,
      clock: this.hasJumped,
    };
    expect(partial.split("; ").filter((doubt) => !holds[doubt.split(":")[0]])).toEqual([]);
    return true;
  }

  async check({ seed }) {
    const draw = drawing(seed);
    const { by } = this.model;
    const query = Object.fromEntries(
      by.flatMap((field) => (draw.random() < 0.4 ? [[`slice.${field}`, eventOf("binary", draw)[field]]] : [])),
    );
    const regrouped = by.length > 0 && draw.random() < 0.4 ? { ...query, by: draw.oneOf(...by) } : query;
    const groups = regrouped.by ? [regrouped.by] : by;
    const { ask } = this.monitor;
    const allTime = await ask("report", regrouped);
    if (!this.isPartial(allTime, Infinity))
      expectReport(allTime.body, this.during(-Infinity, Infinity, query).labelled, groups);

    const near = () =>
      draw.oneOf(clock.now() - draw.age(), draw.oneOf(START, ...this.predictions.map(({ time }) => time)));
    for (let k = 0; k < 4; k++) {
      const [from, last] = [near(), near()].sort((a, b) => a - b);
      const answer = await ask("report", { ...regrouped, from, to: last + 1 });
      const [start, end] = answer.range?.split("/").map(Date.parse) ?? [from, last + 1];
      expect([from - start, end - last - 1].every((moved) => moved >= 0 && moved < 1.1 * DAY)).toBe(true);
      const { labelled } = this.during(start, end, query);
      if (this.isPartial(answer, start))
        expect((answer.body.overall ?? answer.body).count).toBeLessThanOrEqual(labelled.length);
      else expectReport(answer.body, labelled, groups);
    }

    const from = near();
    const step = draw.oneOf(MINUTE, 100 * MINUTE, DAY, 9 * DAY);
    const series = await ask("windows", { ...regrouped, from, to: from + 5 * step, step });
    expect(series.body.slice(1).map(({ start }) => start)).toEqual(series.body.slice(0, -1).map(({ end }) => end));
    expect(series.body[0].start <= from && series.body.at(-1).end >= from + 5 * step).toBe(true);
    const listed = await ask("windows", regrouped);
    const items = [
      ...(this.isPartial(series, series.body[0].start) ? [] : series.body),
      ...(this.isPartial(listed, Infinity) ? [] : listed.body),
    ];
    for (const { start, end, report, traffic, coverage } of items) {
      const { labelled, ...counts } = this.during(start, end, query);
      expectReport(report, labelled, groups);
      expectClose({ traffic, coverage }, counts);
    }
    const newest = Math.max(...this.predictions.map(({ time }) => time));
    if (newest > -Infinity && newest <= clock.now()) expect(listed.body.some(({ end }) => end > newest)).toBe(true);
  }
}

test("every query equals a count of the raw events, through late labels, replicas, restarts and clock steps", async () => {
  await fc.assert(
    fc.asyncProperty(models, steps, async (model, all) => {
      const clock = clockAt(START);
      const monitor = await monitorWith({ ...model, ttl: TTL, shards: { timeout: 0 } }, { state: subfolder() });
      const world = new World(model, clock, monitor);
      for (const step of [...all, { do: "check", seed: 1 }, { do: "restart" }, { do: "check", seed: 2 }])
        await world[step.do](step);
      expect(monitor.notices).toEqual([]);
      await monitor.monitor.close();
    }),
    { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 3), endOnFailure: true },
  );
}, 3_600_000);
