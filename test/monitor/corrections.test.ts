// Ids, corrected labels and undone batches.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { from, lastValueFrom } from "rxjs";
import { describe, expect, test } from "vitest";
import { postToMonitor } from "../../src/cluster/index.js";
import { scratch } from "../support/folder.js";
import { clockAt, monitorWith } from "../support/in-process.js";
import { call, DAY, HOUR, MINUTE, positives } from "../support/monitor.js";
import { until } from "../support/processes.js";
import { startWebhook, toWebhook } from "../support/webhook.js";

const { subfolder } = scratch();
const NOW = Date.UTC(2025, 10, 20, 12);
const many = (count, make) => Array.from({ length: count }, (_, id) => ({ id, ...make(id) }));
const errorsOf = ({ body }) => body.errors.map(({ message }) => message);
const backupOf = async ({ url }) => Buffer.from(await (await fetch(`${url}/v1/backup`)).arrayBuffer());

describe("an id", () => {
  test("counts once, also when its event has a label", async () => {
    const { post, get } = await monitorWith({});
    for (const _ of [1, 2]) expect((await post("events", [{ id: 1, label: 1, score: 0.9 }])).body.accepted).toBe(1);
    expect(await get()).toMatchObject({ count: 1, traffic: { count: 1 }, coverage: { duplicates: 1 } });
    expect(errorsOf(await post("events", [{ id: 1, label: 0, score: 0.9 }]))).toEqual([
      expect.stringContaining("replace=true"),
    ]);
  });

  test("that waits takes the label of the same row, sent again", async () => {
    const { monitor, post, get } = await monitorWith({});
    await post("events", [{ id: 1, score: 0.9 }]);
    await post("events", [{ id: 1, score: 0.9, label: 1 }]);
    for (const label of [undefined, 1])
      await lastValueFrom(
        from([{ id: 2, score: 0.9, label }]).pipe(postToMonitor({ url: monitor.url, model: "m", kind: "events" })),
      );
    expect(await get()).toMatchObject({
      count: 2,
      rejected: 0,
      traffic: { count: 2 },
      coverage: { waiting: { predictions: 0 } },
    });
  });

  test.each(["24h", "45d"])(
    "that is reused each day joins no label to another day's prediction, under a ttl of %s",
    async (ttl) => {
      const clock = clockAt(NOW);
      const { post, get } = await monitorWith({ ttl });
      const truth = (day, id) => ((id + 1) >> day) & 1;
      let told = 0;
      for (let day = 0; day < 5; day++, clock.pass(DAY)) {
        told += (
          await post(
            "events",
            many(1000, (id) => ({ score: truth(day, id), time: NOW + day * DAY })),
          )
        ).body.rejected;
        const labels = many(1000, (id) => ({ label: truth(day, id) })).filter(({ id }) => id % 3 === day % 3);
        told += (await post("labels", labels)).body.rejected;
      }
      expect([(await get("report")).accuracy, told > 1000]).toEqual([1, true]);
    },
  );

  test("that names two predictions needs a time with its label", async () => {
    clockAt(NOW);
    const { post, get } = await monitorWith({});
    await post(
      "events",
      [0.9, 0.1].map((score, k) => ({ id: 7, score, time: NOW - k * DAY })),
    );
    const labels = [undefined, NOW - HOUR, NOW - DAY].map((time) => ({ id: 7, label: 1, time }));
    expect(errorsOf(await post("labels", labels))).toEqual(Array(2).fill(expect.stringContaining("ambiguous")));
    expect((await get("report")).confusion).toMatchObject({ fn: 1, tp: 0 });
  });
});

