import { CLI } from "../test/support/processes.js";
import { bigCsv, node } from "./big-file.js";
import { compareSlow, row, time } from "./measure.js";

const [small, half, large, huge] = [1, 5, 10, 50].map(bigCsv);
/** Papa Parse on a stream, as its docs advise. */
const parse = (config) => () =>
  node("-e", `require("papaparse").parse(fs.createReadStream(process.argv[1], "utf8"), { ${config} })`, large);
const peaks = {};
const evaluate =
  (file, ...flags) =>
  async () => {
    const peak = await node(CLI, "eval", file, "--json", ...flags);
    const name = flags.join(" ") || "no flag";
    peaks[name] = Math.max(peaks[name] ?? 0, peak);
  };
const onThreads = (file, jobs) => evaluate(file, "--jobs", jobs);

const cost = await compareSlow(
  {
    one: onThreads(large, "1"),
    two: onThreads(large, "2"),
    // The most that two cores can give: no planning, no shards and no merge.
    halves: () => Promise.all([onThreads(half, "1")(), onThreads(half, "1")()]),
    small: onThreads(small, "1"),
  },
  9,
);
const against = await compareSlow(
  {
    parse: parse("chunk() {}"),
    plain: evaluate(large),
    tuned: parse("chunk() {}, fastMode: false"),
    // The least that any reader must add to it.
    numbers: parse("chunk({ data }) { for (const row of data) globalThis.last = Number(row[3]); }, fastMode: false"),
    one: onThreads(large, "1"),
  },
  7,
);
const longer = await compareSlow({ one: onThreads(huge, "1"), two: onThreads(huge, "2") }, 3);

row("Papa Parse alone, 10 million rows", time(against.parse));
row("  with fastMode off, as metricfold has it", time(against.tuned), against.tuned / against.parse);
row("  the same, and Number() of each score", time(against.numbers), against.numbers / against.parse);
row("eval, on every core", time(against.plain), against.plain / against.parse, { most: 1.3 });
row("eval --jobs 1", time(against.one), against.one / against.parse, { most: 1.3 });
row("  against 1 million rows", "", cost.one / cost.small);
row("eval --jobs 2, times as fast as --jobs 1", time(cost.two), cost.one / cost.two, { least: 1.7 });
row("  two separate commands on half the rows each", time(cost.halves), cost.one / cost.halves);
row("  --jobs 2 on 50 million rows", time(longer.two), longer.one / longer.two);
for (const [name, peak] of Object.entries(peaks)) row(`peak memory with ${name}`, "", peak, { unit: "MB", most: 200 });
