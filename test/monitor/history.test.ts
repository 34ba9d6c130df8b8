// Whatever has happened to a monitor, each of its answers equals a count of the raw events.

import fc from "fast-check";
import { expect, test } from "vitest";
import { expectClose, expectWithin } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { clock, clockAt, monitorWith } from "../support/in-process.js";
import { DAY, HOUR, MINUTE } from "../support/monitor.js";
import { CLASSES, configOf, drawing, eventOf, World } from "../support/world.js";

const { subfolder } = scratch();
const START = Date.UTC(2025, 5, 10, 11, 22, 3);

/** What a restart may change. */
const CHANGEABLE = {
  by: fc.constantFrom([], ["country"], ["country", "channel"], ["amount", "country"]),
  edge: fc.constantFrom(10, 100),
  threshold: fc.constantFrom(0.5, 0.3),
  hasDefault: fc.boolean(),
  timeZone: fc.constantFrom(undefined, undefined, "Europe/Berlin", "Asia/Kathmandu"),
  window: fc
    .tuple(
      fc.constantFrom(
        { duration: MINUTE, step: MINUTE },
        { duration: HOUR, step: HOUR },
        { duration: DAY, step: DAY, origin: 3 * HOUR },
        { duration: 7 * MINUTE, step: 7 * MINUTE },
        { duration: 25 * MINUTE, step: 10 * MINUTE },
        { duration: 2 * HOUR, step: MINUTE },
        { duration: "1mo", step: "1mo" },
      ),
      fc.constantFrom(2, 12),
    )
    .map(([shape, history]) => ({ origin: 0, ...shape, history, retain: 0 })),
};
const models = fc.record({
  ...CHANGEABLE,
  task: fc.constantFrom("binary", "binary", "multiclass", "multilabel"),
  // Four bins make a cell of a few events heavy, so that folded cells and rows both occur.
  maxBins: fc.constantFrom(4, 64),
  maxSlices: fc.constantFrom(undefined, undefined, 3),
  keep: fc.constantFrom(undefined, 20 * DAY),
  // Time passes in whole hours, so nothing is ever near this.
  keepEvents: fc.constantFrom(undefined, 3 * DAY + 7 * MINUTE),
});
const seed = fc.nat();
const step = (weight, name, fields = { seed }) => ({
  weight,
  arbitrary: fc.record({ do: fc.constant(name), ...fields }),
});
const steps = fc.array(
  fc.oneof(
    step(6, "predict"),
    step(4, "label"),
    step(2, "undo"),
    step(1, "replica"),
    step(2, "check"),
    step(1, "restart", { crash: fc.boolean() }),
    step(2, "restart", { crash: fc.boolean(), change: fc.record(CHANGEABLE, { requiredKeys: [] }) }),
    step(3, "rebuild", { steps: fc.constantFrom(2, 20, Infinity) }),
    step(3, "pass", { hours: fc.constantFrom(1, 24, 24 * 30) }),
    step(1, "setClock", { error: fc.constantFrom(0, 0, -10 * MINUTE, 3 * HOUR, 365 * DAY) }),
  ),
  { minLength: 5, maxLength: 30, size: "max" },
);

