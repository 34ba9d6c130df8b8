import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import Papa from "papaparse";
import { describe, expect, test, vi } from "vitest";
import { InputError, readBatches, readEvents } from "../../src/files/index.js";
import { openTable } from "../../src/files/open.js";
import { readRange } from "../../src/files/read.js";
import { inWholeFile } from "../../src/files/split.js";
import { many } from "../support/arbitraries.js";
import "../support/check.js";
import { scratch } from "../support/folder.js";

const { file } = scratch();

async function all(source, options) {
  const events = [];
  for await (const event of readEvents(source, options)) events.push(event);
  return events;
}
const read = (content, options) => all(file(content, "in.csv"), options);
const column = async (field, cells, options, delimiter = ",") =>
  (
    await read(
      `label${delimiter}prediction${delimiter}${field}\n${cells.map((cell) => `1${delimiter}1${delimiter}${cell}\n`).join("")}`,
      { [field]: field, ...options },
    )
  ).map((event) => event[field]);

const CLEAN = "label,score\n1,0.31\n0,0.00001\n";
const EVENTS = [
  { label: "1", score: 0.31 },
  { label: "0", score: 0.00001 },
];

test.each(
  Object.entries({
    "a byte-order mark": `\ufeff${CLEAN}`,
    CRLF: CLEAN.replaceAll("\n", "\r\n"),
    CR: CLEAN.replaceAll("\n", "\r"),
    "mixed line ends and none at the end": 'label,score\r\n1,"0.31"\n0,"0.00001"',
    tabs: CLEAN.replaceAll(",", "\t"),
    "semicolons and decimal commas": "sep=;\nlabel;score\n1,0;0,31\n0,0;1,0E-05\n",
    "quoted decimal commas": 'label,score\n1,"0,31"\n0,"0,00001"\n',
    "quotes and padding": ' "Label" , "SCORE"\n "1" , "0.31" \n0 ,  0.00001\n',
    "a title and empty rows": "Model scores, March\n\n,\nlabel,score\n\n1,0.31\n,\n0,0.00001\n\n",
    "an unnamed index": ",label,score\n0,1.0,.31\n1,0.0,1e-05\n",
    percentages: "label,score\n1,31%\n0,0.001 %\n",
    "two files joined end to end": "label,score\n1,0.31\n\ufefflabel,score\n0,0.00001\n",
    "NumPy's savetxt":
      "# label,score\n1.000000000000000000e+00,3.099999999999999978e-01\n0.000000000000000000e+00,1.000000000000000082e-05\n",
    "a quoted newline and an odd byte in another column": Buffer.from(
      'note,label,score\n"a\n""b"",",1,0.31\ncaf\xe9,0,0.00001\n',
      "latin1",
    ),
    gzip: gzipSync(CLEAN),
    "JSON Lines": '\ufeff{"label":1,"score":0.31}\r\n\r\n{"score":"1e-5","label":"0.0"}',
    "a JSON array": JSON.stringify(EVENTS, null, 2),
    "a gzipped JSON array": gzipSync(JSON.stringify(EVENTS)),
  }),
)("a file with %s reads as the clean one, however its bytes arrive", async (_name, content) => {
  expect(await read(content)).toEqual(EVENTS);
  expect(
    await all({ name: "pipe", bytes: Readable.from(Array.from(Buffer.from(content), (byte) => Buffer.of(byte))) }),
  ).toEqual(EVENTS);
});

test.each(["UNCOMPRESSED", "SNAPPY", "GZIP"])(
  "Parquet in %s reads with its 64-bit integers and times",
  async (codec) => {
    const columnData = [
      { name: "label", data: [1n, 0n], type: "INT64" },
      { name: "score", data: [0.31, 0.00001], type: "DOUBLE" },
      { name: "at", data: [new Date(-5), new Date(7)], type: "TIMESTAMP" },
    ];
    const bytes = Buffer.from(
      parquetWriteBuffer({ columnData, codec, compressors: { GZIP: gzipSync }, rowGroupSize: 1 }),
    );
    expect(await read(bytes, { time: "at" })).toEqual([
      { ...EVENTS[0], time: -5 },
      { ...EVENTS[1], time: 7 },
    ]);
    await expect(read(bytes.subarray(0, -9))).rejects.toThrow("Parquet data is damaged");
  },
);

