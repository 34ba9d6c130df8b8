import { getProxyForUrl } from "proxy-from-env";
import { type Dispatcher, fetch, ProxyAgent, type Response } from "undici";
import { codeOf } from "../../base/errors.js";
import type { Receiver } from "../config/receivers.js";
import { isFinalStatus, retryAfterOf } from "../retry.js";
import { RECEIVERS } from "./types.js";

const TIMEOUT = 5000;

/** Why a receiver did not take a body. The message ends a sentence, and holds nothing of the URL, which is often a secret. */
export class DeliveryError extends Error {
  constructor(
    message: string,
    /** Whether the same body would fail again. */
    readonly isFinal = false,
    /** How long the receiver has asked to be left alone. */
    readonly retryAfter = 0,
  ) {
    super(message);
  }
}

/** Slack answers with a word such as `no_service`. Any other answer could repeat the URL, and is left out. */
async function wordOf({ body }: Response): Promise<string> {
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    const text = new TextDecoder().decode(chunk);
    return /^[a-z]+(_[a-z]+){1,5}$/.test(text) ? ` (${text})` : "";
  }
  return "";
}

/** The way through `HTTPS_PROXY`, unless `NO_PROXY` names the host. A plain http receiver is taken to be inside the network. */
function proxyFor(target: URL): Dispatcher | undefined {
  const proxy = process.env.https_proxy || process.env.HTTPS_PROXY;
  if (!proxy || target.protocol !== "https:" || !getProxyForUrl(target.href)) return undefined;
  // As curl reads it.
  return new ProxyAgent(proxy.includes("://") ? proxy : `http://${proxy}`);
}

/** Makes one try at posting a body. Undefined when it is taken. */
export async function post({ type, url, headers }: Receiver, body: object): Promise<DeliveryError | undefined> {
  const target = new URL(url);
  target.pathname = RECEIVERS[type].path?.(target.pathname) ?? target.pathname;
  const signal = AbortSignal.timeout(TIMEOUT);
  let dispatcher: Dispatcher | undefined;
  try {
    dispatcher = proxyFor(target);
    // A redirect could take the body, and its headers, anywhere.
    const response = await fetch(target, {
      method: "POST",
      body: JSON.stringify(body),
      headers: [...headers],
      dispatcher,
      redirect: "manual",
      signal,
    });
    const { ok, status } = response;
    if (ok) return await response.body?.cancel().then(() => undefined);
    const why = `it answered ${status}${status < 400 ? ", a redirect, which is not followed" : ""}${await wordOf(response)}.`;
    return new DeliveryError(why, isFinalStatus(status), retryAfterOf(response));
  } catch (error) {
    const cause = signal.aborted
      ? `no answer in ${TIMEOUT / 1000} s`
      : (codeOf((error as Error).cause) ?? codeOf(error) ?? "refused by fetch");
    return new DeliveryError(`it could not be reached${dispatcher ? " through HTTPS_PROXY" : ""} (${cause}).`);
  } finally {
    await dispatcher?.destroy();
  }
}
