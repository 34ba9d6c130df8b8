import type { ModelConfig } from "./config/config.js";

const NAME = "simulated-fraud";
const COUNTRIES = ["BR", "DE", "IN", "JP", "US"];
const BATCH = { every: 200, size: 120 };
/** The simulation drifts from 20 to 70 seconds of every 100. */
const CYCLE = { length: 100_000, from: 20_000, to: 70_000 };

/** The demo's model. */
export const DEMO_MODELS: Record<string, ModelConfig> = {
  [NAME]: {
    by: "country",
    window: { duration: "5s", lateness: "200ms", retain: "30s", history: 60 },
    ttl: "30s",
    quietAfter: "10s",
    alerts: [
      { metric: "recall", below: 0.7, falseAlarmRate: 0.001 },
      { metric: "auc", below: 0.9, falseAlarmRate: 0.001 },
    ],
  },
};

/** One simulated case. Its score is calibrated, until fraud in two countries learns to look normal. */
function simulate(drifting: boolean): { country: string; label: number; score: number } {
  const country = COUNTRIES[Math.floor(Math.random() * COUNTRIES.length)];
  const label = +(Math.random() < 0.25);
  const noise = Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  const signal = noise + label * (drifting && (country === "BR" || country === "IN") ? 0.5 : 2.4);
  return { country, label, score: 1 / (1 + 3 * Math.exp(2.88 - 2.4 * signal)) };
}

/** Sends a simulated classifier's predictions to a monitor, and most of their labels a few seconds later. Returns how to stop. */
export function runDemo(url: string, token: string | undefined): () => void {
  const began = Date.now();
  let nextId = 0;
  let labels: { id: number; label: number; due: number }[] = [];
  const post = (path: string, records: object[]): Promise<unknown> =>
    fetch(`${url}/v1/models/${NAME}/${path}`, {
      method: "POST",
      body: JSON.stringify(records),
      headers: token ? { authorization: `Bearer ${token}` } : {},
    })
      .then((response) => response.text())
      // The monitor is in this process, so this fails only while it shuts down.
      .catch(() => {});
  const timer = setInterval(() => {
    const now = Date.now();
    const phase = (now - began) % CYCLE.length;
    const cases = Array.from({ length: BATCH.size }, () => ({
      id: nextId++,
      ...simulate(phase >= CYCLE.from && phase < CYCLE.to),
    }));
    post(
      "events",
      cases.map(({ id, country, score }) => ({ id, country, score })),
    );
    post(
      "labels",
      labels.filter(({ due }) => due <= now),
    );
    const reviewed = cases
      .filter(() => Math.random() < 0.95)
      .map(({ id, label }) => ({ id, label, due: now + 1000 + 4000 * Math.random() }));
    labels = [...labels.filter(({ due }) => due > now), ...reviewed];
  }, BATCH.every);
  return () => clearInterval(timer);
}
