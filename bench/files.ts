import { CLI } from "../test/support/processes.js";
import { bigCsv, node } from "./big-file.js";
import { compareSlow, row, time } from "./measure.js";

const [small, half, large] = [1, 5, 10].map(bigCsv);
/** Papa Parse on a stream, as its docs advise, with every row thrown away. */
const parse = (config) => () =>
  node(
    "-e",
    `require("papaparse").parse(fs.createReadStream(process.argv[1], "utf8"), { chunk() {}, ${config} })`,
    large,
  );
const peaks = {};
const evaluate = (file, jobs) => async () => {
  const peak = await node(CLI, "eval", file, "--json", "--jobs", jobs);
  peaks[jobs] = Math.max(peaks[jobs] ?? 0, peak);
};

const cost = await compareSlow(
  {
    parse: parse(""),
    tuned: parse("fastMode: false"),
    one: evaluate(large, "1"),
    two: evaluate(large, "2"),
    // The most that two cores can give: no planning, no shards and no merge.
    halves: () => Promise.all([evaluate(half, "1")(), evaluate(half, "1")()]),
    small: evaluate(small, "1"),
  },
  3,
);
row("Papa Parse alone, 10 million rows, its defaults", time(cost.parse));
row("  with fastMode off, as metricfold has it", time(cost.tuned));
row("eval --jobs 1, against Papa Parse's defaults", time(cost.one), cost.one / cost.parse, { most: 1.3 });
row("  against Papa Parse with fastMode off", "", cost.one / cost.tuned, { most: 1.3 });
row("  against 1 million rows", time(cost.small), cost.one / cost.small);
row("eval --jobs 2, against Papa Parse's defaults", "", cost.two / cost.parse, { most: 1.3 });
row("eval --jobs 2, times as fast as --jobs 1", time(cost.two), cost.one / cost.two, { least: 1.7 });
row("  two separate commands on half the rows each", time(cost.halves), cost.one / cost.halves);
for (const [jobs, peak] of Object.entries(peaks))
  row(`peak memory with --jobs ${jobs}`, "", peak, { unit: "MB", most: 200 });
