// The routes that read a model's history.

import { Readable } from "node:stream";
import type { Context } from "hono";
import { BinaryAccumulator } from "../../accumulators/binary/binary.js";
import { checkReportOptions, DEFAULT_CONFIDENCE } from "../../accumulators/shared/options.js";
import { comparisonWith } from "../query/comparison.js";
import { Query } from "../query/query.js";
import { allTime, DOUBTS, type Doubt, during } from "../query/scope.js";
import { checkSelection } from "../query/selection.js";
import { stepsOf } from "../query/steps.js";
import { figuresOf, readWindow, windowBounds } from "../query/windows.js";
import { Refusal } from "../refusal.js";
import type { Hosted, Reading } from "../service/hosted.js";
import type { SeriesName } from "../storage/cells/history.js";
import type { Range } from "../storage/cells/tiers.js";
import { HISTORY, type Parameters, queryParameters } from "./parameters.js";

/** The most bytes in a list of windows. */
const MAX_REPLY = 512 * 2 ** 20;

/** Some items of a series. Each is read in a turn of its own, so that events are counted in between. */
interface Items {
  /** What the items cover, if a range was asked for. */
  covered?: Range;
  readers: (() => Promise<object | undefined>)[];
}

/** The range and slices that a request asks for, and the route's `own` parameters. */
export function parametersOf(c: Context, { keeper }: Hosted, own: readonly string[]): Parameters {
  const parameters = queryParameters(c.req.url, [...HISTORY, ...own]);
  checkSelection(keeper.model.settings.recipe.by, parameters.selection);
  return parameters;
}

/** Says where an answer is not quite to the question that was asked. */
function describe(c: Context, asked: Range | undefined, covered: Range | undefined, doubts: ReadonlySet<Doubt>): void {
  const text = (time: number): string => (Number.isFinite(time) ? new Date(time).toISOString() : "..");
  if (asked && covered && (covered.from !== asked.from || covered.to !== asked.to))
    c.header("Metricfold-Range", `${text(covered.from)}/${text(covered.to)}`);
  if (doubts.size > 0)
    c.header("Metricfold-Partial", Array.from(doubts, (doubt) => `${doubt}: ${DOUBTS[doubt]}`).join("; "));
}

const jsonReply = (c: Context, pieces: readonly Buffer[]): Response =>
  c.body(Readable.toWeb(Readable.from(pieces)) as ReadableStream, 200, { "content-type": "application/json" });

