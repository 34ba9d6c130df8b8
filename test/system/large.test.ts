import { closeSync, openSync, readFileSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { line } from "../../src/monitor/storage/lines.js";
import { csv, scratch } from "../support/folder.js";
import { MINUTE, modelAt, T0 } from "../support/monitor.js";
import { cli, ROOT, serve } from "../support/processes.js";
import { seeded } from "../support/simulate.js";

const { file, subfolder } = scratch();
const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=512" } };
const multiclass = () => ["--state", subfolder(), "--config", file('{"models":{"m":{"task":"multiclass"}}}')];
const classes = (prefix) => Array.from({ length: 100 }, (_, k) => `${prefix}${k}`);
const scoresOf = (names, draw) => Object.fromEntries(names.map((name) => [name, draw()]));

test("164,000 waiting predictions of 100 Chinese classes, over 512 MiB, come back after SIGTERM on a small heap", async () => {
  const [args, names] = [multiclass(), classes("商品类别")];
  const first = await serve(args, SMALL_HEAP);
  const scores = JSON.stringify(scoresOf(names, seeded(1)));
  let bytes = 0;
  for (let from = 0; from < 164_000; from += 2000) {
    const body = Array.from({ length: 2000 }, (_, i) => `{"id":${from + i},"scores":${scores}}`).join("\n");
    bytes += Buffer.byteLength(body);
    expect((await modelAt(first).post("events", body)).body.accepted).toBe(2000);
  }
  expect([bytes > 512 * 2 ** 20, (await first.stop("SIGTERM")).code]).toEqual([true, 0]);

  const { post, get } = modelAt(await serve(args, SMALL_HEAP));
  await post(
    "labels",
    [0, 163_999].map((id) => ({ id, label: names[0] })),
  );
  expect(await get()).toMatchObject({ count: 2, coverage: { waiting: { predictions: 163_998 } } });
}, 300_000);

test("a version 1 state with more bytes in one line than a string can hold opens", async () => {
  const values = readFileSync(`${ROOT}test/fixtures/state/v1-full/stopped.log`, "utf8")
    .trim()
    .split("\n")
    .map((text) => JSON.parse(text.slice(17)));
  const model = values.find(({ name }) => name === "还没有");
  const names = classes("类".repeat(250));
  const [[, [event], since]] = model.state.join.predictions;
  const scores = scoresOf(names, () => 0.01);
  model.state.join.predictions = Array.from({ length: 7200 }, (_, id) => [
    `${id}`,
    [{ time: event.time, scores }, [names[0]]],
    since,
  ]);
  const state = subfolder();
  const log = openSync(join(state, "state.log"), "w");
  for (const value of [values[0], values[1], model, values.at(-1)]) writeSync(log, line(value));
  closeSync(log);
  expect(statSync(join(state, "state.log")).size).toBeGreaterThan(512 * 2 ** 20);

  const { post, get } = modelAt(await serve(["--state", state]), "还没有");
  await post("labels", [{ id: 7199, label: names[0] }]);
  expect(await get()).toMatchObject({ count: 1, coverage: { waiting: { predictions: 7199 } } });
}, 300_000);

test.each([
  [
    "14,400 events a minute apart with 100 classes",
    14_400,
    (names, random) => ({ scores: scoresOf(names, () => Math.round(random() * 99)) }),
  ],
  ["300,000 events a minute apart", 300_000, () => ({ prediction: 0 })],
])(
  "one POST of %s fits a small heap, and so does the next start",
  async (_, count, outputOf) => {
    const [args, names, random] = [multiclass(), classes(""), seeded(2)];
    const first = await serve(args, SMALL_HEAP);
    const all = Array.from({ length: count }, (_, i) => ({
      label: i % 100,
      time: T0 + i * MINUTE,
      ...outputOf(names, random),
    }));
    expect((await modelAt(first).post("events", all)).body.accepted).toBe(count);
    for (const signal of ["SIGKILL", "SIGTERM"]) {
      await (signal === "SIGKILL" ? first : await serve(args, SMALL_HEAP)).stop(signal);
      const again = await serve(args, SMALL_HEAP);
      const { get } = modelAt(again);
      const counts = [await get("report"), await get(`report?from=${T0}`)].map((report) => report.count);
      // The last two windows are open at first, and close as real time passes.
      const windows = await get("windows");
      expect([...counts, windows.filter(({ partial }) => !partial).length]).toEqual([count, count, 240]);
      expect(Math.max(...windows.map(({ end }) => end))).toBe(T0 + count * MINUTE);
      await again.stop();
    }
  },
  300_000,
);

test("a report of 1,000 classes in 200 slices fits a heap of 1 GB, and one of 300 slices is refused", async () => {
  const heap = { env: { NODE_OPTIONS: "--max-old-space-size=1024" } };
  const rows = Array.from({ length: 300_000 }, (_, i) => ({
    label: i % 1000,
    prediction: i % 1000,
    c: Math.floor(i / 1000),
  }));
  const [some, all] = [rows.slice(0, 200_000), rows];
  const evaluate = (each) => cli(["eval", file(csv(each)), "--by", "c", "--json"], heap);
  const report = JSON.parse((await evaluate(some)).stdout);
  expect([report.overall.confusion.length, report.slices[7].confusion, report.slices[7].perClass[3].recall]).toEqual([
    1000,
    null,
    1,
  ]);
  expect(await evaluate(all)).toMatchObject({ code: 2, stderr: expect.stringContaining("250000 classes") });

  const { post, ask } = modelAt(
    await serve(["--config", file('{"models":{"m":{"task":"multiclass","by":"c"}}}')], heap),
  );
  await post("events", some);
  expect((await ask("report")).body.slices[199]).toEqual(report.slices[199]);
  await post("events", all.slice(200_000));
  expect(await ask("report")).toMatchObject({ status: 400, body: { error: expect.stringContaining("slice.FIELD") } });
  expect((await ask("report", { "slice.c": 250 })).body.overall.count).toBe(1000);
}, 180_000);

test("ids that are kept from a wide file do not keep its text", async () => {
  const [input, rest] = [file(""), ",0".repeat(3000)];
  const handle = openSync(input, "w");
  writeSync(handle, `id,label,score${Array.from({ length: 3000 }, (_, k) => `,f${k}`).join("")}\n`);
  for (let k = 0; k < 30_000; k++)
    writeSync(handle, `a-payment-with-a-long-id-${k},${k % 2},${k % 2 ? 0.8 : 0.2}${rest}\n`);
  closeSync(handle);
  const heap = { env: { NODE_OPTIONS: "--max-old-space-size=128" } };
  for (const args of [
    ["eval", input, "--labels", input],
    ["compare", input, input],
  ]) {
    const { stdout, stderr } = await cli([...args, "--id", "id", "--json"], heap);
    expect(JSON.parse(stdout || "{}").count, stderr).toBe(30_000);
  }
});

test.each(["1", "2"])(
  "windows that would fill the heap stop early and name --lateness, on %s threads",
  async (jobs) => {
    const rows = Array.from({ length: 200_000 }, (_, k) => ({
      label: k % 2,
      score: 0.2 + (k % 2) / 2,
      shop: k % 499,
      time: T0 + k * 120,
    }));
    const args = ["eval", file(csv(rows)), "--by", "shop", "--time", "time", "--window", "1m", "--jobs", jobs];
    const heap = { env: { NODE_OPTIONS: "--max-old-space-size=200" } };
    expect(await cli(args, heap)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("set --lateness"),
    });
    if (jobs === "1") expect((await cli([...args, "--lateness", "1m"], heap)).code).toBe(0);
  },
  120_000,
);
