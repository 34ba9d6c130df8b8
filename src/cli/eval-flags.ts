import { type Command, Option } from "commander";
import { overallOf } from "../accumulators/restore.js";
import { LABEL_SAMPLINGS, type LabelSampling } from "../accumulators/shared/labelling.js";
import { TASKS, type Task } from "../accumulators/shared/types.js";
import { maker } from "../accumulators/tasks.js";
import { messageOf } from "../base/errors.js";
import type { FileWindows, Job } from "../evaluation/job.js";
import { sliceField } from "../files/columns.js";
import type { Bands } from "../input/bands.js";
import { className } from "../input/classes.js";
import type { WindowAxis } from "../render/time-plot.js";
import { checkedPeriod } from "../stream/windows/period.js";
import { bands, bytes, duration, instant, list, number, type Span, span, timeZone, whole } from "./arguments.js";
import { addOutputFlags, type OutputFlags } from "./output-flags.js";
import {
  addColumnFlags,
  addLabelFlags,
  addReadingFlags,
  choice,
  labelFileOf,
  type ReadingFlags,
  readOptionsOf,
} from "./reading-flags.js";
import { UsageError } from "./terminal.js";

/** The flags of `metricfold eval`, parsed. */
export interface EvalFlags extends OutputFlags, ReadingFlags {
  positive?: string;
  negative?: string;
  threshold?: number;
  task?: Task;
  maxBins?: number;
  topK?: number;
  keepRepeats?: boolean;
  defaultLabel?: string;
  labelSampling?: LabelSampling;
  maxSlices?: number;
  window?: Span;
  step?: Span;
  origin?: number;
  timeZone?: string;
  bands?: Bands;
  lateness?: number;
  shard?: string;
  jobs?: number;
  shardSize?: number;
  redis?: string;
}

/** Adds the flags of `metricfold eval`. */
export function addEvalFlags(command: Command): Command {
  addColumnFlags(command, 'the time, for time windows (default: "time")')
    .optionsGroup("Task:")
    .addOption(choice("--task <task>", "told from the flags and labels when left out", TASKS))
    .option("--positive <value>", "the positive class; every other is negative")
    .option("--negative <value>", "the negative class; any third is refused")
    .option("--threshold <score>", "predict positive from this score up (default: 0.5)", number)
    .option("--classes <name,...>", "the classes, in the order of a list of scores; any other is refused", list)
    .option("--other <name>", "count a prediction outside --classes as wrong, under this name")
    .option("--sparse-scores", "a class with no score has 0, and new classes may appear")
    .option("--max-bins <n>", "the size of the score histogram, or Infinity (default: 4096)", (text) =>
      /^inf(inity)?$/i.test(text) ? Infinity : whole(4)(text),
    )
    .option("--top-k <k>", "report top-k accuracy, with --scores", whole(1))
    .optionsGroup("Slices, windows and late labels:")
    .option("--by <column,...>", "also report each slice", list)
    .option("--bands <column=edge,...>", "slice a number into bands, such as amount=10,100", bands)
    .option("--max-slices <n>", "slices past this many are pooled (default: 1000)", whole(1))
    .option("--window <rows|time>", "report each window, such as 5000, 1h, 1d, 1w or 1mo", span)
    .option("--step <rows|time>", "slide the window by this much", span)
    .option("--origin <date>", "an instant at which a time window starts (default: 1970-01-01T00:00Z)", instant)
    .addOption(
      new Option("--time-zone <zone>", "days, weeks and months are this zone's")
        .argParser(timeZone)
        .conflicts("origin"),
    )
    .option("--lateness <time>", "close time windows while reading, allowing this much disorder", duration);
  addLabelFlags(command, 'what names a row, which then counts once (default with --labels: "id")')
    .option("--keep-repeats", "count every row of an id")
    .option("--default-label <value>", 'the label of a row that has none, unless its column "unobserved" is true')
    .addOption(
      choice(
        "--label-sampling <how>",
        "weigh labels that are a sample of each predicted class, or take them as they are",
        LABEL_SAMPLINGS,
      ),
    );
  addReadingFlags(command)
    .optionsGroup("Spreading the work:")
    .option("--jobs <n>", "threads (default: every core, for a large input)", whole(1, 256))
    .addOption(new Option("--redis <url>", "run on the workers that listen there").conflicts("jobs"))
    .option("--shard-size <bytes>", "how much one worker reads at a time (default: 16M)", bytes)
    .option("--shard <name>", "the saved shard's name (default: the input's path)");
  command.hook("preAction", () => {
    // A column with bands is sliced by, whether or not --by names it.
    const { by = [], bands: banded } = command.opts<EvalFlags>();
    if (banded) command.setOptionValue("by", [...new Set([...by, ...Object.keys(banded)])]);
  });
  return addOutputFlags(command);
}

/** What the bounds of the flags' windows are. */
export const windowAxisOf = (flags: EvalFlags): WindowAxis => ({ timed: isTimed(flags), timeZone: flags.timeZone });

/** Whether there are windows of time, and not of rows. */
const isTimed = ({ window }: EvalFlags): boolean => typeof window === "string";

function windowsOf(flags: EvalFlags): FileWindows | undefined {
  const { window, step, origin, timeZone, lateness } = flags;
  if (!window && step) throw new UsageError("--step needs --window.");
  for (const [flag, value] of Object.entries({ origin, "time-zone": timeZone, lateness }))
    if (value !== undefined && !isTimed(flags))
      throw new UsageError(`--${flag} needs a time window, such as --window 1d.`);
  if (!window) return undefined;
  if (step && typeof step !== typeof window)
    throw new UsageError("--window and --step must both be rows, or both be times.");
  if (typeof window === "number") return { count: window, step: step as number | undefined };
  return { ...checkedPeriod({ duration: window, step, origin, timeZone }), lateness };
}

