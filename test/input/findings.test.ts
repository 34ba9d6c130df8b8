// Findings on simulated events: none on sound ones, and the right one for each kind of fault.

import { expect, test } from "vitest";
import { BinaryAccumulator, MulticlassAccumulator, MultilabelAccumulator } from "../../src/index.js";
import { findingsOf } from "../../src/input/findings.js";
import { noteVocabulary } from "../../src/input/vocabulary.js";
import { fill } from "../support/check.js";
import { seeded } from "../support/simulate.js";

function codes(model, events) {
  const namesOf = (field) => {
    const known = new Set();
    noteVocabulary(
      known,
      events.flatMap((event) => (field in event ? [String(event[field])] : [])),
      model.options.positive !== undefined,
    );
    return [...known];
  };
  const circumstances = {
    labels: namesOf("label"),
    predictions: namesOf("prediction"),
    excused: 0,
    usesDefaultThreshold: !("prediction" in events[0]),
  };
  fill(model, events);
  return findingsOf(model, model.report(), circumstances).map(({ code }) => code);
}

const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** A calibrated model. The higher `skill` is, the further apart its scores lie. */
function binary(seed, { rows = 2000, skill = 2, bias = 0 } = {}) {
  const random = seeded(seed);
  return Array.from({ length: rows }, () => {
    const score = 1 / (1 + Math.exp(-(skill * normal(random) + bias)));
    return { label: +(random() < score), prediction: +(score >= 0.5), score };
  });
}

function multiclass(seed, { rows = 2000, classes = 5, skill = 2 } = {}) {
  const random = seeded(seed);
  return Array.from({ length: rows }, () => {
    const odds = Array.from({ length: classes }, (_, k) => Math.exp(skill * normal(random)) / (k + 1));
    const scores = odds.map((each) => each / odds.reduce((a, b) => a + b));
    let left = random();
    const label = Math.max(
      0,
      scores.findIndex((score) => {
        left -= score;
        return left <= 0;
      }),
    );
    return { label, prediction: scores.indexOf(Math.max(...scores)), scores: { ...scores } };
  });
}

const SHAPES = [{ rows: 30 }, { rows: 300, skill: 0.5 }, {}, { bias: -4 }, { bias: 4 }, { skill: 6 }];
const seeds = (count) => Array.from({ length: count }, (_, seed) => seed + 1);

test.each(SHAPES)("sound binary models have no finding, also with a threshold for each slice: %j", (shape) => {
  for (const seed of seeds(40)) {
    const events = binary(seed, shape);
    const bySlice = events.map((event, i) => ({ ...event, prediction: +(event.score >= [0.4, 0.6][i % 2]) }));
    expect([codes(new BinaryAccumulator(), events), codes(new BinaryAccumulator(), bySlice)], `${seed}`).toEqual([
      [],
      [],
    ]);
  }
});

test.each([{ rows: 20 }, { rows: 200, classes: 60 }, { rows: 500, skill: 0.5 }, { rows: 1000, classes: 30 }])(
  "sound multiclass models have no finding, with scores or without: %j",
  (shape) => {
    for (const seed of seeds(25)) {
      const events = multiclass(seed, shape);
      const bare = events.map(({ label, prediction }) => ({ label, prediction }));
      expect([codes(new MulticlassAccumulator(), events), codes(new MulticlassAccumulator(), bare)], `${seed}`).toEqual(
        [[], []],
      );
    }
  },
);

test.each(SHAPES.slice(2))("a confidence, or the other class's score, is found: %j", (shape) => {
  for (const change of [(score) => Math.max(score, 1 - score), (score) => 1 - score])
    for (const seed of seeds(10)) {
      const events = binary(seed, shape).map((event) => ({ ...event, score: change(event.score) }));
      expect(codes(new BinaryAccumulator(), events), `${seed}`).toEqual(["scores-contradict"]);
    }
});

const named = (bit) => ["ham", "spam"][bit];
const each = (i, every, odd, usual) => (i % every === 0 ? odd : usual);