test("Parquet's float32, DATE and DECIMAL(38,0), as pyarrow writes them, read as they would from CSV", async () => {
  const path = new URL("../fixtures/types.parquet", import.meta.url).pathname;
  const [first, second] = await all(path, { id: "id", time: "day", by: ["day", "small"], threshold: 0.7 });
  expect(first).toEqual({
    label: "1",
    score: 0.7,
    id: "12345678901234567890123456789012345678",
    day: "2024-01-31",
    time: Date.UTC(2024, 0, 31),
    small: "9007199254740993",
  });
  expect(second).toMatchObject({ score: Math.fround(0.1), id: "-9007199254740993", day: "1969-12-31", small: "" });
  await expect(read(gzipSync(readFileSync(path)))).rejects.toThrow("this is a gzipped Parquet file");
});

test("text after an unclosed quote is parsed a few times over, not once for each piece", async () => {
  const Parser = Papa.Parser;
  let parsed = 0;
  const spy = vi.spyOn(Papa, "Parser").mockImplementation(function (config) {
    const parser = new Parser(config);
    this.parse = (text, ...rest) => {
      parsed += text.length;
      return parser.parse(text, ...rest);
    };
  });
  const text = `label,score\n1,0.5\n1,0.5\n"1,0.5\n${"0,0.25\n".repeat(300_000)}`;
  const lines = [];
  const events = await read(text, { onInvalid: ({ place }) => lines.push(place.position) });
  spy.mockRestore();
  expect([lines, events.length]).toEqual([[4], 300_002]);
  expect(parsed).toBeLessThan(6 * text.length);
});

test("prose over several lines is not taken for swallowed rows", async () => {
  const swallowed = [];
  const text = 'text,label,score\n"Well, yes, but\nno, not, really\nbye",1,0.9\n"a,1,0.2\nb",0,0.1\n';
  await read(text, { onSwallowed: ({ position }) => swallowed.push(position) });
  expect(swallowed).toEqual([5]);
});

test("Parquet in zstd, as pyarrow writes it, reads", async () => {
  expect(await all(new URL("../fixtures/zstd.parquet", import.meta.url).pathname)).toEqual(EVENTS);
});

test("classes keep what tells them apart and lose what does not", async () => {
  const { length, ...labels } = ["007", "7", "7.0", "1.10", "TRUE", "7e0", "cafe\u0301", "NA"];
  const events = await read(`label,score\n${Object.values(labels).join(",1\n")},1\n`, { notMissing: ["NA"] });
  expect(events.map(({ label }) => label)).toEqual(["007", "7", "7", "1.10", "true", "7e0", "caf\u00e9", "NA"]);
});

test("lists of classes are read in each usual spelling", async () => {
  const events = await read(`label,prediction\na|b,"a, b"\n"[""a"", ""b""]","['a', 'b']"\n,[]\n`, { lists: true });
  expect(events.flatMap(({ label, prediction }) => [label, prediction])).toEqual([
    ...Array(4).fill(["a", "b"]),
    [],
    [],
  ]);
});

test("a mark with three digits after it is read by what the file shows, or the option", async () => {
  expect(await column("score", ["1.234", "", "NA", '"1,234.5"', "12"])).toEqual([
    1.234,
    undefined,
    undefined,
    1234.5,
    12,
  ]);
  expect(await column("score", ["1,234", "1.234,5", "1 234"], {}, ";")).toEqual([1.234, 1234.5, 1234]);
  expect(await column("score", ["1.234", "0.5"], {}, ";")).toEqual([1.234, 0.5]);
  await expect(column("score", ["1.234"], {}, ";")).rejects.toThrow(
    'line 2: score "1.234" could have a decimal mark or a thousands mark',
  );
  await expect(column("score", ['"1,234"'])).rejects.toThrow("the decimal option");
  expect(await column("score", ['"1,234"'], { decimal: "." })).toEqual([1234]);
});

describe("times", () => {
  const NOON = Date.UTC(2024, 0, 31, 12);

  test.each([
    ["2024-01-31T12:00:00Z", NOON],
    ["2024-01-31 12:00", NOON],
    ["2024-01-31T13:30:00.25+01:30", NOON + 250],
    ["2024/1/31 07:00:00-05", NOON],
    ["1920-09-26", Date.UTC(1920, 8, 26)],
    ["31.01.2024 12:00", NOON],
    ["1/31/2024 12:00 PM", NOON],
    [`${NOON / 1000}`, NOON],
    [`${NOON}`, NOON],
  ])("%s is read", async (cell, time) => {
    expect(await column("time", [cell])).toEqual([time]);
  });

  test.each([
    ["01/02/2024", "the dateOrder option"],
    ["20240131", "the timeUnit option"],
    ["2023-02-30", "is not a date"],
    ["soon", "is not a date"],
    ["", "time is missing"],
  ])("%j is refused", async (cell, message) => {
    await expect(column("time", [cell])).rejects.toThrow(message);
  });

  test("options settle what is ambiguous, and one column has one unit", async () => {
    expect(await column("time", ["01/02/2024"], { dateOrder: "dmy" })).toEqual([Date.UTC(2024, 1, 1)]);
    expect(await column("time", ["5"], { timeUnit: "s" })).toEqual([5000]);
    expect(await column("time", ["5", `${NOON}`])).toEqual([5, NOON]);
  });
});

