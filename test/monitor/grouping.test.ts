// Small requests that come together share one sync.

import { open } from "node:fs/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../support/folder.js";
import { monitorWith } from "../support/in-process.js";
import { positives, T0 } from "../support/monitor.js";

const { file, subfolder } = scratch();

/** Watches every sync of a journal. No disk makes one fail at will, so `before` may. */
async function watchSyncs(before = () => {}) {
  const handle = await open(file(""));
  const files = Object.getPrototypeOf(handle);
  await handle.close();
  const { datasync } = files;
  const spy = vi.spyOn(files, "datasync").mockImplementation(async function () {
    before(spy.mock.calls.length);
    return datasync.call(this);
  });
  onTestFinished(() => spy.mockRestore());
  return spy;
}

/** A model, and what hands it some requests in one instant. */
async function started() {
  const model = await monitorWith({}, { state: subfolder() });
  await model.post("events", positives(1, 1, T0));
  const postAll = (requests) =>
    Promise.allSettled(
      requests.map(([body, key]) =>
        model.monitor.registry.post("m", { type: "events" }, Buffer.from(JSON.stringify(body)), key),
      ),
    );
  return { ...model, postAll };
}

const event = (id, label = 1) => ({ id, label, score: 0.9, time: T0 });

test("each request of a group gets its own answer, and all that was acknowledged survives a crash", async () => {
  const { postAll, get, restart } = await started();
  const syncs = await watchSyncs();
  const results = await postAll([
    [event("a"), "first"],
    [event("a"), "first"],
    [event("b"), "first"],
    [[event("c"), event("d", "cat")]],
    ...Array.from({ length: 60 }, (_, k) => [event(k)]),
  ]);
  expect(results.slice(0, 5).map(({ value, reason }) => reason?.code ?? [value.accepted, value.rejected])).toEqual([
    [1, 0],
    [1, 0],
    "conflict",
    [1, 1],
    [1, 0],
  ]);
  expect(syncs.mock.calls.length).toBeLessThanOrEqual(2);
  await restart({ crash: true });
  expect((await get("report")).count).toBe(63);
});

test.each([false, true])("if a group's sync fails, none of its requests counts (crash: %s)", async (crash) => {
  const { postAll, get, restart } = await started();
  await watchSyncs((count) => {
    if (count === 1) throw new Error("EIO: i/o error, fdatasync");
  });
  const requests = Array.from({ length: 10 }, (_, k) => [event(k), `key ${k}`]);
  expect((await postAll(requests)).map(({ reason }) => reason?.code)).toEqual(requests.map(() => "no-room"));
  if (crash) await restart({ crash });
  expect((await get("report")).count).toBe(1);
  await postAll(requests);
  await restart({ crash: true });
  expect((await get("report")).count).toBe(11);
});
