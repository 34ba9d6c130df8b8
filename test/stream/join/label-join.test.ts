import fc from "fast-check";
import { expect, test } from "vitest";
import { JoinStore } from "../../../src/stream/join/join-store.js";
import { LabelJoin } from "../../../src/stream/join/label-join.js";
import { many } from "../../support/arbitraries.js";
import { throughJson } from "../../support/check.js";

const arrivals = many(fc.record({ isLabel: fc.boolean(), id: fc.nat(12), wait: fc.nat(4) }));

function run(all, options, restoreAt) {
  const log = [];
  const hooks = { onUnmatched: (_record, reason) => log.push(reason) };
  let store = new JoinStore(options);
  let join = new LabelJoin(store, hooks);
  let now = 0;
  for (const [i, { isLabel, id, wait }] of all.entries()) {
    if (i === restoreAt) {
      store = new JoinStore(options).load(throughJson(store.state()));
      join = new LabelJoin(store, hooks, throughJson(join.state()));
    }
    now += wait;
    join.expire(now);
    const result = isLabel
      ? join.addLabel({ id: `${id}`, label: i }, now)
      : join.addPrediction({ id, i }, [`${id % 2}`], now);
    join.expire(now);
    if (result) log.push(result);
    expect(Math.max(...Object.values(join.coverage().waiting))).toBeLessThanOrEqual(options.maxPending ?? Infinity);
  }
  join.finish();
  return { log, coverage: join.coverage() };
}

test("within ttl, each id joins its first prediction with its first label, once", () => {
  fc.assert(
    fc.property(arrivals, (all) => {
      const first = (id, isLabel) => all.findIndex((record) => record.id === id && record.isLabel === isLabel);
      const pairs = [...new Set(all.map(({ id }) => id))].map((id) => ({
        id,
        i: first(id, false),
        label: first(id, true),
      }));
      expect(new Set(run(all, { ttl: 1e6 }).log.filter((entry) => typeof entry === "object"))).toEqual(
        new Set(pairs.filter(({ i, label }) => i >= 0 && label >= 0)),
      );
    }),
  );
});

test("every record is joined, repeated or lost with a reason, and a restore changes nothing", () => {
  fc.assert(
    fc.property(
      arrivals,
      fc.integer({ min: 1, max: 40 }),
      fc.integer({ min: 1, max: 8 }),
      fc.nat(120),
      (all, ttl, maxPending, restoreAt) => {
        const { log, coverage } = run(all, { ttl, maxPending });
        expect(log.length + coverage.labelled).toBe(all.length);
        expect(coverage.labelled + coverage.unmatched.predictions).toBe(coverage.predictions);
        expect(run(all, { ttl, maxPending }, restoreAt)).toEqual({ log, coverage });
      },
    ),
  );
});

test("a record expires at its deadline on a clock with fractions too", () => {
  fc.assert(
    fc.property(fc.double({ min: 0, max: 1e7, noNaN: true }), (now) => {
      const store = new JoinStore({ ttl: 3_600_000 });
      const join = new LabelJoin(store, {});
      join.addPrediction({ id: 1 }, [], now);
      join.expire(store.deadline);
      expect(join.coverage().waiting.predictions).toBe(0);
    }),
  );
});
