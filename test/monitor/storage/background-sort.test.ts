import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { settingsOf } from "../../../src/monitor/config/config.js";
import { fold } from "../../../src/monitor/storage/cells/tally.js";
import { ALL_TIME } from "../../../src/monitor/storage/events/segment.js";
import { History } from "../../../src/monitor/storage/history.js";
import { LevelBackend } from "../../../src/monitor/storage/level-backend.js";
import { scrub } from "../../../src/monitor/storage/scrub.js";
import { ROOT_KEY, rootOf, Store } from "../../../src/monitor/storage/store.js";
import { scratch } from "../../support/folder.js";
import { seeded } from "../../support/simulate.js";

const { subfolder } = scratch();
const TIME = Date.UTC(2025, 5, 10);
const MEGABYTE = Buffer.alloc(2 ** 20, 1);

async function newStore() {
  const backend = await LevelBackend.create(subfolder());
  onTestFinished(() => backend.close());
  const store = new Store(backend);
  /** Commits, has the scrub check the ledger, and gives how many values the store holds. */
  const commit = async () => {
    await store.commit({});
    for await (const _ of scrub(backend));
    return rootOf("test", backend.bytes(ROOT_KEY)).ledger.count;
  };
  return { backend, store, commit };
}

/** A series whose one day has had a checkpoint with too many events to stay loose. */
async function dueSeries() {
  const { store, commit } = await newStore();
  const history = new History(store, settingsOf({ models: { m: { by: "shop" } } }).models.get("m"));
  const series = history.index.series("quality");
  const [random, expected] = [seeded(1), new Map()];
  const add = async (count) => {
    for (let k = 0; k < count; k++) {
      const shop = `s${Math.floor(5 * random())}`;
      series.add(TIME, shop, [Math.floor(4 * random()), random()]);
      expected.set(shop, (expected.get(shop) ?? 0) + 1);
    }
    await history.flush();
  };
  const counted = async () => {
    const counts = new Map();
    for (const [, sheet] of series.sheets(series.cover(ALL_TIME).extents))
      for (const [shop, { shares }] of sheet.slices) {
        const contents = shares.map((share) => share());
        counts.set(shop, (await fold(history.kinds.quality.make(), contents)).accumulator.count);
      }
    return counts;
  };
  await add(10_000);
  await commit();
  const loosePages = () => new Set(series.state().spans.flatMap((tier) => tier.map(([, span]) => span.loose.length)));
  return { history, series, add, commit, counted, expected, loosePages };
}

test.each([0, 1, 3])(
  "a span that grows %i times during its sort has every event once, and leaves no page behind",
  async (times) => {
    const { history, series, add, commit, counted, expected, loosePages } = await dueSeries();
    const sort = history.startSort();
    expect(sort.isRunning).toBe(true);
    for (let k = 0; k < times; k++) {
      await add(100);
      await setImmediate();
      expect(await counted()).toEqual(expected);
    }
    await sort.finish();
    await commit();
    expect([await counted(), loosePages(), history.startSort().isRunning]).toEqual([expected, new Set([times]), false]);
    series.free();
    expect(await commit()).toBe(0);
  },
);

test("a span that is dropped during its sort does not come back, and its copy is freed", async () => {
  const { history, series, commit, loosePages } = await dueSeries();
  const sort = history.startSort();
  series.invalidate(TIME);
  await sort.finish();
  expect([loosePages(), await commit()]).toEqual([new Set(), 0]);
});

test("a sort that is stopped changes nothing, and the next takes up its spans", async () => {
  const { history, counted, expected, loosePages } = await dueSeries();
  await history.startSort().stop();
  expect([await counted(), loosePages()]).toEqual([expected, new Set([1])]);
  await history.startSort().finish();
  expect([await counted(), loosePages()]).toEqual([expected, new Set([0])]);
});

test.each([
  [0, 1],
  [10_000, 0],
])(
  "a sort that is hurried leaves a span for later, unless it is twice as full (%i more events)",
  async (more, loose) => {
    const { history, add, commit, loosePages } = await dueSeries();
    await add(more);
    await commit();
    const sort = history.startSort();
    await sort.hurry(0);
    await sort.finish();
    expect(loosePages()).toEqual(new Set([loose]));
  },
);

test.each([true, false])("blobs can be put, read and freed during a spill (which works: %s)", async (works) => {
  const { backend, store, commit } = await newStore();
  const [freed, ...early] = Array.from({ length: 9 }, () => store.putBlob(MEGABYTE));
  if (!works) await backend.close();
  const spill = store.spill();
  const late = store.putJson("late");
  store.free(freed);
  expect(store.blob(early[0]).equals(MEGABYTE)).toBe(true);
  await spill;
  expect(Math.round(store.unsaved / 2 ** 20)).toBe(works ? 0 : 8);
  await backend.reopen();
  store.failure = undefined;
  expect(await commit()).toBe(9);
  expect([store.json(late), early.every((id) => store.blob(id).equals(MEGABYTE))]).toEqual(["late", true]);
});
