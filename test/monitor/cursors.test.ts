import { expect, test } from "vitest";
import { scratch } from "../support/folder.js";
import { monitorWith } from "../support/in-process.js";
import { call, positives } from "../support/monitor.js";

const { subfolder } = scratch();
const SKIPPED = { accepted: 0, rejected: 0, errors: [], skipped: true };

test.each([true, false])(
  "a batch at or below its source's cursor is skipped, also after a restart (crash: %s)",
  async (crash) => {
    const model = await monitorWith({}, { state: subfolder() });
    const post = async (source, cursor) =>
      (await model.post(`events?source=${source}&cursor=${cursor}`, positives(2, 1))).body;
    expect(await post("a", 0)).toEqual({ accepted: 2, rejected: 0, errors: [] });
    expect([await post("a", 7), await post("__proto__", 3)]).toMatchObject([{ accepted: 2 }, { accepted: 2 }]);
    await model.restart({ crash });
    expect([await post("a", 7), await post("a", 3)]).toEqual([SKIPPED, SKIPPED]);
    const racing = await Promise.all([8, 8, 8].map((cursor) => post("a", cursor)));
    expect(racing.map(({ accepted }) => accepted).sort()).toEqual([0, 0, 2]);
    const { count, sources } = await model.get("");
    expect([count, Object.entries(sources)]).toEqual([
      8,
      [
        ["a", 8],
        ["__proto__", 3],
      ],
    ]);
  },
);

test("a batch that is refused leaves the cursor, and one whose records are rejected moves it", async () => {
  const model = await monitorWith({ maxPending: 1 });
  const refused = await fetch(model.url("labels?source=a&cursor=1"), {
    method: "POST",
    body: '[{"id":1,"label":1},{"id":2,"label":1}]',
  });
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "5"]);
  expect((await model.post("labels?source=a&cursor=1", "{")).status).toBe(400);
  expect((await model.get("")).sources).toEqual({});
  expect((await model.post("labels?source=a&cursor=1", [{ id: 1 }])).body.rejected).toBe(1);
  expect((await model.get("")).sources).toEqual({ a: 1 });
});

test.each([
  ["source=a", "go together"],
  ["cursor=1", "go together"],
  ["source=a&cursor=-1", "whole number"],
  ["source=a&cursor=1.5", "whole number"],
  ["source=a&cursor=", "whole number"],
  ["source=a&cursor=9007199254740993", "below 2^53"],
  ["source=a&curser=1", "no parameter"],
  [`source=${"a".repeat(257)}&cursor=1`, "256 characters"],
])("a cursor that cannot be trusted is refused: %#", async (query, message) => {
  const model = await monitorWith({});
  expect(await model.post(`events?${query}`, positives(1, 1))).toMatchObject({
    status: 400,
    body: { error: expect.stringContaining(message) },
  });
  expect((await model.get("")).count).toBe(0);
});

test("once a wrong config is put right, a source that had every record rejected may start again", async () => {
  const model = await monitorWith({}, { state: subfolder() });
  const send = () => model.post("events?source=log&cursor=5", [{ id: 1, p: 0.9 }]);
  expect((await send()).body.rejected).toBe(1);
  await model.post("labels?source=truth&cursor=2", [{ id: 1, label: 1 }]);
  await model.restart({ settings: { fields: { score: "p" } } });
  expect((await model.get("")).sources).toEqual({ truth: 2 });
  await send();
  expect((await model.get("")).count).toBe(1);
});

test.each([true, false])("the counters of 150 classes do not move at a restart (crash: %s)", async (crash) => {
  const model = await monitorWith({ task: "multiclass" }, { state: subfolder() });
  const send = (names, times) =>
    model.post(
      "events",
      names.flatMap((label) => Array(times).fill({ label, prediction: label })),
    );
  const names = (prefix, length) => Array.from({ length }, (_, k) => `${prefix}${k}`);
  const counters = async () =>
    (await call(`${model.monitor.url}/metrics`)).body.match(/^metricfold_confusion_total.*/gm).sort();
  await send(names("z", 100), 100);
  await counters();
  await send(names("a", 50), 1);
  const before = await counters();
  expect(before).toContain('metricfold_confusion_total{model="m",class="(other)",cell="tp"} 50');
  for (let restarts = 0; restarts < 2; restarts++) {
    await model.restart({ crash });
    expect(await counters()).toEqual(before);
  }
});