/** Answers with one query, which gives an object or the pieces of its JSON. */
async function answer(
  c: Context,
  hosted: Hosted,
  { range, selection }: Parameters,
  ask: (query: Query, reading: Reading, doubts: Set<Doubt>) => Promise<object>,
  series: SeriesName = "quality",
): Promise<Response> {
  const body = await hosted.read(async (reading) => {
    const { model } = reading;
    const query = new Query(model, range ? during(model, range) : allTime(model), selection);
    const doubts = new Set<Doubt>();
    const result = await ask(query, reading, doubts);
    describe(c, range, query.scope, new Set([...query.doubts(series), ...doubts]));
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
  return Array.isArray(body) ? jsonReply(c, body) : c.json(body);
}

/** `GET /report`. */
export function report(c: Context, hosted: Hosted): Promise<Response> {
  const parameters = parametersOf(c, hosted, ["by", "confidence"]);
  const options = { confidence: parameters.confidence };
  checkReportOptions(options);
  return answer(c, hosted, parameters, (query) => query.reportJson(options));
}

/** `GET /traffic`. Drift and estimates mean little without intervals, so they have them unasked. */
export function traffic(c: Context, hosted: Hosted): Promise<Response> {
  const parameters = parametersOf(c, hosted, ["by", "confidence"]);
  const { confidence, selection } = parameters;
  checkReportOptions({ confidence });
  const ask = async (query: Query, { reference, now }: Reading): Promise<object> => {
    const references = await reference?.for(selection, true, now);
    const problem = references?.(undefined).problem;
    const report = await query.trafficReport(references, confidence ?? (reference && DEFAULT_CONFIDENCE));
    return { ...report, reason: problem && `The reference ${problem}.` };
  };
  return answer(c, hosted, parameters, ask, "traffic");
}

/** `GET /compare`. */
export function compare(c: Context, hosted: Hosted): Promise<Response> {
  const parameters = parametersOf(c, hosted, ["with", "confidence"]);
  const options = { confidence: parameters.confidence };
  checkReportOptions(options);
  return answer(c, hosted, parameters, async (query, { model }, doubts) => {
    const { paired, lacking } = await comparisonWith(model, query, c.req.query("with"));
    if (lacking > 0) doubts.add("unpaired");
    return paired.report(options);
  });
}

/** `GET /snapshot`. */
export function snapshot(c: Context, hosted: Hosted): Promise<Response> {
  return answer(c, hosted, parametersOf(c, hosted, []), (query) => query.snapshot());
}

/** `GET /confusion`. */
export function confusion(c: Context, hosted: Hosted): Promise<Response> {
  const parameters = parametersOf(c, hosted, ["threshold"]);
  return answer(c, hosted, parameters, async (query) => {
    const accumulator = await query.overall();
    if (!(accumulator instanceof BinaryAccumulator))
      throw new Refusal("bad-request", "Only a binary model has a threshold.");
    return accumulator.confusionAt(parameters.threshold ?? accumulator.options.threshold);
  });
}

/** The listed and open windows that a range touches. */
function listedItems(hosted: Hosted, { range, selection }: Parameters, doubts: Set<Doubt>): Promise<Items> {
  return hosted.read(({ model, judge }) => {
    const { from = -Infinity, to = Infinity } = range ?? {};
    const windows = windowBounds(model).filter(({ start, end }) => start < to && end > from);
    if (range && Math.max(from, model.history.earliest) < model.windows.listedFrom) doubts.add("not-listed");
    return {
      covered: windows.reduce(
        (all, { start, end }) => ({ from: Math.min(all.from, start), to: Math.max(all.to, end) }),
        { from, to },
      ),
      readers: windows.map((bounds) => async () => {
        const record = await hosted.read(({ now, reference }) =>
          readWindow(model, bounds, now, { selection, reference, doubts }),
        );
        return record && { ...record, firing: [...new Set(judge.firingOn(bounds).map(({ rule }) => rule))] };
      }),
    };
  }, true);
}

/** A range in steps. With no end, it runs until now. */
function stepItems(
  hosted: Hosted,
  range: Range,
  step: number,
  { selection }: Parameters,
  doubts: Set<Doubt>,
): Promise<Items> {
  return hosted.read(({ model, now }) => {
    const steps = stepsOf(model, { from: range.from, to: range.to === Infinity ? now : range.to }, step);
    return {
      covered:
        steps.length > 0
          ? { from: steps[0].from, to: range.to === Infinity ? Infinity : steps[steps.length - 1].to }
          : range,
      readers: steps.map(
        (each) => () =>
          hosted.read(async ({ reference }) => {
            const query = new Query(model, during(model, each), selection);
            return {
              start: query.scope.from,
              end: query.scope.to,
              ...(await figuresOf(model, query, now, { reference, doubts })),
            };
          }),
      ),
    };
  });
}

/** `GET /windows`. */
export async function windows(c: Context, hosted: Hosted): Promise<Response> {
  const parameters = parametersOf(c, hosted, ["by", "step"]);
  const { range, step } = parameters;
  const doubts = new Set<Doubt>();
  const { covered, readers } = await (range && step
    ? stepItems(hosted, range, step, parameters, doubts)
    : listedItems(hosted, parameters, doubts));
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
  describe(c, range, covered, doubts);
  pieces.push(Buffer.from("]"));
  return jsonReply(c, pieces);
}
