// The routes that read a model's history.

import { Readable } from "node:stream";
import type { Context } from "hono";
import { BinaryAccumulator } from "../../accumulators/binary/binary.js";
import { checkReportOptions, DEFAULT_CONFIDENCE } from "../../accumulators/shared/options.js";
import { slicedReport } from "../../accumulators/sliced/sliced-report.js";
import { finiteOption } from "../../base/checks.js";
import type { Range } from "../query/cell-source.js";
import { ALL_TIME, PARTIAL_REASONS, type PartialReason } from "../query/cell-source.js";
import type { ModelReader } from "../query/model-reader.js";
import type { Query } from "../query/query.js";
import { checkSelection } from "../query/selection.js";
import { Refusal } from "../refusal.js";
import type { ModelRunner } from "../runtime/model-runner.js";
import { HISTORY, type Parameters, queryParameters, refuse, wordIn } from "./parameters.js";
import { reportText } from "./report-text.js";

/** The most bytes in a list of windows. */
const MAX_REPLY = 512 * 2 ** 20;

/** Some items of a series. Each takes the lock anew, so that events are counted in between. */
interface Items {
  /** What the items cover, if a range was asked for. */
  covered?: Range;
  readers: (() => Promise<object | undefined>)[];
}

/** The range and slices that a request asks for, and the route's `own` parameters. */
export function parametersOf(c: Context, { settings }: ModelRunner, own: readonly string[]): Parameters {
  const parameters = queryParameters(c.req.url, [...HISTORY, ...own], settings.window.timeZone);
  checkSelection(settings, parameters.selection);
  return parameters;
}

/** Says where an answer is not quite to the question that was asked. */
export function setBoundsHeaders(
  c: Context,
  asked: Range | undefined,
  covered: Range | undefined,
  partialReasons: ReadonlySet<PartialReason>,
): void {
  const text = (time: number): string => (Number.isFinite(time) ? new Date(time).toISOString() : "..");
  if (asked && covered && (covered.from !== asked.from || covered.to !== asked.to))
    c.header("Metricfold-Range", `${text(covered.from)}/${text(covered.to)}`);
  if (partialReasons.size > 0)
    c.header(
      "Metricfold-Partial",
      Array.from(partialReasons, (reason) => `${reason}: ${PARTIAL_REASONS[reason]}`).join("; "),
    );
}

const jsonReply = (c: Context, pieces: readonly Buffer[]): Response =>
  c.body(Readable.toWeb(Readable.from(pieces)) as ReadableStream, 200, { "content-type": "application/json" });

/** Answers with one query, which gives an object, the pieces of its JSON, or what makes the reply. */
async function answer(
  c: Context,
  runner: ModelRunner,
  { range, selection }: Parameters,
  ask: (query: Query, model: ModelReader, partialReasons: Set<PartialReason>) => Promise<object>,
  series: "quality" | "traffic" = "quality",
): Promise<Response> {
  const body = await runner.read(async ({ model }) => {
    const query = model.query(range, selection);
    const partialReasons = new Set<PartialReason>();
    const result = await ask(query, model, partialReasons);
    const covered = series === "quality" ? await query.covered() : query.cells;
    setBoundsHeaders(c, range ?? ALL_TIME, covered, new Set([...query.partialReasons(series), ...partialReasons]));
    const coverage = (range || selection.only?.size) && (await query.coverage());
    if (coverage && !query.traffic.isPartial)
      c.header(
        "Metricfold-Coverage",
        Object.entries(coverage)
          .map(([name, count]) => `${name}=${count}`)
          .join(", "),
      );
    return result;
  });
  if (typeof body === "function") return body();
  return Array.isArray(body) ? jsonReply(c, body) : c.json(body);
}

/** `GET /report`. */
export function report(c: Context, runner: ModelRunner): Promise<Response> {
  const parameters = parametersOf(c, runner, ["by", "weight", "confidence", "format"]);
  const options = { confidence: parameters.confidence };
  const format = wordIn("format", c.req.query("format"), ["json", "html", "markdown"]) ?? "json";
  checkReportOptions(options);
  return answer(c, runner, parameters, async (query, model) => {
    if (format === "json") return query.reportJson(options);
    const text = await reportText(format, model, query, parameters);
    return () =>
      c.body(text, 200, { "content-type": `text/${format}; charset=utf-8`, "x-content-type-options": "nosniff" });
  });
}

/** `GET /traffic`. Drift and estimates mean little without intervals, so they have them unasked. */
export function traffic(c: Context, runner: ModelRunner): Promise<Response> {
  const parameters = parametersOf(c, runner, ["by", "weight", "confidence"]);
  const { confidence, selection } = parameters;
  checkReportOptions({ confidence });
  const ask = async (query: Query, model: ModelReader): Promise<object> => {
    const references = await model.references(selection, true);
    const problem = references?.(undefined).problem;
    const report = await query.trafficReport(references, confidence ?? (references && DEFAULT_CONFIDENCE));
    return { ...report, reason: problem && `The reference ${problem}.` };
  };
  return answer(c, runner, parameters, ask, "traffic");
}

