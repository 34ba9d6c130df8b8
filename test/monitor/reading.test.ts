// How the monitor reads records.

import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MulticlassAccumulator, restore } from "../../src/index.js";
import { expectClose, fill } from "../support/check.js";
import { csv, scratch } from "../support/folder.js";
import { monitorWith } from "../support/in-process.js";
import { call, DAY, T0 } from "../support/monitor.js";
import { cli } from "../support/processes.js";
import { events } from "../support/simulate.js";

const { file, subfolder } = scratch();
const codesOf = async (get) => (await get()).findings.map(({ code }) => code);

test("1.0 is the class 1, an id joins as in a file, and a number may be text", async () => {
  const { post, get } = await monitorWith({});
  await post("events", [
    { id: "7.0", score: "0.9" },
    { id: 8, score: 0.2, label: "" },
    { id: "009", score: 0.2 },
  ]);
  await post("labels", [
    { id: 7, label: "1.0" },
    { id: " 8 ", label: "FALSE" },
    { id: 9, label: 0 },
  ]);
  expectClose(await get("report"), { count: 2, accuracy: 1 });
});

test("a spelling that is declared or stored wins, also after a restart", async () => {
  const declared = await monitorWith({ positive: "1.0" });
  await declared.post(
    "events",
    ["1.0", 1, "1"].map((label) => ({ label, score: 0.9 })),
  );
  expect((await declared.get("report")).confusion.tp).toBe(3);

  const { post, put, get, ask, restart } = await monitorWith({ task: "multiclass", by: "v" }, { state: subfolder() });
  await post("events", [{ label: "3.0", prediction: 3, v: "2.0" }]);
  const snapshot = await get("snapshot");
  const replica = restore(snapshot).add({ label: "TRUE", prediction: "TRUE", v: "2.0" });
  await put("a", { run: "r", sequence: 1, snapshot: replica.toJSON() });
  for (const crash of [true, false]) {
    await post("events", [{ label: true, prediction: "True", v: 2 }]);
    await restart({ crash });
  }
  const { overall, slices } = await get("report");
  expect([overall.classes, overall.accuracy, Object.keys(slices)]).toEqual([["3", "TRUE"], 1, ["2.0"]]);
  expect((await ask("report", { "slice.v": "2" })).body.overall.count).toBe(5);
});

const LOGGED = {
  by: "country",
  scoreOf: "predicted",
  fields: {
    id: ["request.id", "transaction"],
    prediction: "label",
    label: "outcome",
    score: "out[0].p",
    time: "ts",
    country: "geo.cc",
  },
};

test("a service's own log lines count as they are, gzipped, and again after a crash", async () => {
  const { url, post, get, restart } = await monitorWith(LOGGED, { state: subfolder() });
  const line = {
    request: { id: "a" },
    label: 0,
    out: [{ p: 0.8 }],
    score: "ignored",
    ts: "2024-01-31T08:00:00Z",
    geo: { cc: "DE" },
  };
  const headers = { "content-encoding": "gzip" };
  const response = await fetch(url("events"), { method: "POST", headers, body: gzipSync(JSON.stringify(line)) });
  expect(await response.json()).toEqual({ accepted: 1, rejected: 0, errors: [] });
  await post("labels", [{ transaction: "a", outcome: 0 }]);
  await restart({ crash: true });
  expectClose(await get("report?from=2024-01-31&to=2024-02-01"), { slices: { DE: { count: 1, brier: 0.04 } } });
});

test("send works for such a model, whose scoreOf applies once whether or not the flag is given", async () => {
  const input = file(csv([{ label: 0, prediction: 0, score: 0.8, country: "DE" }]));
  for (const flags of [[], ["--score-of", "predicted"]]) {
    const { monitor, get } = await monitorWith(LOGGED);
    expect((await cli(["send", input, ...flags, "--url", monitor.url, "--model", "m"])).code).toBe(0);
    expectClose(await get("report"), { slices: { DE: { count: 1, brier: 0.04 } } });
  }
});

test("a gzipped body is refused when it is cut short, or unzips past the limit", async () => {
  const { url } = await monitorWith({}, { config: { limits: { bodyBytes: 2000 } } });
  const statusOf = async (body) =>
    (await fetch(url("events"), { method: "POST", headers: { "content-encoding": "gzip" }, body })).status;
  expect([await statusOf(gzipSync("[]").subarray(0, -6)), await statusOf(gzipSync(" ".repeat(500_000)))]).toEqual([
    400, 413,
  ]);
});

test("Python's NaN is named as the cause, in an array and in a line", async () => {
  const { post } = await monitorWith({});
  expect((await post("events", '[{"label": 1, "score": NaN}]')).body.error).toContain("allow_nan");
  expect((await post("events", '{"label": 1, "score": 1}\n{"score": NaN}')).body.errors[0].message).toContain(
    "allow_nan",
  );
});

