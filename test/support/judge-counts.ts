// The default rules on simulated counts, with no monitor around them, so that many years take seconds.

import { defaultRules } from "../../src/monitor/config/rules.js";
import { isExplained } from "../../src/monitor/rules/found-state.js";
import { identity } from "../../src/monitor/rules/incident.js";
import { slotsOf } from "../../src/monitor/rules/learned/baseline.js";
import { HistoryJudge } from "../../src/monitor/rules/learned/history-judge.js";
import { day, START, simulatedHours } from "./countries.js";
import { DAY } from "./monitor.js";

const HITS_AND_SIZE = {
  recall: ({ tp, fn }) => [tp, tp + fn],
  precision: ({ tp, fp }) => [tp, tp + fp],
  "predicted.positive": ({ tp, fn, fp, tn }) => [tp + fp, tp + fn + fp + tn],
  volume: ({ tp, fn, fp, tn }) => [tp + fn + fp + tn, 1],
};

function watchedFor(metric, country) {
  const whole = { key: "", metric };
  const own = country === undefined ? whole : { key: country, metric, slice: { country } };
  const name = metric.startsWith("predicted") ? "share" : metric;
  return { ...own, id: identity(own), wholeId: own.slice && identity(whole), name, path: [metric] };
}

function figureDay(hours, metric, watched) {
  const total = (counts) =>
    Object.fromEntries(
      ["tp", "fn", "fp", "tn"].map((cell) => [cell, counts.reduce((sum, each) => sum + each[cell], 0)]),
    );
  const rows = new Map(
    watched.map(({ id }, k) => {
      const own = hours.map((counts) => (k === 0 ? total(counts) : counts[k - 1]));
      return [id, Float32Array.from([...own, total(own)].flatMap(HITS_AND_SIZE[metric]))];
    }),
  );
  return { watched, hasHours: true, addsUp: true, rowOf: ({ id }) => rows.get(id) };
}

/** The incidents that would be paged in so many days. `faultAt(hour, country)` says what is wrong. */
export function incidentsIn(days, { sizes, seed, wobble, faultAt = () => ({}), only = undefined }) {
  const next = simulatedHours(sizes, seed, wobble);
  const counts = Array.from({ length: days }, (_, k) =>
    Array.from({ length: 24 }, (_, hour) => next((country) => faultAt(24 * k + hour, country))),
  );
  const countries = Object.keys(sizes).length > 1 ? Object.keys(sizes) : [];
  const rules = defaultRules({ task: "binary", by: ["country"] }).filter(({ name }) => (only ?? name) === name);
  return rules.flatMap((config) => {
    const { metric } = config.rule;
    const watched = [undefined, ...countries].map((country) => watchedFor(metric, country));
    const all = counts.map((hours) => figureDay(hours, metric, watched));
    const slots = [0, 1, 2, 3, 4, 5, 6].map((k) => slotsOf(day(k), undefined));
    const source = {
      on: (start) => all[(start - START) / DAY],
      slotsOn: (start) => slots.at(((start - START) / DAY) % 7),
    };
    const judge = new HistoryJudge(config, { days: [source], restarts: [], isLive: () => true }, [], START);
    for (let k = 0; k < days; k++) judge.judgeDay(day(k), day(days));
    const { incidents } = judge;
    return incidents.map((each) => ({ ...each, isPaged: !isExplained(each, incidents) }));
  });
}
