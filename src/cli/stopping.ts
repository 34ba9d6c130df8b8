// Which findings stop a command, and how each is told.

import { type Command, InvalidArgumentError } from "commander";
import { show } from "../base/errors.js";
import { FINDING_CODES, type Finding } from "../input/finding.js";
import { list } from "./arguments.js";
import { coloured, inFlags, tell } from "./terminal.js";

/** The flags that say which findings stop a command. */
export interface FindingFlags {
  strict?: boolean;
  allow?: string[];
  /** The flags that were given twice. */
  repeatedFlags?: Finding[];
}

/** A finding with what it does to this run. Its message names flags. */
export interface JudgedFinding extends Pick<Finding, "code" | "message"> {
  level: "error" | "note" | "allowed";
}

/** Collects `--allow`. */
export function codes(text: string, earlier: string[] = []): string[] {
  const all = list(text, earlier);
  const unknown = all.find((code) => !FINDING_CODES.some((known) => known === code));
  if (unknown === undefined) return all;
  throw new InvalidArgumentError(`${show(unknown)} is no finding's code. They are ${FINDING_CODES.join(", ")}.`);
}

/** Adds `--allow` and `--strict`. */
export function addFindingFlags(command: Command): Command {
  return command
    .option("--allow <code,...>", "go on despite the findings with these codes", codes)
    .option("--strict", "stop on findings that are only notes too");
}

/** What each finding of a run does to it. A shard may lack a class, so `merge` judges that of the whole. */
export function judgeFindings(findings: readonly Finding[], flags: FindingFlags, isShard = false): JudgedFinding[] {
  const levelOf = ({ code, isNote, isAboutAbsence }: Finding): JudgedFinding["level"] => {
    if (flags.allow?.includes(code)) return "allowed";
    return (isNote || (isShard && isAboutAbsence)) && !flags.strict ? "note" : "error";
  };
  return [...(flags.repeatedFlags ?? []), ...findings].map((finding) => ({
    code: finding.code,
    level: levelOf(finding),
    message: inFlags(finding.message),
  }));
}

/** A finding as a line of a report. */
export const findingText = ({ level, code, message }: JudgedFinding): string => `${level} (${code}): ${message}`;

/** Writes some findings to standard error. */
export function tellFindings(findings: readonly JudgedFinding[]): void {
  for (const { level, code, message } of findings)
    tell(message, level === "error" ? coloured(`error (${code}): `, "red") : `${level} (${code}): `);
}

/** How to go on despite the errors among some findings. Undefined when there are none. */
export function wayPast(findings: readonly JudgedFinding[]): string | undefined {
  const errors = new Set(findings.filter(({ level }) => level === "error").map(({ code }) => code));
  return errors.size > 0 ? `If the input is as you mean it, add --allow ${[...errors].join(",")}.` : undefined;
}