describe("replace=true", () => {
  test("corrects a label, and null withdraws it and lets the default back", async () => {
    clockAt(NOW);
    const { post, get } = await monitorWith({ defaultLabel: 0 });
    await post("events", [
      { id: 1, score: 0.9, time: NOW - 2 * DAY },
      { id: 2, score: 0.9 },
    ]);
    const after = async (label) => {
      expect(
        errorsOf(
          await post(
            "labels?replace=true",
            [1, 2, "early"].map((id) => ({ id, label })),
          ),
        ),
      ).toEqual([]);
      const { tp, fp } = (await get("report")).confusion;
      return [tp, fp, (await get()).coverage.waiting];
    };
    expect([await after(1), await after(0), await after(null)]).toEqual([
      [2, 0, { predictions: 0, labels: 1 }],
      [0, 2, { predictions: 0, labels: 1 }],
      [0, 1, { predictions: 1, labels: 0 }],
    ]);
    expect(errorsOf(await post("labels?replace=true", [{ id: 1 }]))).toEqual(["label is missing."]);
    expect(errorsOf(await post("labels", [{ id: 1, label: null }]))).toEqual(["label is missing."]);
  });

  test("is rejected with the reason once the event has aged out, and a repeat still counts once", async () => {
    const clock = clockAt(NOW);
    const { post, get } = await monitorWith({});
    const old = { id: 1, label: 1, score: 0.9, time: NOW };
    await post("events", [old]);
    clock.pass(91 * DAY);
    expect(
      (
        await post("labels?replace=true", [
          { id: 1, label: 0 },
          { id: 1, label: 1 },
        ])
      ).body.rejected,
    ).toBe(0);
    await post("events", positives(1, 1));
    const replies = [
      await post("labels?replace=true", [
        { id: 1, label: 0 },
        { id: "early", label: 0 },
      ]),
      await post("events", [old]),
    ];
    expect(replies.map(errorsOf)).toEqual([[expect.stringContaining("aged out past keepEvents")], []]);
    expect(await post("undo", { kind: "labels", ids: [1] })).toMatchObject({ status: 410 });
    expect((await get("report")).confusion).toMatchObject({ tp: 2, fp: 0 });
  });
});

