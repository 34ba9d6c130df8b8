// Figures from labels that are a sample of each predicted class, against the simulation's truth. RUNS scales the runs.

import { sampledPayments, sampledTickets, TRUTH, ticketsOf, trial, WAYS } from "../test/support/labelling.js";
import { seeded } from "../test/support/simulate.js";
import { row } from "./measure.js";

const SCALE = Number(process.env.RUNS ?? 1);
const RUNS = new Map([
  [2000, 2000],
  [20_000, 1000],
  [200_000, 200],
  [1_000_000, 100],
]);

/** The worst of many figures is partly their noise, so the targets are on their mean. */
function tell(name, results) {
  const all = Object.entries(results);
  const worst = (of) => all.reduce((a, b) => (of(b[1]) > of(a[1]) ? b : a));
  const mean = (field) => (100 * all.reduce((sum, [, result]) => sum + result[field], 0)) / all.length;
  const [held, alarmed] = [worst(({ holds }) => -holds), worst(({ falseAlarms }) => falseAlarms)];
  const { given, width, bias } = results.recall ?? results["macro.recall"];
  row(name, `recall in ${Math.round(100 * given)}% of runs, off by ${bias.toFixed(3)}, ${width.toFixed(3)} wide`);
  row("  intervals that hold", `${held[0]} ${(100 * held[1].holds).toFixed(1)}%`, mean("holds"), {
    unit: "%",
    least: 93,
  });
  row(
    "  false alarms, on the worse side",
    `${alarmed[0]} ${(100 * alarmed[1].falseAlarms).toFixed(1)}%`,
    mean("falseAlarms"),
    { unit: "%", most: 1 },
  );
}

for (const [size, runs] of RUNS) {
  const count = Math.ceil(runs * SCALE);
  for (const [way, chances] of Object.entries(WAYS))
    tell(
      `${size} payments, ${way}`,
      trial((random) => sampledPayments(size, chances, random), TRUTH, count),
    );
  for (const classes of size < 1e6 ? [4, 20] : []) {
    const tickets = ticketsOf(classes);
    const sample = (random) => sampledTickets(size, [0.02, 1], random, tickets);
    tell(`${size} tickets of ${classes} classes, 2% of the commonest reviewed`, trial(sample, tickets.truth, count));
  }
}

const random = seeded(2);
for (const share of [0.01, 0.1, 0.5, 0.95]) {
  const runs = Math.ceil(1000 * SCALE);
  const withheld = [2000, 20_000].map((size) => {
    const samples = Array.from({ length: runs }, () => {
      const { labelled, traffic } = sampledPayments(size, [share, share], random);
      return labelled.report({ traffic }).withheld;
    });
    return samples.filter(Boolean).length;
  });
  row(
    `withheld, with ${100 * share}% labelled at random`,
    `of ${2 * runs} runs`,
    (50 * (withheld[0] + withheld[1])) / runs,
    { unit: "%", most: 1 },
  );
}
