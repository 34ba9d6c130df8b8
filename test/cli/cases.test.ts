// The layouts that other tools write, as files for the command and as records for the monitor.

import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import { expectPaths, SHARED, sharedCases, sharedJson, sharedPath } from "../support/check.js";
import { scratch } from "../support/folder.js";
import { monitorWith } from "../support/in-process.js";
import { cli } from "../support/processes.js";

const { subfolder } = scratch();
const CASES = sharedCases("inputs", sharedJson("inputs", "cases.json"));

const COMMANDS = sharedCases("commands", sharedJson("inputs", "commands.json"));

describe.skipIf(!SHARED)("as files", () => {
  test.each([...CASES, ...COMMANDS])(
    "$name: $what",
    async ({ command = "eval", files, args, fix, names, expect: expected }) => {
      const cwd = subfolder();
      cpSync(sharedPath("inputs"), cwd, { recursive: true });
      for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(join(cwd, name)), { recursive: true });
        writeFileSync(join(cwd, name), text);
      }
      const run = (...more) => cli([command, ...args, "--json", ...more], { cwd });
      let result = await run();
      // Two files that both have an `id` are matched by it unasked, so that one needs no fix.
      if (names && !(command === "compare" && fix?.[0] === "--id")) {
        expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(names) });
        if (!expected) return;
        result = await run(...fix);
      }
      expect(result.code, result.stderr).toBe(0);
      const lines = result.stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      expect(lines[0].findings).toBeUndefined();
      expectPaths(args.includes("--window") ? lines : lines[0], expected);
    },
  );
});

const MULTILABEL = { task: "multilabel" };
const MULTICLASS = { task: "multiclass" };

/** For each case: the model, what its status or reply must say, and the setting that mends it. */
const MODELS = {
  "python-tuples": [MULTILABEL],
  "duckdb-lists": [MULTILABEL],
  "hash-lists": [MULTILABEL, "listSeparator", { listSeparator: "#" }],
  "one-hot-pair": [MULTILABEL, "vector"],
  "score-is-confidence": [{}, "scoreOf", { scoreOf: "predicted" }],
  "score-of-other-class": [{ positive: 0 }, "scoreOf", { scoreOf: "negative" }],
  margins: [{ fields: { label: "Label", score: "Score" } }, "threshold", { threshold: 0 }],
  "minus-one-unlabelled": [{}, "ignore", { ignore: [-1] }],
  "ignore-index": [{ positive: 1 }, "ignore", { ignore: ["-100"] }],
  abstention: [{ positive: "good" }, "ignore", { ignore: ["[EQ]"] }],
  "factor-codes": [{ positive: 1 }, "spelled"],
  "label-case": [{ positive: "spam" }, "SPAM"],
  "scores-do-not-sum": [{ ...MULTICLASS, fields: { scores: "all" } }, "sum"],
  "scores-missing-on-mistakes": [{}, "have a score"],
  "classes-appear-late": [MULTICLASS, "sparseScores", { sparseScores: true }],
  "same-id-two-models": [{ by: "model" }, "first prediction of an id"],
  "nested-fields": [{ fields: { id: "meta.id", label: "truth.data", score: "output.data" } }],
  "question-mark": [{}, "missing option", { missing: ["?"] }],
  "bracketed-class": [MULTICLASS],
};

/** A file's rows as a body, with every cell still text. */
function bodyOf(name, text) {
  if (name.endsWith(".jsonl")) return text;
  const rows = Papa.parse(text.trim(), { header: true }).data;
  return rows.map(({ a, b, c, ...row }) => (a ? { ...row, all: { a, b, c } } : row));
}

describe.skipIf(!SHARED)("posted to the monitor", () => {
  test.each(CASES.filter(({ name }) => name in MODELS))("$name", async ({ name, files, expect: expected }) => {
    const [model, complaint, fix] = MODELS[name];
    const posted = async (settings) => {
      const { post, get } = await monitorWith(settings);
      const errors = [];
      for (const [file, text] of Object.entries(files))
        errors.push(...(await post(file.startsWith("l.") ? "labels" : "events", bodyOf(file, text))).body.errors);
      return {
        said: [...errors, ...(await get()).findings].map(({ message }) => message).join(),
        report: await get("report"),
      };
    };
    if (complaint) expect((await posted(model)).said).toContain(complaint);
    if (complaint && !fix) return;
    const { said, report } = await posted({ ...model, ...fix });
    expect(said).toBe("");
    expectPaths(report, expected);
  });
});
