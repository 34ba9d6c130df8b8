import { expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, MultilabelAccumulator } from "../../src/index.js";
import { settingsOf } from "../../src/monitor/config/config.js";
import { expectClose } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { monitorWith } from "../support/in-process.js";
import { closing, DAY, minute, T0 } from "../support/monitor.js";
import { until } from "../support/processes.js";
import { comparisonOf, twoModels } from "../support/two-models.js";
import { startSlack } from "../support/webhook.js";

const { subfolder } = scratch();
const withIds = (events, prefix = "") => events.map((event, i) => ({ ...event, id: `${prefix}${i}` }));
const posted = ({ baseline, candidate, ...rest }) => ({ ...rest, ...baseline, challengers: { next: candidate } });

const TASKS = {
  binary: [
    { positive: "spam", cluster: "user" },
    BinaryAccumulator,
    (label) => (label ? "spam" : "ham"),
    ({ score }) => ({ score }),
  ],
  multiclass: [
    {},
    MulticlassAccumulator,
    (label) => (label ? "a" : "b"),
    ({ score }) => ({ scores: { a: score, b: 1 - score } }),
  ],
  multilabel: [
    { classes: ["a", "b"] },
    MultilabelAccumulator,
    (label) => (label ? ["a"] : []),
    ({ score }) => ({ scores: [score, score / 2] }),
  ],
};

test.each(Object.keys(TASKS))(
  "/compare of a %s model is the library's, with late labels, in a range, and after a crash",
  async (task) => {
    const [{ cluster, ...options }, Kind, labelOf, said] = TASKS[task];
    const events = withIds(twoModels(1, { rows: 600, perUser: 2 })).map((event, i) => ({
      ...event,
      label: labelOf(event.label),
      baseline: said(event.baseline),
      candidate: said(event.candidate),
      weight: 1 + (i % 2),
      time: T0 + (i % 3) * DAY,
    }));
    const { post, ask, restart } = await monitorWith({ task, cluster, ...options }, { state: subfolder() });
    const [early, late] = [events.slice(0, 200), events.slice(200)];
    await post("events", [...early.map(posted), ...late.map(posted).map(({ label: _, ...rest }) => rest)]);
    await restart();
    await post(
      "labels",
      late.map(({ id, label }) => ({ id, label })),
    );
    await restart({ crash: true });
    const expected = (some) => comparisonOf(some, { cluster }, () => new Kind(options));
    const all = await ask("compare", { with: "next" });
    expectClose(all.body, expected(events), 1e-9);
    expect(all.partial).toBeNull();
    expectClose(
      (await ask("compare", { with: "next", from: T0 + DAY / 2 })).body,
      expected(events.filter(({ time }) => time > T0)),
      1e-9,
    );
  },
);

test("so many events that their cells are folded compare the same, also under a new threshold", async () => {
  const events = withIds(twoModels(2, { rows: 230_000 })).map(({ user: _, ...event }) => ({ ...event, time: T0 }));
  const { post, ask, restart } = await monitorWith({ maxBins: 256 }, { state: subfolder() });
  for (let at = 0; at < events.length; at += 50_000) await post("events", events.slice(at, at + 50_000).map(posted));
  await restart({ settings: { maxBins: 256, threshold: 0.9 } });
  expectClose(
    (await ask("compare", { with: "next" })).body,
    comparisonOf(events, {}, () => new BinaryAccumulator({ maxBins: 256 })),
    1e-8,
  );
});

test("a bad challenger costs the model nothing and is told of, and one that skips events makes the answer partial", async () => {
  const { post, get, ask } = await monitorWith({ by: "country" });
  const { body } = await post("events", [
    { label: 1, score: 0.9, challengers: { good: { score: 0.8 }, bad: { score: "high" } } },
    { label: 1, score: 0.9, challengers: "next" },
    { label: 0, score: 0.1 },
  ]);
  expect(body).toMatchObject({
    accepted: 3,
    warnings: [
      {
        index: 0,
        message:
          'challenger "bad": score "high" is not a finite number. If it stands for no value, name it with the missing option.',
      },
      { index: 1 },
    ],
  });
  expect(await get()).toMatchObject({
    count: 3,
    challengers: ["good"],
    warnings: [expect.stringContaining("2 so far")],
  });
  expect(await ask("compare", { with: "good" })).toMatchObject({
    body: { count: 1 },
    partial: expect.stringMatching(/^unpaired/),
  });
  expect(await ask("compare", { with: "bad" })).toMatchObject({
    status: 404,
    body: { error: expect.stringContaining('are "good"') },
  });
  expect((await ask("compare")).status).toBe(400);
});

test("a rule on a difference fires when the challenger is surely worse, says whose it is, and clears", async () => {
  const { messages, url } = await startSlack();
  const alerts = [
    { metric: "difference.auc", with: "next", below: -0.02, lookback: 4 },
    { metric: "difference.recall", with: "nxt", below: 0 },
  ];
  const { post, get } = await monitorWith({ alerts }, { config: { receivers: [{ type: "slack", url }] } });
  const statusAfter = async (k, gain) => {
    const events = withIds(twoModels(k, { rows: 1000, gain }), `${k} `).map((event) => ({
      ...posted(event),
      time: minute(k),
    }));
    await post("events", [...events, closing(k + 1)]);
    return (await get("alerts"))[0].status;
  };
  expect([await statusAfter(0, 0), await statusAfter(1, -0.6), await statusAfter(2, 0.1)]).toEqual([
    "ok",
    "firing",
    "ok",
  ]);
  expect((await get("alerts"))[1]).toMatchObject({
    status: "insufficient-data",
    reason: 'No event has had the challenger "nxt".',
  });
  await until(() => messages.length > 0);
  expect(JSON.stringify(messages[0])).toMatch(
    /difference\.auc.* for .*challenger=next.* is -0\.\d+, below its limit of -0\.02/,
  );
  expect(Object.fromEntries(new URL(messages[0].links[0]).searchParams)).toMatchObject({ metric: "auc", with: "next" });
});

test.each([
  [{ metric: "difference.auc", below: 0 }, "a challenger's name in with"],
  [{ metric: "auc", with: "next", below: 0.5 }, "a challenger's name in with"],
  [{ metric: "difference.acu", with: "next", below: 0 }, "is not a figure"],
  [{ metric: "slices.*.difference.auc", with: "next", below: 0 }, "not compared by slice"],
])("the rule %j is refused at the start", (rule, message) => {
  expect(() => settingsOf({ models: { m: { by: "country", alerts: [rule] } } })).toThrow(message);
});
