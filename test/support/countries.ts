// A simulated classifier in many countries, hour by hour, for the tests and benchmarks of learned rules.
// Its figures wobble from day to day, partly in all countries at once, and its traffic follows the hour and the weekday.

import { DAY, HOUR } from "./monitor.js";
import { normal, seeded } from "./simulate.js";

/** A Monday. */
export const START = Date.UTC(2025, 0, 6);
export const day = (k) => START + k * DAY;

/** Positives a day: 40 countries from 5 to 2,000. */
export const FORTY = Object.fromEntries(
  Array.from({ length: 40 }, (_, k) => [`c${k}`, { 7: 14, 19: 92 }[k] ?? Math.round(5 * 400 ** (k / 39))]),
);

/** How much of a day's wobble is still there the next day. */
const PERSISTENCE = 0.7;
const NEGATIVES = 1.5;

function poisson(mean, random) {
  let [count, left] = [0, mean + Math.log(1 - random())];
  for (; left > 0; count++) left += Math.log(1 - random());
  return count;
}

/**
 * Returns what gives each next hour's `{ country, time, tp, fn, fp, tn }`. It takes what is wrong in that hour: for a
 * country, a `fall` in its recall and a factor for its `traffic`.
 */
export function simulatedHours(sizes, seed, wobble = 0.02) {
  const random = seeded(seed);
  const fresh = () => [0, 1, 2].map(() => normal(random));
  const moved = (old) => fresh().map((each, k) => PERSISTENCE * old[k] + Math.sqrt(1 - PERSISTENCE ** 2) * each);
  let [hour, shared, own] = [-1, fresh(), Object.keys(sizes).map(fresh)];
  return (faultOf = () => ({})) => {
    if (++hour % 24 === 0) [shared, own] = [moved(shared), own.map(moved)];
    const season = (1 + 0.6 * Math.sin((2 * Math.PI * ((hour % 24) - 8)) / 24)) * (hour % 168 < 120 ? 1.1 : 0.75);
    const rush = 1 + 1.5 * wobble * normal(random);
    return Object.entries(sizes).map(([country, size], k) => {
      const [ofRecall, ofAlarms, ofTraffic] = own[k].map((each, at) => (wobble * (each + shared[at])) / Math.SQRT2);
      const { fall = 0, traffic = 1 } = faultOf(country) ?? {};
      const positives = (size / 24) * season * rush * (1 + 2.5 * ofTraffic) * traffic;
      const [recall, alarms] = [Math.max(0, 0.8 + ofRecall - fall), 0.15 + ofAlarms];
      const shares = [recall, 1 - recall, NEGATIVES * alarms, NEGATIVES * (1 - alarms)];
      const [tp, fn, fp, tn] = shares.map((share) => poisson(positives * share, random));
      return { country, time: START + hour * HOUR, tp, fn, fp, tn };
    });
  };
}

/** The labelled events of an hour, spread over it in order. */
export function eventsOf(counts) {
  const cells = { tp: [1, 1], fn: [1, 0], fp: [0, 1], tn: [0, 0] };
  const events = counts.flatMap(({ country, time, ...count }, place) =>
    Object.entries(cells).flatMap(([cell, [label, prediction]], k) =>
      Array.from({ length: count[cell] }, (_, i) => {
        const share = ((i + 1) * 0.618034 + 0.29 * k + 0.07 * place + (time / HOUR) * 0.37) % 1;
        return { label, prediction, country, time: time + Math.floor(share * HOUR) };
      }),
    ),
  );
  return events.sort((a, b) => a.time - b.time);
}

/** Feeds a model of a monitor whose clock can be set, which then stands a few minutes past the last hour that was sent. */
export function feeder({ post, get }, clock, sizes, seed, wobble = undefined) {
  const next = simulatedHours(sizes, seed, wobble);
  let until = START;
  return {
    /** The end of the last hour that was sent. */
    get until() {
      return until;
    },
    /** Sends so many hours in batches of `each`. With `isJudged`, it has the rules judge each batch. */
    async send(hours, { fault, each = 24, route = "events", isJudged = false, change = (events) => events } = {}) {
      for (let left = hours; left > 0; left -= each) {
        const batch = Array.from({ length: Math.min(each, left) }, () => eventsOf(next(fault)));
        until += batch.length * HOUR;
        clock.pass(Math.max(0, until + 6 * 60_000 - clock.now()));
        const { status, body } = await post(route, change(batch.flat()));
        if (status !== 200 || body.rejected > 0) throw new Error(JSON.stringify(body));
        if (isJudged) await get("alerts");
      }
    },
  };
}