test("ignored records are counted apart, and an empty label that has an id still waits", async () => {
  const { post, get } = await monitorWith({ ignore: ["", -1] });
  const { body } = await post("events", [{ score: 0.1 }, { label: -1, score: "bad" }, { id: 1, score: 0.9 }]);
  expect(body).toEqual({ accepted: 3, rejected: 0, errors: [], ignored: 2 });
  await post("labels", [
    { id: 1, label: -1 },
    { id: 1, label: 1 },
  ]);
  expect(await get()).toMatchObject({ count: 1, ignored: 3, findings: [] });
});

test("sparse scores and junk answers give the library's figures, from rows and from a checkpoint", async () => {
  const options = { classes: ["a", "b", "c"], other: "junk", sparseScores: true };
  const all = [
    { label: "a", scores: { a: 0.9 } },
    { label: "b", prediction: "x".repeat(5000), scores: { c: 0.3, b: 0.2 } },
    { label: "c", prediction: null },
    { label: "c", scores: [0.1, 0.2, 0.7] },
  ];
  const { post, get, restart } = await monitorWith({ task: "multiclass", ...options }, { state: subfolder() });
  expect((await post("events", all)).body.errors).toEqual([]);
  for (const crash of [true, false]) {
    await restart({ crash });
    expectClose(await get("report"), fill(new MulticlassAccumulator(options), all).report());
  }
  await expect(restart({ settings: { task: "multiclass", ...options, other: undefined } })).rejects.toThrow(
    'other is "junk" in the state',
  );
});

test("a finding shows on the dashboard, and ends once the latest events are sound", async () => {
  const { monitor, post, get } = await monitorWith({});
  const at = (time, change) =>
    events(1500).map(({ label, score }) => ({ label, prediction: +(score >= 0.5), score: change(score), time }));
  await post("events", [...at(T0, (score) => 1 - score), ...at(T0, () => undefined)]);
  expect(await codesOf(get)).toContain("missing-scores");
  expect(JSON.stringify((await call(`${monitor.url}/v1/view`)).body)).toContain("only 1500 have a score");
  await post(
    "events",
    at(T0 + 3 * DAY, (score) => score),
  );
  expect(await codesOf(get)).toEqual([]);
});

test("a label for a model that has never had a prediction is a finding until one comes", async () => {
  const { post, get } = await monitorWith({});
  await post("labels", [{ id: 1, label: 1 }]);
  expect(await codesOf(get)).toEqual(["unpredicted-labels"]);
  await post("events", [{ id: 1, score: 0.9 }]);
  expect(await codesOf(get)).toEqual([]);
});

test.each([
  [{ fields: { lable: "a" } }, 'fields names "lable"'],
  [{ task: "multiclass", scoreOf: "negative" }, "scoreOf is for the binary task"],
  [{ task: "multiclass", other: "x" }, "needs the classes option"],
])("the config %j is refused", async (model, message) => {
  await expect(monitorWith(model)).rejects.toThrow(message);
});

test.each([
  ["predictions[0]", { predictions: [0.9] }, { predictions: [0.9, 0.8] }],
  ["predictions[0]", { predictions: [0.9, 0.1] }, { predictions: [0.9, 0.1, 0.3] }],
  [
    "predictions[0][1]",
    { predictions: [[0.1, 0.9]] },
    {
      predictions: [
        [0.1, 0.9],
        [0.8, 0.2],
      ],
    },
  ],
  [
    "data.ndarray[0][1]",
    { data: { ndarray: [[0.1, 0.9]] } },
    {
      data: {
        ndarray: [
          [0.1, 0.9],
          [0.8, 0.2],
        ],
      },
    },
  ],
  ["outputs[0].data[0]", { outputs: [{ shape: [1], data: [0.9] }] }, { outputs: [{ shape: [2], data: [0.9, 0.2] }] }],
  [
    "outputs[0].data[1]",
    { outputs: [{ shape: [2], data: [0.1, 0.9] }] },
    { outputs: [{ shape: [2, 2], data: [0.1, 0.9, 0.8, 0.2] }] },
  ],
])("a logged request of several rows is rejected, where %s would read one of them", async (score, one, several) => {
  const { post, get } = await monitorWith({ fields: { score } });
  const { body } = await post(
    "events",
    [one, several].map((record) => ({ ...record, label: 1 })),
  );
  expect(body.errors).toEqual([
    { index: 1, message: expect.stringMatching(/one of this record's \d rows.*an id of its own/) },
  ]);
  expect((await get("report")).confusion.tp).toBe(1);
});

test.each([[[]], [[{ id: "r", label: 1 }]]])(
  "rows that differ under one id are rejected, and a repeat is not (labels first: %j)",
  async (labels) => {
    const { post, get } = await monitorWith({});
    await post("labels", labels);
    const { body } = await post(
      "events",
      [0.9, 0.2, 0.9].map((score) => ({ id: "r", score })),
    );
    expect(body).toMatchObject({
      accepted: 2,
      errors: [{ index: 1, message: expect.stringContaining("already has another prediction") }],
    });
    expect((await get()).traffic.count).toBe(1);
  },
);
