import type { FigureRule } from "../config/rules.js";
import type { YieldLock } from "../lock.js";
import type { ModelReader } from "../query/model-reader.js";
import { Refusal } from "../refusal.js";
import { Evaluators, reviewOf } from "./evaluators.js";
import type { Incident } from "./incident.js";
import { MAX_INCIDENTS } from "./incident-log.js";

/** How many of the model's own windows are judged before the listed ones. Before those, it is hours. */
const MAX_WINDOWS = 50_000;
/** Each takes memory until the replay ends. */
const MAX_FAILURES = 200_000;

const tooMany = (what: string): Refusal =>
  new Refusal("bad-request", `The rule would have had over ${what}. Try a looser limit, or none.`);

/** The incidents that a rule would have had over a model's history. It is the live rule's code, with nothing remembered. */
export async function replay(
  rule: FigureRule,
  model: ModelReader,
  restarts: readonly number[],
  pause: YieldLock,
): Promise<Incident[]> {
  const evaluators = new Evaluators([rule], model.settings);
  const checkedPause = async (): Promise<void> => {
    if (evaluators.withLimits[0]?.failureCount > MAX_FAILURES) throw tooMany(`${MAX_FAILURES} failures`);
    await pause();
  };
  const review = reviewOf(model, checkedPause, () => []);
  for (const each of evaluators.learned) each.judgeAgainFrom(model.times.earliest);
  const found = rule.learned
    ? await evaluators.judgeHours(review, [], restarts, () => false)
    : await evaluators.judgeWindows(review, [], model.times.unlistedHistory(MAX_WINDOWS));
  for (const fault of evaluators.faults.values())
    throw new Refusal("bad-request", `The rule cannot be judged: ${fault}`);
  const incidents = [...found.values()].flatMap((each) => each.incidents);
  if (incidents.length > MAX_INCIDENTS) throw tooMany(`${MAX_INCIDENTS} incidents`);
  return incidents.map((each) => ({ ...each, backfilled: undefined }));
}