describe("undo", () => {
  test("takes back a broken job's labels, restores those that they replaced, and ends the alert", async () => {
    const clock = clockAt(NOW);
    const { calls, webhook } = await startWebhook();
    const alerts = [{ metric: "recall", below: 0.5 }];
    const model = { ttl: "45d", labelSampling: "ignore", window: { duration: "1d" }, alerts };
    const { post, get } = await monitorWith(model, { config: toWebhook(webhook) });
    await post(
      "events",
      many(600, (id) => ({ score: id < 50 ? 0.9 : 0.1, time: NOW - 2 * DAY })),
    );
    await post(
      "labels",
      many(100, (id) => ({ label: +(id < 80) })),
    );
    await post("events", [{ id: "today", score: 0.1 }]);
    clock.pass(HOUR);
    const broken = many(601, () => ({ label: 1 })).slice(90);
    await post("labels?replace=true", broken, "job");
    await until(() => calls.at(-1)?.status === "firing");
    const undo = { kind: "labels", receivedFrom: "2025-11-20T12:30:00Z", receivedTo: NOW + 2 * HOUR };
    expect([(await post("undo", { ...undo, dryRun: true })).body, (await get()).count]).toEqual([{ undone: 511 }, 600]);
    expect([(await post("undo", undo)).body, (await post("undo", undo)).body]).toEqual([
      { undone: 511 },
      { undone: 0 },
    ]);
    expect(await get("report")).toMatchObject({ count: 100, recall: 0.625, confusion: { tn: 20 } });
    expect((await get()).coverage.waiting).toEqual({ predictions: 501, labels: 0 });
    await until(() => calls.at(-1).status === "ok");
    expect((await post("labels", [{ id: 599, label: 0 }], "job")).body.accepted).toBe(1);
  });

  test("leaves a label that a good job has sent too", async () => {
    const clock = clockAt(NOW);
    const { post, get } = await monitorWith({});
    await post("events", [{ id: 1, score: 0.9 }]);
    for (let k = 0; k < 3; k++, clock.pass(MINUTE)) await post("labels", [{ id: 1, label: 1 }]);
    await post("undo", { kind: "labels", receivedFrom: NOW, receivedTo: NOW + 2 * MINUTE });
    expect((await get()).count).toBe(1);
  });

  test("of events frees their ids and keys, leaves their labels waiting, and leaves nothing of them in a backup", async () => {
    const clock = clockAt(NOW);
    const { monitor, post, get, restart } = await monitorWith({ by: "country", tags: "card" }, { state: subfolder() });
    const bad = (id, label) => ({ id, label, score: 0.1, country: "ATLANTIS", card: "4111-SECRET" });
    await post("events", [{ id: "good", label: 1, score: 0.9, country: "BR" }]);
    clock.pass(MINUTE);
    await post("events", [bad("stored-id", 1), bad("waits")], "batch");
    await restart();
    await post("events", [bad("journalled-id"), bad(undefined, 0)]);
    await post("labels", [{ id: "waits", label: 1 }]);
    expect(String(await backupOf(monitor))).toContain("4111-SECRET");
    expect((await post("undo", { kind: "events", receivedFrom: NOW + MINUTE, receivedTo: NOW + HOUR })).body).toEqual({
      undone: 4,
    });
    expect(String(await backupOf(monitor))).not.toMatch(/SECRET|ATLANTIS|stored-id|journalled-id/);
    await restart({ crash: true });
    expect(await get()).toMatchObject({
      count: 1,
      traffic: { count: 1 },
      coverage: { waiting: { predictions: 0, labels: 1 } },
    });
    await post(
      "events",
      [
        { id: "stored-id", label: 0, score: 0.2 },
        { id: "waits", score: 0.9 },
      ],
      "batch",
    );
    expect((await get("report")).overall.confusion).toMatchObject({ tp: 2, tn: 1, fn: 0 });
  });

  test("of more records than one command takes is whole", async () => {
    clockAt(NOW);
    const { post, get } = await monitorWith({});
    await post("events", positives(120_000, 9));
    const undo = { kind: "events", receivedFrom: NOW, receivedTo: NOW + HOUR };
    expect([(await post("undo", undo)).body.undone, (await get()).count]).toEqual([120_000, 0]);
  });

  test.each([
    [{ kind: "labels" }, "either ids, or both"],
    [{ kind: "labels", receivedFrom: NOW }, "either ids, or both"],
    [{ kind: "labels", ids: [1], receivedFrom: 1, receivedTo: 2 }, "either ids, or both"],
    [{ kind: "events", ids: [1], dryrun: true }, "dryrun"],
    [{ kind: "all", ids: [1] }, "kind"],
    [{ kind: "events", ids: [" "] }, "ids"],
    [{ kind: "events", receivedFrom: "noon", receivedTo: NOW }, "receivedFrom"],
    ["{", "JSON"],
  ])("refuses %j", async (body, message) => {
    const { post, get } = await monitorWith({});
    await post("events", [{ id: 1, label: 1, score: 1 }]);
    expect(await post("undo", body)).toMatchObject({ status: 400, body: { error: expect.stringContaining(message) } });
    expect((await get()).count).toBe(1);
  });

  test("needs the full token, and the write token cannot list events", async () => {
    const tokens = { token: "all", readToken: "read", writeToken: "write" };
    const { url } = await monitorWith({}, tokens);
    const statuses = (route, method, body) =>
      Promise.all(
        Object.values(tokens).map(
          async (token) => (await call(url(route), method, body, { authorization: `Bearer ${token}` })).status,
        ),
      );
    expect(await statuses("undo", "POST", { kind: "labels", ids: [1] })).toEqual([200, 403, 403]);
    expect(await statuses("events", "GET")).toEqual([200, 200, 403]);
  });
});

test("fields that the model does not name reach no file, backup or reply", async () => {
  const state = subfolder();
  const { monitor, post, get, restart } = await monitorWith({ by: "country" }, { state });
  const line = { id: 1, score: 0.9, country: "BR", email: "SECRET@example.com", request: { body: "SECRET" } };
  const lines = [line, { ...line, id: 2, score: "high" }, JSON.stringify(line)].map((each) => JSON.stringify(each));
  const replies = [
    await post("events", [...lines, '{"email":"SECRET", "score": oops}'].join("\n")),
    await post("events", '[{"email":"SECRET", "score": oops}]'),
    await post("events", [{ ...line, id: 3, challengers: { next: { score: 0.5, note: "SECRET" } } }]),
    await post("labels", [{ ...line, label: 1 }]),
  ];
  expect(replies.map(({ status, body }) => body.rejected ?? status)).toEqual([3, 400, 0, 0]);
  for (const crash of [true, false]) {
    const files = readdirSync(state, { recursive: true }).filter((name) => statSync(join(state, name)).isFile());
    const everything = [
      JSON.stringify([replies, await get(), await get("events")]),
      await backupOf(monitor),
      ...files.map((name) => readFileSync(join(state, name))),
    ].join();
    expect([everything.includes("BR"), everything.includes("SECRET")]).toEqual([true, false]);
    await restart({ crash });
  }
});
