import Benchmark from "benchmark";

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Keeps results alive, so that the work is not optimised away. */
export const kept = { value: undefined };

/** Median seconds a call, by benchmark.js. The cases take turns, so that a slow spell falls on all of them. */
export function compare(cases, { rounds = 3, maxTime = 0.4 } = {}) {
  const samples = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(cases)) {
      const fn = () => {
        kept.value = run();
      };
      const bench = new Benchmark(name, fn, { maxTime, minSamples: 3 }).run();
      if (bench.error) throw bench.error;
      samples[name].push(...bench.stats.sample);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, times]) => [name, median(times)]));
}

/** The same for cases that are whole processes, and too long for benchmark.js to repeat. */
export async function compareSlow(cases, rounds = 3) {
  const samples = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(cases)) {
      const began = performance.now();
      await run();
      samples[name].push((performance.now() - began) / 1000);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, times]) => [name, median(times)]));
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
