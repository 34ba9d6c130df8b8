// Speed and AUC error beside the peers, on the same events.
// --speed leaves out the errors, which take minutes, and --plot redraws the README's picture.

import { execFileSync, spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { BinaryAccumulator, windowedMetrics } from "metricfold";
import { readBatches } from "metricfold/files";
import { ConfusionMatrix } from "ml-confusion-matrix";
import { from } from "rxjs";
import { ROOT } from "../../test/support/processes.js";
import { columns, HARD_SHAPES, SHAPES } from "../../test/support/simulate.js";
import { folder } from "../big-file.js";
import { floor } from "../floor.js";
import { compare, compareTimes, row, secondsOf, time } from "../measure.js";
import { errorPlot } from "./plot.js";
import { compareTables } from "./tables.js";

const N = 1_000_000;
const SIZES = [256, 1024, 4096, 16_384, 65_536];

const SCRIPT = `${ROOT}bench/peers/peers.py`;

/** Files of events for the script. */
const write = (batches) =>
  batches.map(({ label, score }, i) => {
    writeFileSync(join(folder, `${i}`), Buffer.concat([new Uint8Array(score.buffer), label]));
    return join(folder, `${i}`);
  });

async function realData(shared) {
  const sets = {};
  for (const { file, files, task, columns: of, positive, expected } of JSON.parse(
    readFileSync(join(shared, "data/manifest.json"), "utf8"),
  )) {
    if (task !== "binary") continue;
    const rows = [];
    for await (const batch of readBatches(join(shared, "data", file ?? files[2]), {
      label: of.label,
      score: of.score,
    })) {
      rows.push(...batch.columns.label.map((label, i) => ({ label, score: batch.columns.score[i] })));
    }
    const kept = rows.filter(({ label }) => !(expected.droppedTies && label === "0.5"));
    const label = Uint8Array.from(kept, (event) => +(event.label === positive.replace(/\.0$/, "")));
    sets[(file ?? files[2]).replace(/\.\w+$/, "")] = { label, score: Float64Array.from(kept, ({ score }) => score) };
  }
  return sets;
}

const batch = columns(N);
const [label, prediction] = [[...batch.label], Array.from(batch.score, (score) => +(score >= 0.5))];
// One Python process stays up, so that each peer is timed within a second or two of metricfold.
const python = spawn(process.argv[2], [SCRIPT, "speed", ...write([batch])], { stdio: ["pipe", "pipe", "inherit"] });
const answers = createInterface(python.stdout)[Symbol.asyncIterator]();
const ask = (question) => async () => {
  python.stdin.write(`${question}\n`);
  return JSON.parse((await answers.next()).value);
};
console.log(await ask("versions")());
const cost = await compareTimes(
  {
    auc: () => secondsOf(() => new BinaryAccumulator().addBatch(batch).report().auc),
    floor: () => secondsOf(() => floor(batch)),
    exact: ask("exact"),
    binned: ask("binned"),
    scikit: ask("scikit"),
  },
  21,
);
const ROLLING_EVENTS = 30_000;
const some = Array.from({ length: ROLLING_EVENTS }, (_, i) => ({ label: batch.label[i], score: batch.score[i] }));
const sliding = windowedMetrics(() => new BinaryAccumulator(), { count: 10_000, step: 1, figures: ["auc"] });
const rolling = await compareTimes(
  { ours: () => secondsOf(() => from(some).pipe(sliding).subscribe()), river: ask("rolling") },
  5,
);
python.stdin.end();
const ours = compare({
  counts: () => new BinaryAccumulator().addBatch({ label, prediction }).report().f1,
  matrix: () => ConfusionMatrix.fromLabels(label, prediction).getF1Score(1),
});
console.log("Time for each of a million simulated events, and how many times as fast metricfold is");
row("metricfold addBatch and report", time(cost.auc / N));
row("torchmetrics BinaryAUROC, 200 thresholds", time(cost.binned / N), cost.binned / cost.auc);
row("  how many times as fast the floor is", time(cost.floor / N), cost.binned / cost.floor);
row("torchmetrics BinaryAUROC, exact", time(cost.exact / N), cost.exact / cost.auc, { least: 4 });
row("scikit-learn roc_auc_score", time(cost.scikit / N), cost.scikit / cost.auc);
row("metricfold, AUC of the last 10,000 at every event", time(rolling.ours / ROLLING_EVENTS));
row("river RollingROCAUC, the same", time(rolling.river / ROLLING_EVENTS), rolling.river / rolling.ours);
row("metricfold, labels and predictions alone", time(ours.counts / N));
row("ml-confusion-matrix, the same", time(ours.matrix / N), ours.matrix / ours.counts);

await compareTables(process.argv[2]);

if (process.argv.includes("--speed")) process.exit(0);

const simulated = Object.fromEntries(
  Object.entries({ ...SHAPES, ...HARD_SHAPES }).map(([name, shape]) => [name, columns(N, shape)]),
);
const sets = { ...simulated, ...(process.env.METRICFOLD_SHARED && (await realData(process.env.METRICFOLD_SHARED))) };
const errors = execFileSync(process.argv[2], [SCRIPT, "error", ...write(Object.values(sets))], { encoding: "utf8" });
const results = JSON.parse(errors).map(({ exact, ...binned }, i) => {
  const [name, events] = Object.entries(sets)[i];
  const own = SIZES.map((maxBins) => {
    const accumulator = new BinaryAccumulator({ maxBins }).addBatch(events);
    const { value, lower, upper } = accumulator.report().auc;
    if (exact < lower - 1e-12 || exact > upper + 1e-12) throw new Error(`${name}: ${exact} is outside the bounds`);
    const { bins = [], loose = [] } = accumulator.toJSON().scores.detail ?? {};
    return {
      bytes: maxBins * 32 + 8 * (bins.length + loose.length),
      error: Math.abs(value - exact),
      bound: (upper - lower) / 2,
    };
  });
  return {
    name,
    simulated: name in simulated,
    own,
    torch: Object.values(binned).map(({ auc, bytes }) => ({ bytes, error: Math.abs(auc - exact) })),
  };
});

const short = (error) => (error < 1e-12 ? "0" : error.toExponential(1));
console.log(
  "\nAUC error against scikit-learn\n| scores | 256 bins | 4,096 bins | stated bound at 4,096 | 200 thresholds | 10,000 thresholds |",
);
for (const { name, own, torch } of results)
  console.log(
    `| ${[name, ...[own[0].error, own[2].error, own[2].bound, ...torch.map(({ error }) => error)].map(short)].join(" | ")} |`,
  );
if (process.argv.includes("--plot")) writeFileSync(`${ROOT}docs/images/auc-error.svg`, errorPlot(results));
