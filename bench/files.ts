import { CLI } from "../test/support/processes.js";
import { bigCsv, node } from "./big-file.js";
import { compareSlow, row, time } from "./measure.js";

const [half, large] = [5, 10].map(bigCsv);
/** Papa Parse on a stream, and the least that any reader must add to it. */
const PARSE = `require("papaparse").parse(fs.createReadStream(process.argv[1], "utf8"), {
  chunk({ data }) { for (const row of data) globalThis.last = Number(row[3]); },
  fastMode: false,
})`;
const peaks = {};
const onThreads = (file, jobs) => async () => {
  const { megabytes } = await node(CLI, "eval", file, "--json", "--jobs", jobs);
  peaks[jobs] = Math.max(peaks[jobs] ?? 0, megabytes);
};

const cost = await compareSlow({
  one: onThreads(large, "1"),
  parse: () => node("-e", PARSE, large),
  // The most that two cores can give: no planning, no shards and no merge.
  halves: () => Promise.all([onThreads(half, "1")(), onThreads(half, "1")()]),
  two: onThreads(large, "2"),
});

const start = await compareSlow({ node: () => node("-e", ""), version: () => node(CLI, "--version") }, 21);
row("--version, and how much longer that is than Node's start", time(start.version), start.version - start.node, {
  unit: "s",
});
row("Papa Parse and Number() of each score, 10 million rows", time(cost.parse));
row("eval --jobs 1", time(cost.one), cost.one / cost.parse);
row("eval --jobs 2, the default on two cores", time(cost.two), cost.two / cost.parse);
row("  its speed against two commands on half the rows each", time(cost.halves), cost.halves / cost.two, {
  least: 0.9,
});
for (const [jobs, peak] of Object.entries(peaks))
  row(`peak memory with --jobs ${jobs}`, "", peak, { unit: "MB", most: 200 });