function isRight({ label, score, scores, threshold }) {
  if (scores === undefined) return label === +(score >= threshold);
  if (Array.isArray(label)) return label.join() === CLASSES.filter((name) => scores[name] >= threshold).join();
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

/** The same for a part whose later events may be provisional. It has only those if it has no others. */
function expectSettled(report, some) {
  const settled = some.filter(({ time }) => time < (report.provisional?.from ?? Infinity));
  if (report.provisional) expect(report.provisional.labelled).toBe(some.length - settled.length);
  if (settled.length > 0 || !report.provisional) expectCount(report, settled);
  else expect(report).toMatchObject({ count: some.length, withheld: { code: "not-settled" } });
}

/** Asks a world's monitor one question over many ranges. */
class Check {
  constructor(world, draw) {
    const { by } = world.model;
    const fields = draw.random() < 0.3 ? ["country", "merchant", "amount"] : by;
    const example = eventOf("binary", draw);
    const only = fields.filter(() => draw.random() < 0.4).map((field) => [field, world.valueOf(example, field)]);
    const grouping = fields.length > 0 && draw.random() < 0.4 ? { by: draw.oneOf(...fields) } : {};
    const weighing = fields !== by && draw.random() < 0.5 ? { weight: "amount" } : {};
    const slices = Object.fromEntries(only.map(([field, value]) => [`slice.${field}`, value]));
    const query = { ...slices, ...grouping, ...weighing };
    const needsEvents =
      [...only.map(([field]) => field), query.by].some((field) => field && !by.includes(field)) || !!query.weight;
    Object.assign(this, { world, draw, only, slices, query, needsEvents, groups: query.by ? [query.by] : by });
    const sent = [...world.parts.values()].flatMap(({ some }) => some);
    this.all = [...world.events, ...sent];
    this.hasBase = this.all.some(({ frozen }) => frozen);
  }

  /** What happened in a range, in the slices that the query asks for. */
  during(from, to) {
    const { world, query } = this;
    const all = this.all
      .filter(({ time, isSent }) => time >= from && time < to && !(isSent && from === -Infinity))
      .filter((event) => this.only.every(([field, value]) => world.valueOf(event, field) === value))
      .map((event) => ({
        ...event,
        label: world.labelOf(event),
        weight: (event.weight ?? 1) * (query.weight ? event.amount : 1),
      }));
    const own = all.filter(({ isSent }) => !isSent);
    const labelled = all.filter(({ label }) => label !== undefined && label !== "waiting");
    const coverage = {
      predictions: all.length,
      labelled: labelled.length,
      waiting: own.filter(({ label }) => label === "waiting").length,
    };
    const scoreOf = ({ score, scores }) => score ?? Math.max(...Object.values(scores));
    const scored = world.model.task === "multilabel" ? [] : own.toSorted((a, b) => scoreOf(a) - scoreOf(b));
    // Scores are hundredths, so each has a bin of its own.
    const quantile = (share) =>
      scoreOf(scored.find((_, k) => weightOf(scored.slice(0, k + 1)) >= share * weightOf(scored)));
    const scoreQuantiles = scored.length === 0 ? [] : [0.1, 0.5, 0.9].map(quantile);
    return { own, labelled, traffic: { count: own.length, scoreQuantiles }, coverage };
  }

  expectReport(report, some) {
    const { groups, world } = this;
    const { provisional } = report.overall ?? report;
    const waits = this.all.some((event) => !event.isSent && world.labelOf(event) === "waiting");
    if (provisional) expect([world.model.hasDefault, waits]).toEqual([true, true]);
    if (groups.length === 0) return expectSettled(report, some);
    const keyOf = (event) => groups.map((field) => world.valueOf(event, field));
    expectSettled(report.overall, some);
    const slices = Object.entries(report.slices);
    if (!provisional)
      expect(slices.reduce((sum, [, { count }]) => sum + count, report.overflow.count)).toBe(some.length);
    for (const [key, slice] of slices) {
      const own = some.filter(
        (event) => (groups.length === 1 ? keyOf(event)[0] : JSON.stringify(keyOf(event))) === key,
      );
      if (slice.partial) expect([slice.count <= own.length, report.overflow.count > 0]).toEqual([true, true]);
      else expectSettled(slice, own);
    }
  }

  /** An answer may be refused, or partial, only for a reason that holds. */
  isInexact({ status, partial, body }, from) {
    const { model, passed, hasJumped } = this.world;
    if (status !== 200) {
      expect([status, this.needsEvents, this.hasBase, body.error]).toEqual([
        400,
        true,
        true,
        expect.stringContaining("aged out"),
      ]);
      return true;
    }
    const holds = {
      "not-kept": from < START + passed * 2 + HOUR - (model.keep ?? 400 * DAY),
      overflow: model.maxSlices !== undefined && this.hasBase,
      clock: hasJumped && this.hasBase,
    };
    expect(partial?.split("; ").filter((doubt) => !holds[doubt.split(":")[0]]) ?? []).toEqual([]);
    return partial !== null;
  }

  near() {
    const { draw, all } = this;
    return draw.oneOf(clock.now() - draw.age(), draw.oneOf(START, ...all.map(({ time }) => time)));
  }

  async reports() {
    const { ask } = this.world.monitor;
    const allTime = await ask("report", this.query);
    if (!this.isInexact(allTime, Infinity)) this.expectReport(allTime.body, this.during(-Infinity, Infinity).labelled);
    for (let k = 0; k < 4; k++) {
      const [from, last] = [this.near(), this.near()].sort((a, b) => a - b);
      const answer = await ask("report", { ...this.query, from, to: last + 1 });
      const [start, named] = answer.range?.split("/").map(Date.parse) ?? [from, last + 1];
      // The header ends where the provisional part starts, and the traffic's says where that ends.
      const isCut = (answer.body.overall ?? answer.body).provisional?.from === named;
      const whole = isCut ? (await ask("traffic", { from, to: last + 1 })).range : answer.range;
      const end = whole ? Date.parse(whole.split("/")[1]) : last + 1;
      // A bound moves only outwards, and only to take in the cell of an event that is not kept.
      const isInBase = this.all.some(({ time, frozen }) => frozen && time >= start && time < end);
      expect([start <= from, end > last, whole === null || isInBase]).toEqual([true, true, true]);
      if (!this.isInexact(answer, start)) this.expectReport(answer.body, this.during(start, end).labelled);
    }
  }

  async windows() {
    const { ask } = this.world.monitor;
    const [from, step] = [this.near(), this.draw.oneOf(MINUTE, 100 * MINUTE, DAY, 9 * DAY)];
    const [series, listed] = [
      await ask("windows", { ...this.query, from, to: from + 5 * step, step }),
      await ask("windows", this.query),
    ];
    if (series.status === 200) {
      expect(series.body.slice(1).map(({ start }) => start)).toEqual(series.body.slice(0, -1).map(({ end }) => end));
      expect(series.body[0].start <= from && series.body.at(-1).end >= from + 5 * step).toBe(true);
    }
    const items = [
      ...(this.isInexact(series, series.body[0]?.start) ? [] : series.body),
      ...(this.isInexact(listed, -Infinity) ? [] : listed.body),
    ];
    for (const { start, end, report, traffic, coverage, shards } of items) {
      // A replica's window that is not one of the model's has only the replica's events.
      if (shards && this.world.hasNewWindows) continue;
      const { own: _, labelled, ...counts } = this.during(start, end);
      this.expectReport(report, labelled);
      if (this.world.model.hasDefault && coverage.waiting > 0)
        expect(report.overall ?? report).toHaveProperty("provisional");
      expectClose({ traffic, coverage }, counts);
    }
    const newest = Math.max(...this.world.events.map(({ time }) => time));
    if (listed.status === 200 && !this.hasBase && !this.world.hasJumped && newest > clock.now() - DAY)
      expect(listed.body.some(({ end }) => end > newest)).toBe(true);
  }

  async examples() {
    const [from, last] = [this.near(), this.near()].sort((a, b) => a - b);
    const { body } = await this.world.monitor.ask("events", { ...this.slices, from, to: last + 1, limit: 2000 });
    const kept = this.during(from, last + 1).own.filter(({ frozen }) => !frozen);
    const rowOf = ({ n, id = null, time, label = null, merchant }) => ({
      n,
      id,
      time,
      merchant,
      label: label === "waiting" ? null : label,
    });
    expect(body.events.map(({ time }) => time)).toEqual(kept.map(({ time }) => time).sort((a, b) => b - a));
    expect(body.events.map(rowOf).sort((a, b) => a.n - b.n)).toEqual(kept.map(rowOf));
  }

  async counts() {
    const { world } = this;
    const labels = world.events.filter(({ record }) => record.label === undefined).map((event) => world.labelOf(event));
    const [waiting, unmatched] = ["waiting", undefined].map(
      (which) => labels.filter((label) => label === which).length,
    );
    expect((await world.monitor.get()).coverage).toMatchObject({
      predictions: labels.length,
      labelled: labels.length - waiting - unmatched,
      waiting: { predictions: waiting },
      unmatched: { predictions: unmatched },
    });
  }
}

async function check(world, { seed }) {
  await world.sync();
  const checking = new Check(world, drawing(seed));
  for (const part of ["reports", "windows", "examples", "counts"]) await checking[part]();
}

const LAST = [
  { do: "check", seed: 1 },
  { do: "rebuild", steps: Infinity },
  { do: "restart" },
  { do: "check", seed: 2 },
];

test("every query equals a count of the raw events, through corrections, undos, new configs, rebuilds, ageing, crashes and clock steps", async () => {
  await fc.assert(
    fc.asyncProperty(models, steps, async (model, all) => {
      clockAt(START);
      const monitor = await monitorWith(configOf(model), { state: subfolder() });
      const world = new World(model, monitor);
      for (const step of [...all, ...LAST]) await (step.do === "check" ? check(world, step) : world[step.do](step));
      expect(monitor.notices.filter((notice) => !notice.includes("rebuilds the cells"))).toEqual([]);
      await monitor.monitor.close();
    }),
    { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 3), endOnFailure: !process.env.SHRINK },
  );
}, 3_600_000);
