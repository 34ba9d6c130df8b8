// LevelDB maps its files into memory, so no limit or permission makes one of its reads fail at will. Its binding does here.

import { ClassicLevel } from "classic-level";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../support/folder.js";
import { monitorWith } from "../support/in-process.js";
import { call, positives, T0 } from "../support/monitor.js";

const { subfolder } = scratch();
const PASSING = "IO error: 000005.ldb: Too many open files";

function failReads(message, fails) {
  const { getSync } = ClassicLevel.prototype;
  const spy = vi.spyOn(ClassicLevel.prototype, "getSync").mockImplementation(function (key, ...rest) {
    if (fails(key)) throw new Error(message);
    return getSync.call(this, key, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

async function stored() {
  const model = await monitorWith({}, { state: subfolder() });
  await model.post("events", [...positives(3, 3, T0), { id: "a", score: 0.9, time: T0 }]);
  await model.restart();
  await model.post("events", positives(2, 2, T0));
  return model;
}

test("a read that fails once is tried again", async () => {
  const { post, get } = await stored();
  let reads = 0;
  failReads(PASSING, () => reads++ % 2 === 0);
  expect((await post("labels", [{ id: "a", label: 1 }])).body.accepted).toBe(1);
  expect((await get("report")).count).toBe(6);
});

test.each([false, true])(
  "reads that keep failing give 503, a request half done counts nothing, and the model goes on (crash: %s)",
  async (crash) => {
    const { monitor, post, get, ask, restart, notices } = await stored();
    const batch = [...positives(10, 0, T0), { id: "b", score: 0.1, time: T0 }];
    const mend = failReads(PASSING, () => true);
    for (const refused of [await post("events", batch), await ask("report")])
      expect(refused).toMatchObject({
        status: 503,
        body: { error: expect.stringMatching(/^(?!.*backup).*Too many open files/) },
      });
    mend();
    if (crash) await restart({ crash });
    expect((await get("report")).count).toBe(5);
    await post("events", batch);
    await restart({ crash: true });
    expect((await get("report")).confusion).toMatchObject({ tp: 5, fn: 10 });
    expect([(await call(`${monitor.url}/healthz`)).body.status, notices.join()]).toEqual([
      "ok",
      expect.not.stringContaining("damaged"),
    ]);
  },
);

test("a file that is gone is damage, which leaves the monitor ready for its other models", async () => {
  const { monitor, ask } = await stored();
  failReads("IO error: 000005.ldb: No such file or directory", () => true);
  expect(await ask("report")).toMatchObject({ status: 500, body: { error: expect.stringContaining("is damaged") } });
  expect((await call(`${monitor.url}/readyz`)).status).toBe(200);
});
