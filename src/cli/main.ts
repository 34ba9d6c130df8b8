#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { watchRepeatedFlags } from "./repeated-flags.js";
import { fail, safe, watchOutput } from "./terminal.js";

/** What defines each command. Loading them all takes longer than Node takes to start. */
const COMMANDS: Record<string, () => Promise<(program: Command) => void>> = {
  eval: async () => (await import("./eval.js")).defineEval,
  compare: async () => (await import("./compare.js")).defineCompare,
  estimate: async () => (await import("./estimate.js")).defineEstimate,
  merge: async () => (await import("./merge.js")).defineMerge,
  serve: async () => (await import("./serve.js")).defineServe,
  send: async () => (await import("./send.js")).defineSend,
  worker: async () => (await import("./worker.js")).defineWorker,
};

/** The commands that a first argument calls for. Help, and the hint after a misspelling, need them all. */
function neededBy(first: string): string[] {
  if (first === "--version" || first === "-V") return [];
  return Object.hasOwn(COMMANDS, first) ? [first] : Object.keys(COMMANDS);
}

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
for (const name of neededBy(process.argv[2])) (await COMMANDS[name]())(program);
for (const command of program.commands) watchRepeatedFlags(command);

watchOutput();
program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else fail(error);
});
