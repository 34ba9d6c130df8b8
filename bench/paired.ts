// What comparing two models costs, and how often it finds a difference.

import { BinaryAccumulator, MulticlassAccumulator, PairedAccumulator } from "metricfold";
import { findingRates, powers, SCENARIOS, twoModels } from "../test/support/two-models.js";
import { compare, liveMegabytes, row, time } from "./measure.js";

const N = 1_000_000;
const RUNS = 2000;
const events = twoModels(1, { rows: N }).map(({ label, baseline, candidate }, id) => ({
  label,
  baseline,
  candidate,
  id,
}));

// Each has a loop of its own, so that neither is compiled for the other's types.
function addSingle(accumulator, all) {
  for (let i = 0; i < all.length; i++) accumulator.add(all[i]);
  return accumulator;
}
function addPaired(accumulator, all) {
  for (let i = 0; i < all.length; i++) accumulator.add(all[i]);
  return accumulator;
}

/** `passes` is how many times the events are added to one accumulator. */
function cost(name, make, all, passes) {
  const single = all.map(({ label, baseline }) => ({ label, ...baseline }));
  const repeat = (add, accumulator, list) => {
    for (let pass = 0; pass < passes; pass++) add(accumulator, list);
    // This folds the events that still wait.
    accumulator.scale(1);
  };
  const seconds = compare(
    {
      single: () => repeat(addSingle, make(), single),
      paired: () => repeat(addPaired, new PairedAccumulator(make), all),
    },
    9,
  );
  const each = time(seconds.paired / all.length / passes);
  row(`${name}: a paired event, against a single one`, each, seconds.paired / seconds.single, { most: 4 });
}

const binary = () => new BinaryAccumulator();
cost("binary, a million", binary, events, 1);
cost("binary, that million ten times", binary, events, 10);

const before = liveMegabytes();
const paired = new PairedAccumulator(binary);
const heldAfter = (from, to) => {
  for (let id = from; id < to; id++) paired.add({ ...events[id % N], id });
  return liveMegabytes() - before;
};
row("memory: 1M events, then 10M", `${heldAfter(0, N).toFixed(1)} MB`, heldAfter(N, 10 * N), { unit: "MB" });
row("its report", time(compare({ report: () => paired.report() }, 3).report));

const scoresOf = ({ score }) => ({ scores: [score, (1 - score) * 0.7, (1 - score) * 0.3] });
const inClasses = events
  .slice(0, 300_000)
  .map((event) => ({ ...event, baseline: scoresOf(event.baseline), candidate: scoresOf(event.candidate) }));
cost("three classes", () => new MulticlassAccumulator({ classes: [1, 0, 2] }), inClasses, 1);

for (const [name, shape, options] of SCENARIOS) {
  console.log(`  equal models that are found to differ, of ${RUNS} runs with ${name}`);
  for (const [figure, rate] of Object.entries(findingRates(RUNS, shape, options)))
    row(`  ${figure}`, "", 100 * rate, { unit: "%", most: 7.5 });
}
const { ours, deLong } = powers(RUNS);
row("power for AUC, against paired DeLong's", `${(100 * deLong).toFixed(1)} %`, 100 * ours, {
  unit: "%",
  least: 100 * deLong - 5,
});
