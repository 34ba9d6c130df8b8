import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.js";

const TIMEOUT = 120_000;
/** The pauses before each further try of a request that may be repeated. */
const PAUSES = [500, 2000, 8000, 20_000];

/** One model of one monitor. */
export interface Address {
  url: string;
  model: string;
  token?: string;
}

/** The monitor did not take a request. `status` is undefined when it could not be reached. */
export class MonitorError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }

  /** Whether the same request may go through in a moment. A full disk will still be full. */
  get isPassing(): boolean {
    return this.status === undefined || (this.status >= 502 && this.status <= 504);
  }
}

/** Makes one request to a route of a model, and returns the JSON that the monitor answers. */
export async function ask<Answer>(
  { url, model, token }: Address,
  route: string,
  body?: string,
  key?: string,
): Promise<Answer> {
  const unreachable = (error: Error): never => {
    throw new MonitorError(`The monitor cannot be reached: ${messageOf(error.cause ?? error)}`);
  };
  const response = await fetch(`${url.replace(/\/$/, "")}/v1/models/${encodeURIComponent(model)}/${route}`, {
    method: body === undefined ? "GET" : "POST",
    headers: {
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
      ...(key && { "idempotency-key": key }),
    },
    body,
    // A redirect leads to something else than the monitor, such as a sign-in page.
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT),
  }).catch(unreachable);
  const { ok, status, headers } = response;
  const text = await response.text().catch(unreachable);
  if (!headers.get("content-type")?.startsWith("application/json"))
    throw new MonitorError(`That address answered ${status}, and not as a monitor does.`, status);
  const answer = JSON.parse(text);
  if (ok) return answer;
  throw new MonitorError(`The monitor answered ${status}: ${answer.error}`, status);
}

/** `ask`, tried again for half a minute while the monitor is away. The key makes that safe. */
export async function askPatiently<Answer>(
  address: Address,
  route: string,
  body: string,
  key: string,
  onRetry: (error: MonitorError) => void,
): Promise<Answer> {
  for (const pause of PAUSES) {
    try {
      return await ask(address, route, body, key);
    } catch (error) {
      if (!(error instanceof MonitorError && error.isPassing)) throw error;
      onRetry(error);
      await sleep(pause);
    }
  }
  return ask(address, route, body, key);
}
