import { expect, test } from "vitest";
import { itemsOf, listLikeness } from "../../src/input/lists.js";

test.each([
  '["sci fi", "war"]',
  "['sci fi', 'war']",
  "('sci fi', 'war')",
  "{'sci fi', 'war'}",
  "frozenset({'sci fi', 'war'})",
  "[u'sci fi', u'war']",
  "['sci fi' 'war']",
  "['sci fi'\n 'war']",
  "[np.str_('sci fi'), np.str_('war')]",
  "array(['sci fi', 'war'], dtype='<U6')",
  "[sci fi, war]",
  "['sci fi', war]",
  '{"sci fi",war}',
  'c("sci fi", "war")',
  "sci fi|war",
])("%s is two classes", (cell) => {
  expect(itemsOf("label", cell)).toEqual(["sci fi", "war"]);
});

test.each([
  ["[sci fi]", ["sci fi"]],
  ["('war',)", ["war"]],
  ["[ 1  2 10]", ["1", "2", "10"]],
  ["[np.int64(1), np.int64(2)]", ["1", "2"]],
  ["{1,2}", ["1", "2"]],
  ["[children's, women's]", ["children's", "women's"]],
  ["['90s, 00s]", ["'90s", "00s"]],
  [String.raw`['it\'s', "a, b", 'caf\xe9', "\u00e9"]`, ["it's", "a, b", "café", "é"]],
  ["[a]|[b]", ["[a]", "[b]"]],
  ["(none)", ["(none)"]],
  ...["[]", "{}", "()", "set()", "character(0)"].map((cell) => [cell, []]),
])("%s is %j", (cell, items) => {
  expect(itemsOf("label", cell)).toEqual(items);
});

test("a stated separator cuts a list with or without brackets", () => {
  for (const cell of ["a, b#c", "[a, b#c]"]) expect(itemsOf("label", cell, "#")).toEqual(["a, b", "c"]);
});

test("a list that NumPy has shortened, or with an open quote, is refused", () => {
  expect(() => itemsOf("label", "[0 1 2 ... 7 8 9]")).toThrow("cut short");
  expect(() => itemsOf("label", '["a", "b]')).toThrow("is not a list");
});

test("a name in brackets, or an interval, is not surely a list", () => {
  const labels = ["[a, b]", "['a']", "[]", ["a"], "[UNK]", "[0, 10]", "(0, 10]", "(1, 2)", "a"];
  expect(labels.map(listLikeness)).toEqual([...Array(4).fill("surely"), "maybe", "maybe", "no", "no", "no"]);
});
