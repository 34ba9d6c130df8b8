// Whole commands on files of millions of rows, beside polars and DuckDB. JOB picks those whose names hold it.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { CLI, ROOT } from "../../test/support/processes.js";
import { bigCsv, folder, measured, node } from "../big-file.js";
import { compareSlow, row, time } from "../measure.js";

const SCRIPT = `${ROOT}bench/peers/tables.py`;
const [PARQUET, PREDICTIONS, LABELS, CANDIDATE, JSON_LINES] = [
  "rows.parquet",
  "predictions.parquet",
  "labels.parquet",
  "candidate.parquet",
  "rows.jsonl",
].map((name) => join(folder, name));

/** The seconds and peak memory of each of some commands, which take turns, and what each printed. */
async function race(runs) {
  const results = Object.fromEntries(Object.keys(runs).map((name) => [name, []]));
  const kept = Object.entries(runs).map(([name, run]) => [name, async () => results[name].push(await run())]);
  const cost = await compareSlow(Object.fromEntries(kept), 5);
  const outcomes = Object.entries(results).map(([name, all]) => [
    name,
    { seconds: cost[name], megabytes: Math.max(...all.map(({ megabytes }) => megabytes)), stdout: all[0].stdout },
  ]);
  return Object.fromEntries(outcomes);
}

const textOf = ({ seconds, megabytes }) => `${time(seconds)}, ${megabytes.toFixed(0)} MB`;

export async function compareTables(python) {
  const csv = bigCsv(10);
  execFileSync(python, [SCRIPT, "pandas", csv, folder]);
  console.log(`\nSimulated rows, beside ${execFileSync(python, [SCRIPT, "versions"]).toString().trim()}`);
  // The file, polars' job, metricfold's flags, and the most time against polars'.
  const jobs = {
    "Parquet, 10 million rows": [PARQUET, [], [], 0.8],
    "Parquet with --by": [PARQUET, ["by", "country"], ["--by", "country"], 0.8],
    "Parquet with --window 1d": [PARQUET, ["days", "time"], ["--time", "time", "--window", "1d"], 1],
    "Parquet with 5 million --labels": [PREDICTIONS, ["labels", LABELS], ["--labels", LABELS], 1.5],
    "CSV, 10 million rows": [csv, [], [], 1],
    "JSON Lines, 3 million rows": [JSON_LINES, [], [], 1.3],
  };
  for (const [name, [file, job, flags, most]] of Object.entries(jobs)) {
    if (!name.includes(process.env.JOB ?? "")) continue;
    const { metricfold, comparison, ...peers } = await race({
      polars: () => measured(python, SCRIPT, "polars", file, ...job),
      metricfold: () => node(CLI, "eval", file, "--json", ...flags),
      ...(job.length === 0 && file !== JSON_LINES && { DuckDB: () => measured(python, SCRIPT, "duckdb", file) }),
      ...(file === PREDICTIONS && {
        comparison: () => node(CLI, "compare", PARQUET, CANDIDATE, "--id", "id", "--allow", "unpaired-ids", "--json"),
      }),
    });
    const report = JSON.parse(job[0] === "days" ? metricfold.stdout.split("\n")[0] : metricfold.stdout);
    const { lower, upper } = (report.report ?? report.overall ?? report).auc;
    row(name, textOf(metricfold), metricfold.seconds / peers.polars.seconds, { unit: "x polars", most });
    for (const [peer, result] of Object.entries(peers)) {
      const exact = Number(result.stdout);
      if (!(exact >= lower && exact <= upper)) throw new Error(`${peer}'s AUC, ${exact}, is outside the bounds`);
      row(`  ${peer}`, textOf(result));
    }
    if (!comparison) continue;
    row("  its memory", "", metricfold.megabytes / peers.polars.megabytes, { unit: "x polars", most: 0.5 });
    row("  compare by id, of as many rows", textOf(comparison), comparison.seconds / metricfold.seconds, { most: 3 });
  }
}
