import type { Command } from "commander";
import { level } from "./arguments.js";
import { type Requirement, requirement } from "./require.js";

/** The flags that `eval` and `merge` share. */
export interface OutputFlags {
  json?: boolean;
  save?: string;
  html?: string;
  require?: Requirement[];
  confidence?: number;
}

/** Adds the flags that say what to do with the result. */
export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup("Output:")
    .option("--json", "print the report as JSON, and nothing else")
    .option("--save <snapshot>", "save a snapshot for merge (- is standard output)")
    .option("--html <file>", "write a report with plots, as one file")
    .option("--require <condition>", "exit 1 unless it holds, such as 'auc>=0.9' (repeatable)", requirement)
    .option("--confidence <level>", "add sampling intervals, such as 0.95", level);
}
