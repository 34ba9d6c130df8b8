// Parquet as pyarrow writes it. test/fixtures/parquet.py makes the files.

import { readFileSync } from "node:fs";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { readEvents } from "../../src/files/index.js";
import { scratch } from "../support/folder.js";
import { cli, ROOT } from "../support/processes.js";

const { file } = scratch();
const [NARROW, CHECKED] = ["narrow", "checksums"].map((name) => `${ROOT}test/fixtures/${name}.parquet`);

async function eventsOf(path, options) {
  const all = [];
  for await (const event of readEvents(path, options)) all.push(event);
  return all;
}

test("a page that does not match its CRC is refused, wherever it is", async () => {
  const events = await eventsOf(CHECKED);
  expect(events).toHaveLength(200);
  for (const row of [1, 70, 130, 198]) {
    const bytes = readFileSync(CHECKED);
    bytes[bytes.lastIndexOf(Buffer.from(Float64Array.of(events[row].score).buffer)) + 6] ^= 0x10;
    await expect(eventsOf(file(bytes))).rejects.toThrow("a page of the column score does not match its checksum");
  }
});

test.each([
  ["dose", ["0.1", "0.1", "0.25", "1e-7"]],
  ["nested.dose", ["0.1", "0.1", "0.25", "1e-7"]],
  ["half", ["0.1", "0.1", "0.7", "2"]],
  ["price", ["2.10", "2.10", "0.30", "3"]],
  ["ms", ["01:00:00", "01:00:00", "13:05:09", "00:00:00.250"]],
  ["us", ["01:00:00", "01:00:00", "13:05:09", "00:00:00.250000"]],
  ["ns", ["01:00:00", "01:00:00", "13:05:09", "00:00:00.250000000"]],
])("the slices of %s are named as in CSV", async (column, names) => {
  expect((await eventsOf(NARROW, { by: [column] })).map((event) => event[column])).toEqual(names);
});

test.each([
  [NARROW, "0.9", 1],
  [NARROW, "0.8", 2],
  [NARROW, "0.1", 4],
  [file("label,score\n1,0.89990234375\n1,0.8994140625\n"), "0.9", 1],
  // 0.5 is also what 0.5001 becomes as a float16.
  [file("label,score\n1,0.5\n"), "0.5001", 0],
])("a float16 score that equals the threshold is positive: %#", async (input, threshold, flagged) => {
  const { confusion } = JSON.parse((await cli(["eval", input, "--threshold", threshold, "--json"])).stdout);
  expect(confusion.tp + confusion.fp).toBe(flagged);
});

test("a threshold that is chosen just above a float16 score leaves that score out", async () => {
  const input = file("label,score\n1,0.900390625\n0,0.89990234375\n");
  const run = async (...flags) => JSON.parse((await cli(["eval", input, ...flags, "--json"])).stdout);
  const { chosenThreshold } = await run("--choose-threshold", "f1");
  expect((await run("--threshold", `${chosenThreshold.threshold}`)).accuracy).toBe(1);
});

test("a list of classes beside a list of scores is found, though it was not asked for", async () => {
  const options = { score: false, scores: "ranked", classes: ["a", "b"] };
  await expect(eventsOf(NARROW, options)).rejects.toThrow('lists in "names". Name that column with the scoreClasses');
  expect((await eventsOf(NARROW, { ...options, scoreClasses: "names" }))[1].scores).toEqual({ a: 0.2, b: 0.8 });
});

/** The events of a file with one more column, of 64-bit integers. */
function withIntegers(data, element, options, encoding = "PLAIN") {
  const schema = [
    { name: "root", num_children: 3 },
    ...["label", "score"].map((name) => ({ name, type: "DOUBLE", repetition_type: "REQUIRED" })),
    { name: "n", type: "INT64", repetition_type: "OPTIONAL", ...element },
  ];
  const columnData = [
    ...["label", "score"].map((name) => ({ name, data: data.map(() => 1) })),
    { name: "n", data, encoding },
  ];
  return eventsOf(file(Buffer.from(parquetWriteBuffer({ columnData, schema }))), options);
}

test.each([
  [[0n, -1n, 2n ** 31n, -(2n ** 31n) - 1n, 2n ** 53n - 1n], {}],
  [[5n, null, -(2n ** 40n)], {}],
  [[1n, 2n ** 53n, 2n ** 53n + 1n, -(2n ** 63n)], {}],
  [[1n, null, 2n ** 64n - 1n], { converted_type: "UINT_64" }],
])("64-bit integers keep every digit: %s", async (data, element) => {
  for (const encoding of ["PLAIN", "RLE_DICTIONARY"]) {
    const events = await withIntegers(data, element, { by: ["n"] }, encoding);
    expect(events.map(({ n }) => n)).toEqual(data.map((cell) => `${cell ?? ""}`));
  }
});

test.each([
  ["MILLIS", 1n],
  ["MICROS", 1000n],
  ["NANOS", 1_000_000n],
])("a timestamp in %s is in the millisecond that holds it, before 1970 too", async (unit, ticks) => {
  const times = [1_767_225_599_999, 1_767_225_600_000, 1, -1, -86_400_001];
  const data = times.flatMap((time) => [BigInt(time) * ticks, BigInt(time + 1) * ticks - 1n]);
  const element = { logical_type: { type: "TIMESTAMP", isAdjustedToUTC: true, unit } };
  const events = await withIntegers(data, element, { time: "n", by: ["n"] });
  const expected = times.flatMap((time) => [time, time]);
  expect(events.map(({ time, n }) => [time, n])).toEqual(expected.map((time) => [time, new Date(time).toISOString()]));
  await expect(withIntegers([...data, null], element, { time: "n" })).rejects.toThrow("row 11: time is missing");
});