test.each(
  [
    ["", "in.csv: the file is empty"],
    [
      "lable,score\n1,1\n",
      'no column "label" for the label option. The closest is "lable". Its columns are "lable", "score"',
    ],
    ["label,p\n1,1\n", 'no column "prediction" or "score"'],
    [
      "label,score,score\n1,1,1\n",
      "columns #2 and #3 are each named \"score\". Choose by position: set the score option to '#2'",
    ],
    ['label,score,note\n1,1,"a\nb"\n1,abc,c\n', 'in.csv line 4: score "abc" is not a finite number'],
    ["label,score\n1,0x10\n", 'score "0x10"'],
    ["label,score\n1,Infinity\n", 'score "Infinity"'],
    ["label,score\n1,NaN\n", 'score "NaN"'],
    ["label,score\n1,1e999\n", 'score "1e999"'],
    ["label,score\nNA,1\n", 'label "NA" stands for a missing value'],
    ["label,score\n1,1\n1,0,5\n", 'line 3: the row has 3 cells where the header has 2: "1,0,5"'],
    ['label,score\n1,1\n"1,1\n0,0\n', 'line 3: a quote is not closed, or has text right after it: "\\"1,1"'],
    ['{"label":1,"score":1}\n{"label":1,\n', "line 2: the line is not JSON"],
    ['// exported\n{"label":1,"score":1}', "line 1: the line is not JSON"],
    ['[{"label":1,"score":1},5]', "record 2: the record is not an object"],
    ['[{"label":1,"score":1}', "this is not JSON"],
    ['{"label":12345678901234567890,"score":1}', "too large for a JSON number"],
    [gzipSync(CLEAN).subarray(0, -6), "the gzip data is cut short"],
    [Buffer.from("label,score\ncaf\xe9,1\n", "latin1"), 'line 2: label "caf\ufffd" is not UTF-8'],
    [Buffer.from(`\ufeff${CLEAN}`, "utf16le"), "set the encoding option to utf-16le"],
    [`label,score\n1,${"9".repeat(9 * 2 ** 20)}`, "line 2: the line is longer than the limit of 8 MiB"],
    [`{"label":"${"9".repeat(9 * 2 ** 20)}`, "line 1: the line is longer than the limit of 8 MiB"],
  ].map(([content, message]) => ({ content, message })),
)("a bad file is refused: $message", async ({ content, message }) => {
  const error = await read(content).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
});

test("options open what a message pointed to", async () => {
  expect(await read(Buffer.from(`\ufeff${CLEAN}`, "utf16le"), { encoding: "utf-16le" })).toEqual(EVENTS);
  expect(await read("label,score,score\n1,0.2,0.7\n", { score: "#3" })).toEqual([{ label: "1", score: 0.7 }]);
  expect(await read("truth,label,score\n1,x,1\n", { label: "truth", by: ["label"] })).toEqual([
    { label: "1", score: 1, "label column": "x" },
  ]);
});

test("with onInvalid, each bad row costs that row alone", async () => {
  const lines = [];
  const events = await read('label,score\n1,x\n1,0.31\n"1,1\n1\n0,0.00001\n', {
    onInvalid: (error) => lines.push(error.place.position),
  });
  expect([events, lines]).toEqual([EVENTS, [2, 4, 5]]);
});

test("rows with and without scores by class come in batches of their own", async () => {
  const rows = [
    { label: "a", scores: { a: 1, b: 0 } },
    { label: "b", prediction: "a" },
    { label: "b", scores: { b: 1, a: 0 } },
  ];
  const path = file(JSON.stringify(rows));
  const columns = [];
  for await (const batch of readBatches(path)) columns.push(batch.columns.scores);
  expect(columns).toEqual([{ a: [1], b: [0] }, undefined, { a: [0], b: [1] }]);
  expect(await all(path)).toEqual(rows);
});

test("a source is read no faster than its rows are taken, and is let go with them", async () => {
  const source = { chunks: 0, closed: false };
  async function* bytes() {
    try {
      yield Buffer.from("label,score\n");
      for (; ; source.chunks++) yield Buffer.from("1,0.5\n");
    } finally {
      source.closed = true;
    }
  }
  for await (const _ of readBatches({ name: "endless", bytes: bytes() })) break;
  expect(source).toEqual({ chunks: 0, closed: true });
});

