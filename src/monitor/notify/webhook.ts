import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, show } from "../../base/errors.js";
import type { Outbox } from "./outbox.js";

/** The pauses before each try of one call. */
const PAUSES = [0, 500, 2000, 8000, 30_000];
const TIMEOUT = 5000;

/** Posts an outbox in order. A call leaves it only when it is answered or given up, so a crash loses none. */
export class Webhook {
  private readonly stop = new AbortController();
  private busy = false;

  constructor(
    private readonly url: string,
    private readonly outbox: Outbox,
    private readonly notice: (message: string) => void,
  ) {}

  /** Starts on the next call, if none is under way. */
  wake(): void {
    const [next] = this.outbox.state.calls;
    if (this.busy || !next || this.stop.signal.aborted) return;
    this.busy = true;
    this.post(JSON.stringify(next)).then((failure) => {
      if (this.stop.signal.aborted) return;
      // The URL is left out, since it often holds a secret.
      if (failure) this.notice(`The webhook did not take the alert ${show(next.name)}: ${failure}`);
      this.busy = false;
      this.outbox.finish(next.id, !failure);
      this.wake();
    });
  }

  close(): void {
    this.stop.abort();
  }

  /** Why the call failed in the end; undefined when it went through. */
  private async post(body: string): Promise<string | undefined> {
    let failure = "";
    for (const pause of PAUSES) {
      try {
        await sleep(pause, undefined, { signal: this.stop.signal });
        const response = await fetch(this.url, {
          method: "POST",
          body,
          headers: { "content-type": "application/json" },
          redirect: "manual",
          signal: AbortSignal.timeout(TIMEOUT),
        });
        await response.body?.cancel();
        if (response.ok) return undefined;
        failure = `it answered ${response.status}.`;
      } catch (error) {
        failure = messageOf((error as Error).cause ?? error).replaceAll(this.url, "the URL");
      }
    }
    return failure;
  }
}
