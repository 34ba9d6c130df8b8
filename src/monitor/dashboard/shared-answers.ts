import { LRUCache } from "lru-cache";
import { sum } from "../../metrics/arithmetic.js";
import { Lock } from "../lock.js";

/** Open pages together get about one part in so many of the monitor's time. */
const SHARE = 8;
/** They may run ahead of that by this many milliseconds of work. */
const BURST = 1000;
/** A view that has not been asked for in this long is no longer open. */
const OPEN_FOR = 10_000;

/** Runs the part of some work that takes the monitor's time, as against waiting for a model. */
type Timed = <T>(work: () => Promise<T> | T) => Promise<T>;

export type Make = (timed: Timed) => Promise<object>;

interface Answer {
  json: string;
  madeAt: number;
  took: number;
  askedAt: number;
}

/**
 * The last answer to each of the dashboard's questions. While open pages ask for more than their share of time, a page
 * that only polls gets that answer, and the views are renewed in turn.
 */
export class SharedAnswers {
  private readonly answers = new LRUCache<string, Answer>({
    max: 500,
    maxSize: 32 * 2 ** 20,
    sizeCalculation: ({ json }) => json.length,
  });
  /** The work so far is within the pages' share from this time on. */
  private paidAt = -Infinity;
  private isRenewing = false;

  constructor(private readonly now = (): number => performance.now()) {}

  /**
   * An answer as JSON. One from before this request has an `age` in milliseconds, which is never over `maxAge`.
   * Those with one `queue` are made one at a time, and requests that have waited there together share theirs.
   */
  async get(key: string, maxAge: number, make: Make, queue = new Lock()): Promise<{ json: string; age?: number }> {
    const [last, now] = [this.answers.get(key), this.now()];
    const renew = (): Promise<{ json: string }> =>
      queue.run(() => {
        const latest = this.answers.get(key);
        return latest && latest.madeAt > now ? { json: latest.json } : this.renew(key, make);
      });
    if (!last || now >= this.paidAt || now - last.madeAt >= maxAge) return renew();
    last.askedAt = now;
    const open = [...this.answers.values()].filter(({ askedAt }) => askedAt > now - OPEN_FOR);
    const round = Math.min(maxAge / 2, SHARE * sum(open, ({ took }) => took));
    // One at a time, so that a click never waits behind several.
    if (now - last.madeAt >= round && !this.isRenewing) {
      this.isRenewing = true;
      // The next request meets the failure itself.
      renew()
        .catch(() => {})
        .finally(() => {
          this.isRenewing = false;
        });
    }
    return { json: last.json, age: now - last.madeAt };
  }

  private async renew(key: string, make: Make): Promise<{ json: string }> {
    let [madeAt, took] = [this.now(), 0];
    try {
      const answer = await make(async (work) => {
        madeAt = this.now();
        try {
          return await work();
        } finally {
          took = this.now() - madeAt;
          this.paidAt = Math.max(this.paidAt, madeAt - SHARE * BURST) + SHARE * took;
        }
      });
      const json = JSON.stringify(answer);
      this.answers.set(key, { json, madeAt, took, askedAt: this.now() });
      return { json };
    } catch (error) {
      this.answers.delete(key);
      throw error;
    }
  }
}
