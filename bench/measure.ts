import Benchmark from "benchmark";

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Keeps results alive, so that the work is not optimised away. */
const kept = { value: undefined };

/**
 * Seconds for each case, from rounds in which the cases took turns. A shared machine changes speed every few seconds, so
 * a case is compared with the first in each round, and its time is the median of those ratios times the first's median.
 */
function paired(rounds) {
  const [first] = Object.keys(rounds[0]);
  const unit = median(rounds.map((round) => round[first]));
  return Object.fromEntries(
    Object.keys(rounds[0]).map((name) => [name, unit * median(rounds.map((round) => round[name] / round[first]))]),
  );
}

/** Median seconds a call, by benchmark.js. */
export function secondsOf(run) {
  const fn = () => {
    kept.value = run();
  };
  const bench = new Benchmark(fn, { maxTime: 0.1, minSamples: 1, minTime: 0.02 }).run();
  if (bench.error) throw bench.error;
  return median(bench.stats.sample);
}

/** Seconds a call for each case. */
export function compare(cases, rounds = 15) {
  const round = () => Object.fromEntries(Object.entries(cases).map(([name, run]) => [name, secondsOf(run)]));
  return paired(Array.from({ length: rounds }, round));
}

/** The same for cases that return a promise of their seconds. */
export async function compareTimes(cases, rounds) {
  const all = Array.from({ length: rounds }, () => ({}));
  for (const round of all) for (const [name, measure] of Object.entries(cases)) round[name] = await measure();
  return paired(all);
}

/** The same for cases that are whole processes, and too long for benchmark.js to repeat. */
export function compareSlow(cases, rounds = 3) {
  const timed = (run) => async () => {
    const began = performance.now();
    await run();
    return (performance.now() - began) / 1000;
  };
  return compareTimes(Object.fromEntries(Object.entries(cases).map(([name, run]) => [name, timed(run)])), rounds);
}

/** Seconds in the unit that suits them. */
export function time(seconds) {
  const [scale, unit] = [
    [1, "s"],
    [1e-3, "ms"],
    [1e-6, "µs"],
  ].find(([least]) => seconds >= least) ?? [1e-9, "ns"];
  return `${Number((seconds / scale).toPrecision(3))} ${unit}`;
}

/** Prints a row. With `most` or `least`, it says whether `value` meets that target. */
export function row(name, detail, value, { unit = "x", most, least } = {}) {
  const target = most ?? least;
  const verdict =
    target === undefined
      ? ""
      : `${value <= (most ?? Infinity) && value >= (least ?? 0) ? "meets " : "MISSES"} ${most ? "<=" : ">="} ${target}`;
  console.log(
    `  ${name.padEnd(58)}${detail.padStart(20)}${(value === undefined ? "" : `${value.toFixed(2)} ${unit}`).padStart(16)}  ${verdict}`.trimEnd(),
  );
}

/** Megabytes that are still reachable, typed arrays among them. */
export function liveMegabytes() {
  gc();
  gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 1e6;
}

/** The seconds that some work takes. */
export async function timed(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}
