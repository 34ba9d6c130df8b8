// A simulated feed of 50 slices with 5 positives a window, for tests and benchmarks.

import { closing, minute } from "./monitor.js";

export const ANY_SLICE = { metric: "slices.*.recall", below: 0.7, lookback: 16 };
export const range = (from, to) => Array.from({ length: to - from }, (_, k) => from + k);
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The events of one window. */
export const thinWindow = (random, k, recallOf) =>
  range(0, 50).flatMap((slice) => {
    const country = `c${slice}`;
    return range(0, 5).map(() => ({ label: 1, prediction: +(random() < recallOf(country)), country, time: minute(k) }));
  });

/** For each of a model's rules, the share of some windows on which it fired. */
export async function firingRates({ ask }, alerts, from, to) {
  const { body } = await ask("windows", { from: minute(from), to: minute(to), "slice.country": "c0" });
  if (body.length !== to - from) throw new Error(`${body.length} windows are listed, of ${to - from}.`);
  return alerts.map(({ name }) => body.filter(({ firing }) => firing.includes(name)).length / body.length);
}

/**
 * Lets one slice's recall fall from 0.8 to 0.4, and come back once the model's first rule names it. Returns how many
 * windows the rule took to name it, and then to clear.
 */
export async function fallAndRecover({ post, get }, random) {
  let k = 16;
  await post(
    "events",
    range(0, k).flatMap((each) => thinWindow(random, each, () => 0.8)),
  );
  const windowsUntil = async (recall, keys) => {
    for (let passed = 1; passed <= 40; passed++) {
      await post("events", [...thinWindow(random, k++, (country) => (country === "c7" ? recall : 0.8)), closing(k)]);
      const [{ failing }] = await get("alerts");
      if (failing.map(({ key }) => key).join() === keys) return passed;
    }
    return Infinity;
  };
  return { named: await windowsUntil(0.4, "c7"), cleared: await windowsUntil(0.8, "") };
}