/** `GET /compare`. */
export function compare(c: Context, runner: ModelRunner): Promise<Response> {
  const parameters = parametersOf(c, runner, ["with", "by", "weight", "confidence"]);
  const options = { confidence: parameters.confidence };
  checkReportOptions(options);
  return answer(c, runner, parameters, async (query, model, partialReasons) => {
    const { reports, lacking } = await model.comparison(query, c.req.query("with"), options);
    if (lacking > 0) partialReasons.add("unpaired");
    const { by } = parameters.selection;
    return by === undefined ? reports.overall : slicedReport([by], reports);
  });
}

/** `GET /snapshot`. */
export function snapshot(c: Context, runner: ModelRunner): Promise<Response> {
  const parameters = parametersOf(c, runner, ["weight", "threshold"]);
  const { range, threshold } = parameters;
  if (threshold !== undefined && runner.settings.recipe.task === "multiclass")
    refuse("A multiclass model has no threshold.");
  if (threshold !== undefined) finiteOption("threshold", threshold);
  return answer(c, runner, parameters, (query, model) => {
    const past = threshold === undefined ? model.pastThreshold(range && query.cells) : { threshold };
    if (!past.mixed) return query.snapshot(past.threshold);
    throw new Refusal(
      "conflict",
      `${past.mixed} A snapshot states one. Ask for a range that had one, or name it with threshold=.`,
    );
  });
}

/** `GET /confusion`. */
export function confusion(c: Context, runner: ModelRunner): Promise<Response> {
  const parameters = parametersOf(c, runner, ["weight", "threshold"]);
  return answer(c, runner, parameters, async (query) => {
    const { accumulator, withheld } = await query.settled();
    if (!(accumulator instanceof BinaryAccumulator))
      throw new Refusal("bad-request", "Only a binary model has a threshold.");
    return { ...accumulator.confusionAt(parameters.threshold ?? accumulator.options.threshold), withheld };
  });
}

/** The listed and open windows that a range touches. */
function listedItems(
  runner: ModelRunner,
  { range, selection }: Parameters,
  partialReasons: Set<PartialReason>,
): Promise<Items> {
  return runner.read(({ model, rules }) => {
    const { from = -Infinity, to = Infinity } = range ?? {};
    const windows = model.windowBounds.filter(({ start, end }) => start < to && end > from);
    if (range && !model.listsAllFrom(from)) partialReasons.add("not-listed");
    return {
      covered: windows.reduce(
        (all, { start, end }) => ({ from: Math.min(all.from, start), to: Math.max(all.to, end) }),
        { from, to },
      ),
      readers: windows.map((bounds) => async () => {
        const record = await runner.read((later) => later.model.window(bounds, { selection, partialReasons }));
        return record && { ...record, firing: [...new Set(rules.firingOn(bounds).map(({ rule }) => rule))] };
      }),
    };
  }, true);
}

/** A range in steps. With no end, it runs until now. */
function stepItems(
  runner: ModelRunner,
  range: Range,
  step: number,
  { selection, timeZone }: Parameters,
  partialReasons: Set<PartialReason>,
): Promise<Items> {
  return runner.read(({ model }) => {
    // This throws if the selection needs more events than may be read, in all the steps together.
    model.query(range, selection);
    const steps = model.steps({ from: range.from, to: range.to === Infinity ? model.now : range.to }, step, timeZone);
    return {
      covered:
        steps.length > 0
          ? { from: steps[0].from, to: range.to === Infinity ? Infinity : steps[steps.length - 1].to }
          : range,
      readers: steps.map(
        (each) => () =>
          runner.read(async (later) => {
            const query = later.model.query(each, selection);
            return {
              start: query.cells.from,
              end: query.cells.to,
              ...(await later.model.figures(query, { partialReasons })),
            };
          }),
      ),
    };
  });
}

/** `GET /windows`. */
export async function windows(c: Context, runner: ModelRunner): Promise<Response> {
  const parameters = parametersOf(c, runner, ["by", "weight", "step"]);
  const { range, step } = parameters;
  const partialReasons = new Set<PartialReason>();
  const { covered, readers } = await (range && step
    ? stepItems(runner, range, step, parameters, partialReasons)
    : listedItems(runner, parameters, partialReasons));
  const pieces = [Buffer.from("[")];
  let size = 0;
  for (const read of readers) {
    const item = c.req.raw.signal.aborted ? undefined : await read();
    if (!item) continue;
    const piece = Buffer.from((pieces.length > 1 ? "," : "") + JSON.stringify(item));
    pieces.push(piece);
    size += piece.length;
    if (size > MAX_REPLY)
      throw new Refusal(
        "bad-request",
        `The reply would pass ${MAX_REPLY / 2 ** 20} MiB. Ask for a shorter range or fewer slices.`,
      );
  }
  setBoundsHeaders(c, range, covered, partialReasons);
  pieces.push(Buffer.from("]"));
  return jsonReply(c, pieces);
}
