import type { Command } from "commander";
import { GOAL_FORMS } from "../metrics/goal-text.js";
import { level } from "./arguments.js";
import { type Goal, goal } from "./choose-threshold.js";
import { type Requirement, requirement } from "./require.js";
import { addFindingFlags, type FindingFlags } from "./stopping.js";

/** The flags that every command with a report has. */
export interface OutputFlags extends FindingFlags {
  json?: boolean;
  save?: string;
  html?: string;
  markdown?: string;
  chooseThreshold?: Goal;
  require?: Requirement[];
  confidence?: number;
}

/** Adds the flags that say what to do with the result. */
export function addOutputFlags(command: Command): Command {
  command
    .optionsGroup("Output:")
    .option("--json", "print the report as JSON, and nothing else")
    .option("--save <snapshot>", "save a snapshot for merge (- is standard output)")
    .option("--html <file>", "write a report with plots, as one file")
    .option("--markdown <file>", "write a short report for a pull request (- is standard output)")
    .option("--choose-threshold <goal>", `also find the best threshold for ${GOAL_FORMS}`, goal)
    .option("--require <condition>", "exit 1 unless it holds, such as 'auc>=0.9' (repeatable)", requirement)
    .option("--confidence <level>", "add sampling intervals, such as 0.95", level);
  return addFindingFlags(command);
}
