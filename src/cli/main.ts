#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { defineCompare } from "./compare.js";
import { defineEstimate } from "./estimate.js";
import { defineEval } from "./eval.js";
import { defineMerge } from "./merge.js";
import { watchRepeatedFlags } from "./repeated-flags.js";
import { defineSend } from "./send.js";
import { defineServe } from "./serve.js";
import { fail, safe, watchOutput } from "./terminal.js";
import { defineWorker } from "./worker.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

const program = new Command("metricfold")
  .description("Classification metrics for files, streams and clusters.")
  .version(version)
  .exitOverride()
  .configureOutput({ outputError: (text, write) => write(text.split("\n").map(safe).join("\n")) })
  .addHelpText(
    "after",
    `
Examples:
  metricfold eval scores.csv --label truth --score p_spam --positive spam
  metricfold compare main.csv branch.csv --id id --require 'difference.auc.lower>=-0.005'
  metricfold estimate today.csv --reference test.csv --by country
  metricfold merge shards/*.json --expect 16 --require 'auc>=0.9'
  metricfold serve --demo
  metricfold send history.csv --url http://127.0.0.1:8080 --model fraud

Exit codes: 0 success, 1 a --require or a receiver's test failed, 2 bad input or usage, or a finding that is an error.`,
  );
for (const define of [defineEval, defineCompare, defineEstimate, defineMerge, defineServe, defineSend, defineWorker])
  define(program);
for (const command of program.commands) watchRepeatedFlags(command);

watchOutput();
program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else fail(error);
});