test("ranges hold every row once, at its true line, wherever quotes and newlines fall", async () => {
  const note = fc.oneof(
    fc
      .array(fc.constantFrom("\n", '""', ",", "é", "9,1,x\n", "\r\n"), { maxLength: 5 })
      .map((parts) => `"${parts.join("")}"`),
    fc.constantFrom("", "plain", '5" disk'),
    { weight: 1, arbitrary: fc.constantFrom("plain", "plain", "plain", '"open', '"a"b', '"a" ') },
  );
  const rowsOf = async (path, ranges) => {
    const found = [];
    const options = { onInvalid: (error) => found.push([error.reason, error.place]) };
    for (const range of ranges) {
      for await (const batch of readRange(path, options, range))
        found.push(...batch.columns.label.map((label, i) => [label, batch.place(i)]));
    }
    return Promise.all(found.map(async ([what, place]) => [what, inWholeFile(place).position]));
  };
  let cuts = 0;
  await fc.assert(
    fc.asyncProperty(
      many(note, 12),
      fc.integer({ min: 1, max: 40 }),
      fc.constantFrom("\n", "\r\n"),
      async (notes, size, newline) => {
        const path = file(
          ["label,score,note", ...notes.map((text, i) => `${i},0.5,${text}`)].join(newline),
          "split.csv",
        );
        const table = await openTable(path, {});
        const ranges = table.split(size);
        await table.close();
        cuts += ranges.length - 1;
        expect(await rowsOf(path, ranges)).toEqual(await rowsOf(path, [undefined]));
      },
    ),
    { numRuns: 300 },
  );
  expect(cuts).toBeGreaterThan(300);
});

test("a large Parquet group whose columns' pages end at different rows gives each row once, at its place", async () => {
  const rows = Array.from({ length: 70_000 }, (_, i) => ({
    label: BigInt(i % 3 === 0 ? 200 - (i % 400) : i % 2),
    id: 2n ** 60n + BigInt(i),
    a: i === 69_000 ? null : i / 70_000,
    b: i === 50_000 ? NaN : i === 69_000 ? null : 1 - i / 70_000,
  }));
  const columnData = Object.entries({ label: "INT64", id: "INT64", a: "DOUBLE", b: "DOUBLE" }).map(([name, type]) => ({
    name,
    type,
    data: rows.map((row) => row[name]),
  }));
  const bytes = Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: rows.length, pageSize: 30_000 }));
  const places = [];
  const events = await read(bytes, {
    id: "id",
    scores: { a: "a", b: "b" },
    onInvalid: ({ place }) => places.push(place.position),
  });
  const expected = rows.map(({ label, id, a, b }) => ({
    label: `${label}`,
    ...(a !== null && { scores: { a, b } }),
    id: `${id}`,
  }));
  expect(places).toEqual([50_001]);
  expect(JSON.stringify(events) === JSON.stringify(expected.toSpliced(50_000, 1))).toBe(true);
});

test("an ISO time is the same however it is read, and a day or hour that does not exist is refused", async () => {
  const times = [
    "2024-02-28T23:59:59Z",
    "2024-02-29T00:00:00.250+05:30",
    "0001-01-01T00:00:00Z",
    "2016-12-01T23:59:60Z",
  ];
  const spaced = times.map((time) => time.replace("T", " "));
  const timesOf = async (cells) =>
    (await read(`label,score,time\n${cells.map((cell) => `1,1,${cell}\n`).join("")}`, { time: "time" })).map(
      ({ time }) => time,
    );
  expect(await timesOf(times)).toEqual(await timesOf(spaced));
  for (const time of ["2023-02-29T00:00:00Z", "2023-13-01T00:00:00Z", "2023-01-00T00:00:00Z", "2023-01-01T24:00:00Z"])
    await expect(timesOf([time])).rejects.toThrow("is not a date");
});

test("a record that is spread over two lines of JSON Lines is refused, though the lines together hold two records", async () => {
  const good = '{"label":1,"score":0.5}';
  const lines = [good, `${good},{"label":1,"score":0.5,"more":[${good}`, `${good}]}`, good];
  const faults = [];
  let count = 0;
  for await (const _ of readEvents(file(`${lines.join("\n")}\n`), {
    onInvalid: ({ place }) => faults.push(place.position),
  }))
    count++;
  expect([count, faults]).toEqual([2, [2, 3]]);
});
