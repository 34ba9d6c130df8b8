import { CLI } from "../test/support/processes.js";
import { bigCsv, node } from "./big-file.js";
import { compareSlow, row, time } from "./measure.js";

const [small, half, large, huge] = [1, 5, 10, 40].map(bigCsv);
/** Papa Parse on a stream, as its docs advise. */
const parse = (config) => () =>
  node("-e", `require("papaparse").parse(fs.createReadStream(process.argv[1], "utf8"), { ${config} })`, large);
const peaks = {};
const onThreads = (file, jobs) => async () => {
  const peak = await node(CLI, "eval", file, "--json", "--jobs", jobs);
  peaks[jobs] = Math.max(peaks[jobs] ?? 0, peak);
};

const cost = await compareSlow(
  {
    one: onThreads(large, "1"),
    parse: parse("chunk() {}"),
    tuned: parse("chunk() {}, fastMode: false"),
    // The least that any reader must add to it.
    numbers: parse("chunk({ data }) { for (const row of data) globalThis.last = Number(row[3]); }, fastMode: false"),
    small: onThreads(small, "1"),
    // The most that two cores can give: no planning, no shards and no merge.
    halves: () => Promise.all([onThreads(half, "1")(), onThreads(half, "1")()]),
    two: onThreads(large, "2"),
  },
  9,
);
const longer = await compareSlow({ one: onThreads(huge, "1"), two: onThreads(huge, "2") }, 3);

row("Papa Parse alone, 10 million rows", time(cost.parse));
row("  with fastMode off, as metricfold has it", time(cost.tuned), cost.tuned / cost.parse);
row("  the same, and Number() of each score", time(cost.numbers), cost.numbers / cost.parse);
row("eval --jobs 2, the default on two cores", time(cost.two), cost.two / cost.parse, { most: 1.3 });
row("eval --jobs 1", time(cost.one), cost.one / cost.parse, { most: 1.3 });
row("  against 1 million rows", "", cost.one / cost.small);
row("eval --jobs 2, times as fast as --jobs 1", "", cost.one / cost.two, { least: 1.7 });
row("  two separate commands on half the rows each", time(cost.halves), cost.one / cost.halves);
row("  --jobs 2 on 40 million rows", time(longer.two), longer.one / longer.two);
for (const [jobs, peak] of Object.entries(peaks))
  row(`peak memory with --jobs ${jobs}`, "", peak, { unit: "MB", most: 200 });
