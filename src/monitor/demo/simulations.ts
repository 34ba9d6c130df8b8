// The demo's simulated models.

import { DAY, HOUR } from "../../base/calendar.js";
import type { ModelConfig } from "../config/config.js";

/** A prediction, with the label that it will get, if any. */
export type Case = { label?: unknown } & Record<string, unknown>;

/** One model of the demo. Its times are in milliseconds since the demo began. */
export interface Simulation {
  config: ModelConfig;
  /** How far back its cases go. */
  history: number;
  perDay: number;
  caseAt(elapsed: number): Case;
  markers?: [elapsed: number, text: string][];
  /** What is posted once its past has been. */
  requests?: [route: string, body: object][];
}

const COUNTRIES = ["BR", "DE", "IN", "JP", "US"];
/** When fraud went unseen in Brazil, and since when it has in Germany. */
const UNSEEN = { from: -4 * DAY, to: -3.3 * DAY, since: -8 * HOUR };

const pick = <T>(all: readonly T[]): T => all[Math.floor(Math.random() * all.length)];
const normal = (): number => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());

/** The chance of a positive, if a quarter of cases are, and their signal is `gap` higher. */
const chance = (signal: number, gap: number): number => 1 / (1 + 3 * Math.exp((gap * gap) / 2 - gap * signal));

/** Its score is calibrated, until fraud in one country comes to look normal. Its challenger is not fooled. */
function fraudAt(elapsed: number): Case {
  const country = pick(COUNTRIES);
  const isUnseen =
    country === "BR" ? elapsed > UNSEEN.from && elapsed < UNSEEN.to : country === "DE" && elapsed > UNSEEN.since;
  const label = +(Math.random() < 0.25);
  const noise = normal();
  const signal = noise + label * (isUnseen ? 0.9 : 2.6);
  const retrained = { score: chance(0.9 * noise + 0.44 * normal() + label * 2.7, 2.7) };
  const tags = {
    merchant: pick(["books", "flights", "games", "groceries"]),
    amount: Math.ceil(Math.exp(3.5 + 1.2 * normal())),
  };
  return { country, ...tags, label, score: chance(signal, 2.6), challengers: { retrained } };
}

/** Only fraud is reported, within five days. A flagged payment is blocked, but for a random fifth outside Japan. */
function chargebackAt(elapsed: number): Case {
  const [country, isFraud] = [pick(COUNTRIES), Math.random() < 0.25];
  const score = chance(normal() + 2.2 * +isFraud, 2.2);
  if (score >= 0.5 && (country === "JP" || Math.random() > 0.2)) return { country, score, unobserved: true };
  return { country, score, label: isFraud && elapsed + 5 * DAY * Math.random() < 0 ? 1 : undefined };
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
  const history = 24 * DAY;
  const firstDay = Math.ceil((began - history) / DAY) * DAY;
  const fraud: Simulation = {
    config: {
      by: "country",
      tags: ["merchant", "amount"],
      bands: { amount: [20, 100] },
      eventUrl: "https://example.com/payments/{id}",
      timeZone: "Europe/Berlin",
      window: { duration: "1h" },
      reference: { from: firstDay, to: firstDay + 5 * DAY },
    },
    history,
    perDay: 12_000,
    caseAt: fraudAt,
    markers: [
      [UNSEEN.to, "Rolled back the Brazilian address parser"],
      [UNSEEN.since, "Deployed the new German bank lookup"],
    ],
    requests: [
      ["labels?replace=true", ["case-1", "case-2"].map((id) => ({ id, label: null }))],
      ["undo", { kind: "labels", ids: ["case-3", "case-4", "case-5"] }],
    ],
  };
  const chargebacks: Simulation = {
    config: {
      by: "country",
      ttl: "5d",
      defaultLabel: 0,
      labelSampling: "by-prediction",
      window: { duration: "1d" },
      alerts: [],
    },
    history: 20 * DAY,
    perDay: 2000,
    caseAt: chargebackAt,
  };
  const tickets: Simulation = {
    config: { task: "multilabel", classes: TOPICS, by: "language", window: { duration: "5s", lateness: "200ms" } },
    history: 300_000,
    perDay: (30 * DAY) / 1000,
    caseAt: ticketAt,
  };
  return { "simulated-fraud": fraud, "simulated-chargebacks": chargebacks, "simulated-tickets": tickets };
}
