// The routes of a model's alerts: where they stand, their incidents, replays, silences and markers.

import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import * as v from "valibot";
import { messageOf, show, showList } from "../../base/errors.js";
import { type FigureRule, monitorRule, RuleConfig } from "../config/rules.js";
import { Name } from "../config/schema.js";
import { linkTo } from "../receivers/message.js";
import { Refusal } from "../refusal.js";
import { shownAlert } from "../rules/alert-state.js";
import { type Incident, onsetOf } from "../rules/incident.js";
import type { Marker } from "../rules/markers.js";
import { FINDINGS } from "../rules/rule-manager.js";
import type { ModelRunner } from "../runtime/model-runner.js";
import type { ModelRegistry } from "../runtime/registry.js";
import { bodyOf } from "./body.js";
import { objectIn, Time } from "./json-body.js";
import { refuse, takes, timeIn } from "./parameters.js";

type Env = { Bindings: HttpBindings };

/** Beyond this, a time is surely in another unit. */
const FARTHEST = Date.UTC(2200, 0);

const Text = v.pipe(v.string(), v.trim(), v.maxLength(1000));
const SilenceBody = v.strictObject({
  rule: v.optional(Name),
  key: v.optional(v.pipe(v.string(), v.maxLength(4000))),
  until: Time,
  reason: v.optional(Text),
});
const MarkerBody = v.strictObject({
  time: v.optional(Time),
  text: v.pipe(Text, v.minLength(1)),
  relearn: v.optional(v.boolean(), false),
});

const shownMarker = ({ time, text, relearn }: Marker): Marker => ({ time, text, relearn });

/** Incidents as the routes give them, newest first. */
function shownIncidents(incidents: readonly Incident[], model: string, base: string): object[] {
  return incidents
    .map((incident) => ({ ...incident, start: onsetOf(incident) }))
    .toSorted((a, b) => b.start - a.start || (a.key < b.key ? -1 : 1))
    .map((incident) => {
      const { rule, key, metric, slice, start, end, value, limit, usual, backfilled, withdrawn, lastFailed } = incident;
      const url = linkTo(base, model, { ...incident, end: end ?? lastFailed });
      return { rule, key, metric, slice, start, end, value, limit, usual, backfilled, withdrawn, url };
    });
}

function knownRule(
  { settings: { alerts } }: ModelRunner,
  name: string,
  others: string[] = [],
): (typeof alerts)[number] | undefined {
  const rule = alerts.find((each) => each.name === name);
  if (rule || others.includes(name)) return rule;
  const known = alerts.length > 0 ? `Its rules are ${showList(alerts.map((each) => each.name))}.` : "It has none.";
  return refuse(`The model has no rule ${show(name)}. ${known}`);
}

/** The rule of a replay: a new one, or a `name` alone for one of the model's. */
function ruleToReplay(runner: ModelRunner, config: RuleConfig): FigureRule {
  const { recipe, reference } = runner.settings;
  const { name, ...rest } = config;
  const checked = (): ReturnType<typeof monitorRule> => {
    try {
      return monitorRule(config, recipe, reference !== undefined);
    } catch (error) {
      return refuse(`The rule is refused: ${messageOf(error)}`);
    }
  };
  const rule = name !== undefined && Object.keys(rest).length === 0 ? knownRule(runner, name) : checked();
  return rule?.rule
    ? rule
    : refuse("A quiet rule goes by when events came, and cannot be replayed. Try one on volume.");
}

function plausibleTime({ settings }: ModelRunner, name: string, text: string): number {
  const time = timeIn(name, text, settings.window.timeZone);
  return Math.abs(time) < FARTHEST
    ? time
    : refuse(`${name} ${show(text)} is too far away. Give a date, or epoch milliseconds.`);
}

/** They go under `/v1/models/:model`. */
export function alertRoutes(registry: ModelRegistry): Hono<Env> {
  const { limits, publicUrl } = registry.settings;
  const modelIn = (c: Context<Env>): ModelRunner => registry.model(c.req.param("model") ?? "");
  const bodyIn = async <Schema extends v.GenericSchema>(
    c: Context<Env>,
    schema: Schema,
  ): Promise<v.InferOutput<Schema>> => objectIn(schema, await bodyOf(c.env.incoming, limits.bodyBytes));
  const listed = (c: Context<Env>, incidents: readonly Incident[]): Response =>
    c.json(shownIncidents(incidents, modelIn(c).name, publicUrl ?? new URL(c.req.url).origin));

  return new Hono<Env>()
    .get("/alerts", takes(), async (c) =>
      c.json(await modelIn(c).read(({ rules }) => rules.alerts.map(shownAlert), "fully")),
    )
    .get("/incidents", takes(), async (c) => listed(c, await modelIn(c).read(({ rules }) => rules.log.all, "fully")))
    .post("/alerts/replay", takes(), async (c) => {
      const rule = ruleToReplay(modelIn(c), await bodyIn(c, RuleConfig));
      return listed(c, await modelIn(c).replay(rule));
    })
    .get("/silences", takes(), (c) => c.json(modelIn(c).rules.silences.activeAt(registry.now)))
    .post("/silences", takes(), async (c) => {
      const [runner, given] = [modelIn(c), await bodyIn(c, SilenceBody)];
      const { silences } = runner.rules;
      if (given.rule !== undefined) knownRule(runner, given.rule, [FINDINGS]);
      const until = plausibleTime(runner, "until", given.until);
      if (until <= registry.now) refuse(`until ${show(given.until)} has passed.`);
      return c.json(await runner.annotate(silences, () => silences.add({ ...given, until }, registry.now)));
    })
    .delete("/silences/:id", takes(), async (c) => {
      const [id, runner] = [c.req.param("id"), modelIn(c)];
      const { silences } = runner.rules;
      if (!silences.activeAt(registry.now).some((each) => each.id === id))
        throw new Refusal("not-found", `The model has no silence ${show(id)}.`);
      await runner.annotate(silences, () => silences.set(silences.all.filter((each) => each.id !== id)));
      return c.body(null, 204);
    })
    .get("/markers", takes(), (c) => c.json(modelIn(c).rules.markers.all.map(shownMarker).reverse()))
    .post("/markers", takes(), async (c) => {
      const [runner, { time, text, relearn }] = [modelIn(c), await bodyIn(c, MarkerBody)];
      const marker = { time: time === undefined ? registry.now : plausibleTime(runner, "time", time), text, relearn };
      await runner.annotate(runner.rules.markers, () => runner.rules.markers.add(marker));
      return c.json(marker);
    });
}