/** The flags that are for one task, and so imply it. */
const ONLY_FOR: [flag: keyof EvalFlags, Task][] = [
  ["topK", "multiclass"],
  ["listSeparator", "multilabel"],
];

function checkTogether(flags: EvalFlags): void {
  labelFileOf(flags);
  if (flags.keepRepeats && (flags.labels ?? flags.id) === undefined)
    throw new UsageError("--keep-repeats needs --labels or --id.");
  if (flags.other !== undefined && !flags.classes) throw new UsageError("--other needs --classes.");
  if (flags.threshold !== undefined && flags.prediction !== undefined && flags.scoreOf !== "predicted")
    throw new UsageError("--threshold cannot be used with --prediction.");
  if (flags.shard === "") throw new UsageError("--shard needs a name.");
}

/** The task that the flags settle, if they do. Throws for flags that do not go together. */
export function taskOf(flags: EvalFlags): Task | undefined {
  checkTogether(flags);
  const named = flags.positive !== undefined || flags.negative !== undefined;
  const isOfOneClass = flags.scoreOf === "positive" || flags.scoreOf === "negative";
  const implied = ONLY_FOR.filter(([flag]) => flags[flag] !== undefined);
  const task = flags.task ?? (named || isOfOneClass ? "binary" : implied[0]?.[1]);
  if (named && task !== "binary")
    throw new UsageError(`--positive and --negative are for the binary task, not ${task}.`);
  if (isOfOneClass && task !== "binary") throw new UsageError(`--score-of ${flags.scoreOf} is for the binary task.`);
  if ((flags.scores ?? flags.scoreClasses) && task === "binary")
    throw new UsageError("The binary task takes --score, the positive class's column, and not --scores.");
  if ((flags.classes || flags.sparseScores) && task === "binary")
    throw new UsageError("--classes and --sparse-scores are not for the binary task. Use --positive and --negative.");
  const misfit = implied.find(([, only]) => only !== task);
  if (misfit) throw new UsageError(`the ${misfit[0]} option is for the ${misfit[1]} task.`);
  return task;
}

/** The accumulator's options that the flags give. */
function optionsOf(flags: EvalFlags): Job["recipe"]["options"] {
  const { threshold, maxBins, topK, sparseScores } = flags;
  const [positive, negative, other] = [flags.positive, flags.negative, flags.other].map((name) =>
    name === undefined ? name : className(name),
  );
  const classes = flags.classes?.map((name) => className(name));
  return { positive, negative, threshold, maxBins, topK, classes, other, sparseScores };
}

/** The label of `--default-label`. Throws unless it suits the task. */
function defaultLabelOf({ defaultLabel }: EvalFlags, recipe: Job["recipe"]): Job["defaultLabel"] {
  if (defaultLabel === undefined) return undefined;
  const names = defaultLabel.split(",").flatMap((name) => (name.trim() === "" ? [] : className(name)));
  const label = recipe.task === "multilabel" ? names : className(defaultLabel);
  try {
    overallOf(maker(recipe)()).checkLabel(label);
  } catch (error) {
    throw new UsageError(`--default-label does not suit the task: ${messageOf(error)}`);
  }
  return label;
}

/** The job that the flags describe, for a task. */
export function jobOf(flags: EvalFlags, task: Task): Job {
  const { threshold, by = [] } = flags;
  if (threshold !== undefined && task === "multiclass") {
    throw new UsageError(
      "--threshold is for the binary and multilabel tasks. For two classes, add --positive and --score.",
    );
  }
  // JSON, in which jobs travel, holds Infinity as null, and the accumulators read it back so.
  const recipe = { task, options: optionsOf(flags), by: by.map(sliceField), maxSlices: flags.maxSlices };
  maker(recipe)();
  const { maxBins: _, topK: __, ...meanings } = recipe.options;
  // For many classes, a score is the confidence in the prediction anyway.
  const scoreOf = task === "binary" ? flags.scoreOf : undefined;
  const dropsPredictions = threshold !== undefined;
  const { labels, labelSampling, defaultLabel } = flags;
  const withTraffic = (labels ?? labelSampling ?? defaultLabel) === undefined ? undefined : "coarse";
  return {
    recipe,
    withTraffic,
    labelSampling,
    defaultLabel: defaultLabelOf(flags, recipe),
    read: {
      ...readOptionsOf(flags),
      ...meanings,
      by,
      scoreOf,
      dropsPredictions,
      prediction: dropsPredictions && scoreOf !== "predicted" ? false : flags.prediction,
      time: isTimed(flags) ? (flags.time ?? "time") : undefined,
      timeZone: flags.timeZone,
      bands: flags.bands,
      id: flags.id ?? (flags.labels === undefined ? undefined : "id"),
      lists: task === "multilabel",
      label: flags.label ?? (withTraffic && "label"),
      optional: withTraffic && (labels === undefined ? ["label", "unobserved"] : ["unobserved"]),
    },
    skipInvalid: flags.skipInvalid ?? false,
    windows: windowsOf(flags),
    labels: labelFileOf(flags),
    keepRepeats: flags.keepRepeats,
    confidence: flags.confidence,
  };
}
