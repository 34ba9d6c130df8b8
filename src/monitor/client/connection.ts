import { unescape as percentDecoded } from "node:querystring";
import pRetry from "p-retry";
import { InvalidOptionError, messageOf } from "../../base/errors.js";
import { retryAfterOf } from "../retry.js";

const TIMEOUT = 120_000;
/** A request that may be repeated is tried again after 0.5, 2, 8 and 20 seconds. */
const BACKOFF = { retries: 4, minTimeout: 500, factor: 4, maxTimeout: 20_000 };

/** One model of one monitor. */
export interface Address {
  url: string | URL;
  model: string;
  token?: string;
}

/** One request to a route of a model. */
export interface Question {
  route: string;
  method?: "POST" | "PUT";
  body?: string;
  /** Its Idempotency-Key. */
  key?: string;
  /** A field that the monitor's answer has. Whatever else stands at that address does not acknowledge anything. */
  answerHas: string;
  /** Ends the wait for an answer. By default that is two minutes. */
  signal?: AbortSignal;
}

/** The monitor did not take a request. `status` is undefined when it could not be reached. */
export class MonitorError extends Error {
  constructor(
    message: string,
    readonly status?: number,
    /** How long the monitor has asked to be left alone. */
    readonly retryAfter = 0,
  ) {
    super(message);
  }

  /** Whether the same request may go through in a moment. A full disk will still be full. */
  get isPassing(): boolean {
    return this.status === undefined || (this.status >= 502 && this.status <= 504);
  }
}

/** fetch refuses a URL with a password, and shows it in the error. So that goes where a browser would put it. */
function targetOf({ url, model, token }: Address, route: string): { href: string; authorization: string } {
  const { origin, pathname, username, password } = new URL(url);
  const href = `${origin}${pathname.replace(/\/$/, "")}/v1/models/${encodeURIComponent(model)}${route && `/${route}`}`;
  const basic = (username || password) && Buffer.from(percentDecoded(`${username}:${password}`)).toString("base64");
  return { href, authorization: token ? `Bearer ${token}` : basic && `Basic ${basic}` };
}

function fieldsIn(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

/** Makes one request, and returns the JSON that the monitor answers. */
export async function ask<Answer>(address: Address, question: Question): Promise<Answer> {
  const { route, method, body, key, answerHas, signal = AbortSignal.timeout(TIMEOUT) } = question;
  const { href, authorization } = targetOf(address, route);
  const unreachable = (error: Error): never => {
    throw new MonitorError(`The monitor cannot be reached: ${messageOf(error.cause ?? error)}`);
  };
  const response = await fetch(href, {
    method,
    headers: {
      "content-type": "application/json",
      ...(authorization && { authorization }),
      ...(key && { "idempotency-key": key }),
    },
    body,
    // A POST that is redirected may become a GET. Any other request arrives whole, if it is the monitor that has moved.
    redirect: method === "POST" ? "manual" : "follow",
    signal,
  }).catch(unreachable);
  const { ok, status, redirected } = response;
  const answer = fieldsIn(await response.text().catch(unreachable));
  if (ok && answerHas in answer) return answer as Answer;
  if (!ok && typeof answer.error === "string")
    throw new MonitorError(`The monitor answered ${status}: ${answer.error}`, status, retryAfterOf(response));
  const what = redirected ? `redirects to ${new URL(response.url).host}, which answered` : "answered";
  const cause = redirected || (status >= 300 && status < 400) ? " Is there a sign-in page in the way?" : "";
  throw new MonitorError(
    `That address ${what} ${status}, and not as a monitor does.${cause}`,
    status,
    retryAfterOf(response),
  );
}

/** `ask`, tried again for half a minute while the monitor is away. A key makes that safe. */
export function askPatiently<Answer>(
  address: Address,
  question: Question,
  onRetry: (error: MonitorError) => void,
): Promise<Answer> {
  return pRetry(() => ask<Answer>(address, question), {
    ...BACKOFF,
    shouldRetry({ error }) {
      const isPassing = error instanceof MonitorError && error.isPassing;
      if (isPassing) onRetry(error);
      return isPassing;
    },
  });
}

/** Throws unless some options name a model of a monitor. */
export function checkAddress({ url, model }: Address): void {
  if (!/^https?:\/\//.test(String(url)) || !URL.canParse(String(url)))
    throw new InvalidOptionError("url", undefined, "must be an http or https URL.");
  if (typeof model !== "string" || model === "") throw new InvalidOptionError("model", model, "must be a name.");
}