test.each([
  ["scores-backwards", {}, ({ label, score }) => ({ label, score: 1 - score })],
  ["not-probabilities", {}, ({ label, score }) => ({ label, score: 100 * score })],
  ["missing-scores", {}, (event, i) => ({ ...event, score: each(i, 500, undefined, event.score) })],
  ["padding", {}, (event, i) => ({ ...event, label: each(i, 9, -1, event.label) })],
  ["padding", { positive: 1 }, ({ label, score }, i) => ({ label: each(i, 9, 255, label), score })],
  ["padding", { positive: "spam" }, ({ label, score }, i) => ({ label: each(i, 9, "Pending", named(label)), score })],
  [
    "padding",
    { positive: "spam" },
    (e, i) => ({ label: each(i, 9, "todo", named(e.label)), prediction: named(e.prediction) }),
  ],
  ["abstentions", {}, ({ label, prediction }, i) => ({ label, prediction: each(i, 9, -1, prediction) })],
  [
    "abstentions",
    { positive: "spam" },
    (e, i) => ({ label: named(e.label), prediction: each(i, 9, "review", named(e.prediction)) }),
  ],
  ["other-vocabulary", {}, ({ label, prediction }) => ({ label, prediction: prediction ? -1 : 1 })],
  [
    "other-vocabulary",
    { positive: "spam" },
    ({ label, prediction }) => ({ label: named(label), prediction: `LABEL_${prediction}` }),
  ],
  ["other-vocabulary", { positive: "Spam" }, ({ label, score }) => ({ label: named(label), score })],
  ["letter-case", { positive: "spam" }, ({ label, score }, i) => ({ label: each(i, 9, "Spam", named(label)), score })],
])("%s is found in a binary model: %#", (code, options, change) => {
  expect(codes(new BinaryAccumulator(options), binary(1).map(change))).toEqual([code]);
});

test("another name for the negative class, and one class against the rest, are no finding", () => {
  const renamed = binary(1).map((e) => ({ label: named(e.label), prediction: e.prediction ? "spam" : "not spam" }));
  const oneOfMany = multiclass(1).map(({ label, prediction, scores }) => ({ label, prediction, score: scores[2] }));
  expect(codes(new BinaryAccumulator({ positive: "spam" }), renamed)).toEqual([]);
  expect(codes(new BinaryAccumulator({ positive: 2 }), oneOfMany)).toEqual([]);
});

test.each([
  ["scores-contradict", (event) => ({ ...event, scores: { ...event.scores, 0: event.scores[1], 1: event.scores[0] } })],
  ["scores-do-not-sum", (event) => ({ ...event, scores: { ...Object.values(event.scores).map(Math.sqrt) } })],
  ["padding", ({ label, prediction }, i) => ({ label: each(i, 300, -100, label), prediction })],
  ["padding", ({ label, prediction }, i) => ({ label: each(i, 300, "<pad>", label), prediction })],
  ["abstentions", ({ label, prediction }, i) => ({ label, prediction: each(i, 9, `Sorry ${i}`, prediction) })],
  ["other-vocabulary", ({ label, prediction }) => ({ label, prediction: prediction + 1 })],
  [
    "letter-case",
    (e, i) => ({ label: `${each(i, 2, "A", "a")}${e.label}`, prediction: `${each(i, 2, "A", "a")}${e.prediction}` }),
  ],
  ["joined-lists", (e, i) => ({ label: each(i, 3, `c${e.label}+c0`, `c${e.label}`), prediction: `c${e.prediction}` })],
])("%s is found in a multiclass model: %#", (code, change) => {
  expect(codes(new MulticlassAccumulator(), multiclass(1).map(change))).toEqual([code]);
});

test("declared classes settle what looks like vectors, and logits are found in a multilabel model", () => {
  const vectors = binary(1).map(({ label, prediction }) => ({
    label: [1 - label, label],
    prediction: [1 - prediction, prediction],
  }));
  expect(codes(new MultilabelAccumulator(), vectors)).toEqual(["indicator-vectors"]);
  expect(codes(new MultilabelAccumulator({ classes: [0, 1] }), vectors)).toEqual([]);
  const logits = binary(1).map(({ label, score }) => ({
    label: label ? ["a"] : [],
    scores: { a: Math.log(score / (1 - score)) },
  }));
  expect(codes(new MultilabelAccumulator(), logits)).toEqual(["not-probabilities"]);
});
