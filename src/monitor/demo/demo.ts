import type { ModelConfig } from "../config/config.js";
import { HISTORY, type Simulation, simulations } from "./simulations.js";

/** How often live cases are sent. */
const TICK = 200;
/** The last minutes before the start are as busy as the live feed, and the days before them much thinner. */
const RECENT = 300_000;
const THINNING = 5000;
const BATCH = 10_000;

type Post = (route: string, records: object[]) => Promise<unknown>;

/** Sends labelled cases from before the demo began, the latest first so that the first page fills at once. */
async function backfill(post: Post, { perSecond, caseAt }: Simulation, began: number): Promise<void> {
  for (let elapsed = -1; elapsed > -HISTORY; ) {
    const batch: object[] = [];
    for (
      ;
      batch.length < BATCH && elapsed > -HISTORY;
      elapsed -= (elapsed > -RECENT ? 1000 : 1000 * THINNING) / perSecond
    )
      batch.push({ ...caseAt(elapsed), time: Math.floor(began + elapsed) });
    await post("events?backfill=true", batch);
  }
}

/** Sends predictions as they happen, and most of their labels a few seconds later. */
function startFeed(post: Post, { perSecond, caseAt }: Simulation, began: number): NodeJS.Timeout {
  let nextId = 0;
  let labels: { id: number; label: unknown; due: number }[] = [];
  return setInterval(() => {
    const now = Date.now();
    const cases = Array.from({ length: (perSecond * TICK) / 1000 }, () => ({ id: nextId++, ...caseAt(now - began) }));
    post(
      "events",
      cases.map(({ label: _, ...prediction }) => prediction),
    );
    post(
      "labels",
      labels.filter(({ due }) => due <= now),
    );
    const reviewed = cases
      .filter(() => Math.random() < 0.95)
      .map(({ id, label }) => ({ id, label, due: now + 1000 + 4000 * Math.random() }));
    labels = [...labels.filter(({ due }) => due > now), ...reviewed];
  }, TICK);
}

/** Simulated classifiers with two weeks of history, and a live feed. */
export class Demo {
  private readonly began = Date.now();
  private readonly simulations = Object.entries(simulations(this.began));
  private readonly timers: NodeJS.Timeout[] = [];

  get models(): Record<string, ModelConfig> {
    return Object.fromEntries(this.simulations.map(([name, { config }]) => [name, config]));
  }

  start(url: string, token: string | undefined): void {
    for (const [name, simulation] of this.simulations) {
      const post: Post = (route, records) =>
        fetch(`${url}/v1/models/${name}/${route}`, {
          method: "POST",
          body: JSON.stringify(records),
          headers: token ? { authorization: `Bearer ${token}` } : {},
        })
          .then((response) => response.text())
          // The monitor is in this process, so this fails only while it shuts down.
          .catch(() => {});
      backfill(post, simulation, this.began);
      this.timers.push(startFeed(post, simulation, this.began));
    }
  }

  stop(): void {
    for (const timer of this.timers) clearInterval(timer);
  }
}
