// The flags that say how to read a file, which `eval` and `send` share.

import { type Command, Option } from "commander";
import type { LabelFile } from "../evaluation/job.js";
import { type ColumnOptions, type DialectOptions, FORMATS } from "../files/options.js";
import { className } from "../input/classes.js";
import { SCORE_MEANINGS } from "../input/options.js";
import { DATE_ORDERS, TIME_UNITS } from "../input/times.js";
import { list } from "./arguments.js";
import { UsageError } from "./terminal.js";

/** Those flags, parsed. */
export interface ReadingFlags extends Omit<DialectOptions, "positive" | "negative" | "classes"> {
  classes?: string[];
  /** False after `--no-quotes`. */
  quotes?: boolean;
  label?: string;
  prediction?: string;
  score?: string;
  scores?: string[];
  scoreClasses?: string;
  weight?: string;
  time?: string;
  by?: string[];
  id?: string[];
  labels?: string;
  labelId?: string[];
  skipInvalid?: boolean;
}

/** A flag that takes one of some words. */
export const choice = (flags: string, help: string, choices: readonly string[]): Option =>
  new Option(flags, help).choices(choices);

/** Adds the flags that name columns. */
export function addColumnFlags(command: Command, timeHelp: string): Command {
  return command
    .optionsGroup("Columns (by name in any case, by position as '#3', or nested as 'a.b[1]'):")
    .option("--label <column>", 'the true class (default: "label")')
    .option("--prediction <column>", 'the predicted class (default: "prediction")')
    .option("--score <column>", 'the positive class\'s score, or the confidence in a prediction (default: "score")')
    .option("--scores <class=column,...>", "a score for each class, or one column that holds them all", list)
    .option("--score-classes <column>", "for a list of scores: the list of their classes, in the same order")
    .addOption(choice("--score-of <class>", "the class that a binary score is the probability of", SCORE_MEANINGS))
    .option("--weight <column>", "each row's weight")
    .option("--time <column>", timeHelp);
}

/** Adds the flags that say how a file is written. */
export function addReadingFlags(command: Command): Command {
  return command
    .optionsGroup("Reading:")
    .option("--skip-invalid", "skip bad rows, and count them by reason")
    .addOption(choice("--format <format>", "told from the content when left out", FORMATS))
    .option("--encoding <name>", "such as utf-16le or windows-1252 (default: utf-8)")
    .option("--delimiter <character>", "told from the header when left out", (text) =>
      text === "\\t" || text === "tab" ? "\t" : text,
    )
    .addOption(choice("--decimal <mark>", "the decimal mark, where 1,234 could be either", [".", ","]))
    .addOption(choice("--date-order <order>", "for dates such as 01/02/2024", DATE_ORDERS))
    .addOption(choice("--time-unit <unit>", "for times that are numbers", TIME_UNITS))
    .option("--not-missing <word,...>", "words such as NA that are classes", list)
    .option("--missing <word,...>", "more words for an empty cell", list)
    .option("--ignore <value,...>", "leave out rows with such a label or prediction; '' is the empty label", list)
    .option("--list-separator <text>", "what a list of classes is cut at")
    .option("--no-quotes", "read a quote as any other character");
}

/** Adds the flags that join a file of labels. */
export function addLabelFlags(command: Command, idHelp: string): Command {
  return command
    .option("--id <column,...>", idHelp, list)
    .option("--labels <file>", "take the labels from this file, matched by --id")
    .option("--label-id <column,...>", "the id in that file (default: as --id)", list);
}

/** The file of labels that the flags name, if they do. */
export function labelFileOf({ labels, labelId, id = ["id"] }: ReadingFlags): LabelFile | undefined {
  if (labelId && labels === undefined) throw new UsageError("--label-id needs --labels.");
  if (labelId && labelId.length !== id.length)
    throw new UsageError("--label-id must name as many columns as --id does.");
  return labels === undefined ? undefined : { file: labels, id: labelId };
}

/** The column of each class, or the one of them all, from a flag such as `--scores`. */
export function scoresOf(pairs: readonly string[], flag = "--scores"): Record<string, string> | string {
  if (pairs.length === 1 && /^[^=]+$/.test(pairs[0])) return pairs[0];
  const entries = pairs.map((pair) => {
    const [name, ...column] = pair.split("=");
    return [className(name), column.length > 0 ? column.join("=").trim() : name];
  });
  if (entries.flat().includes("") || new Set(entries.map(([name]) => name)).size < entries.length) {
    throw new UsageError(`${flag} must name each class once, like cat=p_cat,dog=p_dog.`);
  }
  return Object.fromEntries(entries);
}

/** The reader's options that the flags give. */
export function readOptionsOf(flags: ReadingFlags): ColumnOptions & DialectOptions {
  const { label, prediction, score, scoreClasses, weight, time, id, by } = flags;
  const { format, encoding, delimiter, decimal, dateOrder, timeUnit, scoreOf } = flags;
  const noQuotes = flags.quotes === false;
  const scores = flags.scores && scoresOf(flags.scores);
  const notMissing = [...(flags.notMissing ?? []), ...(typeof scores === "object" ? Object.keys(scores) : [])];
  const values = { notMissing, missing: flags.missing, ignore: flags.ignore, listSeparator: flags.listSeparator };
  const columns = { label, prediction, score, scores, scoreClasses, weight, time, id, by };
  return { ...columns, format, encoding, delimiter, decimal, dateOrder, timeUnit, noQuotes, scoreOf, ...values };
}
