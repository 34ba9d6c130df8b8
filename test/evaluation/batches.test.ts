// Rows that are counted a column at a time, against the same job done by hand.

import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { expectClose, expectWithin } from "../support/check.js";
import { csv, scratch } from "../support/folder.js";
import { DAY, T0 } from "../support/monitor.js";
import { exactBinary, exactRanking } from "../support/oracle.js";
import { cli } from "../support/processes.js";
import { events, seeded, shuffled } from "../support/simulate.js";

const { file } = scratch();
const random = seeded(3);
const ROWS = events(20_000).map((event, i) => ({
  id: 7 * i - 5000,
  ...event,
  shop: `s${i % 3}`,
  time: new Date(T0 + Math.floor((i / 20_000) * 5 * DAY)),
}));

function parquet(rows) {
  const typeOf = (name) => ({ id: "INT64", label: "INT64", score: "DOUBLE", shop: "STRING", time: "TIMESTAMP" })[name];
  const columnData = Object.keys(rows[0]).map((name) => ({
    name,
    type: typeOf(name),
    data: rows.map((row) => (typeOf(name) === "INT64" ? BigInt(row[name]) : row[name])),
  }));
  return file(Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 9000, pageSize: 20_000 })));
}

const text = (rows) => file(csv(rows.map((row) => (row.time ? { ...row, time: row.time.toISOString() } : row))));

function expectFigures(report, rows) {
  expectClose(report, { count: rows.length, confusion: exactBinary(rows).confusion });
  expectWithin({ ...report.auc, value: report.auc.value ?? NaN }, exactRanking(rows).auc);
}

test.each([
  ["Parquet", "Parquet", parquet, parquet],
  ["Parquet", "CSV", parquet, text],
  ["CSV", "Parquet", text, parquet],
])("predictions in %s meet their labels in %s, and a repeat counts once", async (_, __, ofPredictions, ofLabels) => {
  const labelled = ROWS.filter(() => random() < 0.5);
  const predictions = ROWS.map(({ label: _, ...row }) => row);
  const retries = labelled.slice(0, 30).map(({ label: _, ...row }) => ({ ...row, time: new Date(T0) }));
  const labels = shuffled([...labelled, { id: 1, label: 1 }], random).map(({ id, label }) => ({ id, label }));
  const flags = ["--by", "shop", "--json", "--allow", "unpredicted-labels"];
  const run = (more) => cli(["eval", ofPredictions([...predictions, ...more]), "--labels", ofLabels(labels), ...flags]);
  const { code, stdout, stderr } = await run(retries);
  expect(code, stderr).toBe(0);
  const { overall, slices } = JSON.parse(stdout);
  expectFigures(overall, labelled);
  expectFigures(
    slices.s1,
    labelled.filter(({ shop }) => shop === "s1"),
  );
  expect(stderr).toContain(`${ROWS.length - labelled.length} predictions with no label, 1 label with no prediction`);
  const differing = await run([...retries, { ...retries[4], score: 0.123 }]);
  expect(differing).toMatchObject({ code: 2, stderr: expect.stringContaining(`"${retries[4].id}"`) });
});

test.each([
  ["none", 0, 0],
  ["next to their first rows", 1, 0],
  ["far from their first rows", 0, 1],
])("threads that share a label file count as one reader does, when the repeats are %s", async (_, near, far) => {
  const named = ROWS.map((row, k) => ({ ...row, id: k % 3 ? row.id : `order-${k}` }));
  const labelled = named.filter((_, k) => k % 4 < 2);
  const own = named.map(({ id, score }) => ({ id, score }));
  const predictions = [...own.flatMap((row, k) => (near && k === 5 ? [row, row] : [row])), ...own.slice(0, 2 * far)];
  const labels = [...labelled, labelled[7], { id: "absent", label: 1 }, { id: named[2].id, label: "skip" }];
  const files = [text(predictions), "--labels", text(labels.map(({ id, label }) => ({ id, label })))];
  const flags = ["--json", "--ignore", "skip", "--allow", "unpredicted-labels", "--shard-size", "64K"];
  const [one, three] = await Promise.all(["1", "3"].map((jobs) => cli(["eval", ...files, ...flags, "--jobs", jobs])));
  expect(three).toMatchObject({ code: 0, stderr: one.stderr });
  expect(three.stderr).toContain(
    `Matched ${labelled.length} by id. Unmatched: ${named.length - labelled.length - 1} predictions with no label, 1 label with no`,
  );
  expectFigures(JSON.parse(three.stdout), labelled);
});

test("on threads, a bad label and a repeat that differs are named as one reader names them", async () => {
  const predictions = ROWS.map(({ id, score }) => ({ id, score }));
  const labels = ROWS.map(({ id, label }) => ({ id, label }));
  const run = (own, theirs) =>
    cli(["eval", text(own), "--labels", text(theirs), "--task", "binary", "--jobs", "2", "--shard-size", "64K"]);
  expect(await run(predictions, labels.with(15_000, { ...labels[15_000], label: 7 }))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('line 15002: label "7"'),
  });
  expect(await run([...predictions, { ...predictions[9], score: 0.123 }], labels)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`"${predictions[9].id}"`),
  });
});

test.each([
  ["in order", ROWS, ["--window", "1d"], DAY],
  ["shuffled", shuffled(ROWS, random), ["--window", "1d", "--jobs", "2", "--shard-size", "64K"], DAY],
  ["a few to each window", shuffled(ROWS.slice(0, 3000), random), ["--window", "2m"], 120_000],
])("each window has its own rows, when they are %s", async (_, rows, flags, length) => {
  const { stdout } = await cli(["eval", parquet(rows), "--time", "time", "--json", ...flags]);
  const windows = stdout.trim().split("\n").map(JSON.parse);
  const startOf = ({ time }) => time - (time % length);
  expect(windows.map(({ start }) => start)).toEqual([...new Set(rows.map(startOf))].sort());
  for (const { start, report } of windows)
    expectFigures(
      report,
      rows.filter((row) => startOf(row) === start),
    );
  expect([windows[0].partial, windows[1].partial, windows.at(-1).partial]).toEqual([
    length === DAY || T0 % length > 0,
    false,
    true,
  ]);
});
