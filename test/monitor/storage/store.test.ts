import { expect, onTestFinished, test } from "vitest";
import { LevelBackend } from "../../../src/monitor/storage/level-backend.js";
import { Store } from "../../../src/monitor/storage/store.js";
import { scratch } from "../../support/folder.js";

const { subfolder } = scratch();

test.each([0, 1, 2])("records that were looked up ahead are read as they are %i checkpoints later", async (commits) => {
  const backend = await LevelBackend.create(subfolder());
  onTestFinished(() => backend.close());
  const store = new Store(backend);
  const expected = new Map();
  const set = (key, value) => {
    store.set(key, value);
    expected.set(key, value);
  };
  for (const key of ["same", "changed", "deleted", "changed last"]) set(key, 1);
  await store.commit({});
  set("changed before", 2);

  const prefetched = store.prefetch([...expected.keys(), "new"]);
  for (let k = 0; k < commits; k++) {
    set("changed", 3 + k);
    set("new", 5 + k);
    set("deleted", undefined);
    await store.commit({});
  }
  set("changed last", 7);
  await prefetched();
  expect(new Map(Array.from(expected.keys(), (key) => [key, store.get(key)]))).toEqual(expected);
});
