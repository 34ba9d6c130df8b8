// Whole commands on ten million rows, beside polars and DuckDB.

import { execFileSync } from "node:child_process";
import { CLI, ROOT } from "../../test/support/processes.js";
import { bigCsv, measured, node } from "../big-file.js";
import { compareSlow, row, time } from "../measure.js";

const SCRIPT = `${ROOT}bench/peers/tables.py`;

export async function compareTables(python) {
  const csv = bigCsv(10);
  const parquet = csv.replace(/csv$/, "parquet");
  execFileSync(python, [SCRIPT, "pandas", csv, parquet]);
  console.log(`\nTen million simulated rows, beside ${execFileSync(python, [SCRIPT, "versions"]).toString().trim()}`);
  for (const [format, file] of Object.entries({ Parquet: parquet, CSV: csv })) {
    const runs = {
      polars: () => measured(python, SCRIPT, "polars", file),
      DuckDB: () => measured(python, SCRIPT, "duckdb", file),
      metricfold: () => node(CLI, "eval", file, "--json"),
      "metricfold --by": () => node(CLI, "eval", file, "--json", "--by", "country"),
    };
    const results = Object.fromEntries(Object.keys(runs).map((name) => [name, []]));
    const kept = Object.entries(runs).map(([name, run]) => [name, async () => results[name].push(await run())]);
    const cost = await compareSlow(Object.fromEntries(kept));
    const { lower, upper } = JSON.parse(results.metricfold[0].stdout).auc;
    for (const peer of ["polars", "DuckDB"]) {
      const exact = Number(results[peer][0].stdout);
      if (!(exact >= lower && exact <= upper)) throw new Error(`${peer}'s AUC, ${exact}, is outside the bounds`);
    }
    for (const [name, seconds] of Object.entries(cost)) {
      const peak = Math.max(...results[name].map(({ megabytes }) => megabytes));
      const most = name === "metricfold" ? 1 : undefined;
      row(`${format}, ${name}`, `${time(seconds)}, ${peak.toFixed(0)} MB`, seconds / cost.polars, {
        unit: "x polars",
        most,
      });
    }
    row("  with --by, against without", "", cost["metricfold --by"] / cost.metricfold, { most: 1.2 });
  }
}
