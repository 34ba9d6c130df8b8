// The demo's simulated models.

import { DAY } from "../../base/calendar.js";
import type { ModelConfig } from "../config/config.js";

/** How much history the demo starts with. */
export const HISTORY = 14 * DAY;
/** Fraud in Germany goes unseen from 10 to 70 seconds of every 100. */
const CYCLE = { length: 100_000, from: 10_000, to: 70_000 };

/** A prediction, with the label that it will get. */
export type Case = { label: unknown } & Record<string, unknown>;

/** One model of the demo. */
export interface Simulation {
  config: ModelConfig;
  perSecond: number;
  /** The case of a time, given in milliseconds since the demo began. */
  caseAt(elapsed: number): Case;
}

const pick = <T>(all: readonly T[]): T => all[Math.floor(Math.random() * all.length)];
const normal = (): number => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());

/** The chance of a positive, if a quarter of cases are, and their signal is `gap` higher. */
const chance = (signal: number, gap: number): number => 1 / (1 + 3 * Math.exp((gap * gap) / 2 - gap * signal));

/** Its score is calibrated, until fraud in one country learns to look normal: in Brazil four days ago, and now in Germany. Its challenger is not fooled. */
function fraudAt(elapsed: number): Case {
  const country = pick(["BR", "DE", "IN", "JP", "US"]);
  const phase = elapsed % CYCLE.length;
  const isUnseen =
    country === "BR"
      ? elapsed > -5 * DAY && elapsed < -3.5 * DAY
      : country === "DE" && phase >= CYCLE.from && phase < CYCLE.to;
  const label = +(Math.random() < 0.25);
  const noise = normal();
  const signal = noise + label * (isUnseen ? 0.4 : 2.6);
  const retrained = { score: chance(0.9 * noise + 0.44 * normal() + label * 2.7, 2.7) };
  return { country, channel: pick(["app", "web"]), label, score: chance(signal, 2.6), challengers: { retrained } };
}

const TOPICS = ["billing", "delivery", "login", "refund"];

/** A ticket has any number of topics. Now and then a client sends a score that is no number. */
function ticketAt(elapsed: number): Case {
  const label = TOPICS.filter(() => Math.random() < 0.25);
  const scores = TOPICS.map((topic, k) => [
    topic,
    chance(normal() + (label.includes(topic) ? 3 - 0.4 * k : 0), 3 - 0.4 * k),
  ]);
  const broken = elapsed > 0 && Math.random() < 0.01 && { refund: "unknown" };
  return { language: pick(["de", "en", "pt"]), label, scores: { ...Object.fromEntries(scores), ...broken } };
}

/** The models of a demo that begins at some time. */
export function simulations(began: number): Record<string, Simulation> {
  const live = {
    window: { duration: "5s", lateness: "200ms", retain: "30s", history: 120 },
    ttl: "30s",
    quietAfter: "10s",
  };
  const firstDay = Math.ceil((began - HISTORY) / DAY) * DAY;
  const fraud: ModelConfig = {
    ...live,
    by: ["country", "channel"],
    reference: { from: firstDay, to: firstDay + 5 * DAY },
    alerts: [
      { name: "missed fraud", metric: "slices.*.recall", by: "country", below: 0.6, falseAlarmRate: 0.001 },
      { quiet: true },
    ],
  };
  return {
    "simulated-fraud": { config: fraud, perSecond: 300, caseAt: fraudAt },
    "simulated-tickets": {
      config: { ...live, task: "multilabel", classes: TOPICS, by: "language" },
      perSecond: 30,
      caseAt: ticketAt,
    },
  };
}
