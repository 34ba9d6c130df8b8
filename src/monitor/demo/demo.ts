import { DAY } from "../../base/calendar.js";
import type { ModelConfig } from "../config/config.js";
import { type Case, type Simulation, simulations } from "./simulations.js";

/** How often live cases are sent. */
const TICK = 200;
const BATCH = 10_000;

type Post = (route: string, body: object) => Promise<unknown>;

/** A model's cases in the order of their times, each sent once. */
class Feed {
  /** The time of the next case, in milliseconds since the demo began. */
  private elapsed: number;
  private count = 0;
  private labels: { id: string; label: unknown; due: number }[] = [];

  constructor(
    private readonly post: Post,
    private readonly simulation: Simulation,
    private readonly began: number,
  ) {
    this.elapsed = -simulation.history;
  }

  private casesUntil(elapsed: number): (Case & { id: string })[] {
    const { perDay, caseAt } = this.simulation;
    const cases = [];
    for (; cases.length < BATCH && this.elapsed < elapsed; this.elapsed -= (DAY / perDay) * Math.log(1 - Math.random()))
      cases.push({ id: `case-${++this.count}`, time: Math.floor(this.began + this.elapsed), ...caseAt(this.elapsed) });
    return cases;
  }

  /** Sends the past with its labels. Its last day is no backfill, so that what fails in it pages. */
  async sendPast(): Promise<void> {
    const { markers = [], requests = [] } = this.simulation;
    for (const [elapsed, text] of markers) await this.post("markers", { time: this.began + elapsed, text });
    while (this.elapsed < -DAY) await this.post("events?backfill=true", this.casesUntil(-DAY));
    while (this.elapsed < 0) await this.post("events", this.casesUntil(0));
    for (const [route, body] of requests) await this.post(route, body);
  }

  /** Sends the predictions that have been made by now, and the labels of those of a few seconds ago. */
  sendLatest(): void {
    const now = Date.now();
    const cases = this.casesUntil(now - this.began);
    const due = this.labels.filter((each) => each.due <= now);
    if (cases.length > 0)
      this.post(
        "events",
        cases.map(({ label: _, ...prediction }) => prediction),
      );
    if (due.length > 0) this.post("labels", due);
    const coming = cases.flatMap(({ id, label }) =>
      label === undefined ? [] : { id, label, due: now + 1000 + 4000 * Math.random() },
    );
    this.labels = [...this.labels.filter((each) => each.due > now), ...coming];
  }
}

/** Simulated classifiers with some history, and a live feed. */
export class Demo {
  /** A whole minute, so that the times of its markers are plain. */
  private readonly began = Date.now() - (Date.now() % 60_000);
  private readonly simulations = Object.entries(simulations(this.began));
  private readonly live: Feed[] = [];
  private timer: NodeJS.Timeout | undefined;

  get models(): Record<string, ModelConfig> {
    return Object.fromEntries(this.simulations.map(([name, { config }]) => [name, config]));
  }

  start(url: string, token: string | undefined): void {
    for (const [name, simulation] of this.simulations) {
      const post: Post = (route, body) =>
        fetch(`${url}/v1/models/${name}/${route}`, {
          method: "POST",
          body: JSON.stringify(body),
          headers: token ? { authorization: `Bearer ${token}` } : {},
        })
          .then((response) => response.text())
          // The monitor is in this process, so this fails only while it shuts down.
          .catch(() => {});
      const feed = new Feed(post, simulation, this.began);
      feed.sendPast().then(() => this.live.push(feed));
    }
    this.timer = setInterval(() => {
      for (const feed of this.live) feed.sendLatest();
    }, TICK);
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
