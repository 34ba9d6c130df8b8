import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import type { HonoRequest, MiddlewareHandler } from "hono";
import { Refusal } from "../refusal.js";

/** Whether a host, without a port, can only be this machine. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** The secret in an Authorization header. A browser cannot send a bearer token for a page, so Basic's password serves. */
function secretOf(header = ""): string {
  const [, scheme = "", value = ""] = /^(\w+) +(.*)$/.exec(header) ?? [];
  if (scheme.toLowerCase() === "basic")
    return Buffer.from(value, "base64")
      .toString()
      .replace(/^[^:]*:/, "");
  return scheme.toLowerCase() === "bearer" ? value : "";
}

const hashed = (text: string): Buffer => createHash("sha256").update(text).digest();

/** The tokens that are set. `token` may do anything. */
export interface Tokens {
  token?: string | undefined;
  readToken?: string | undefined;
  writeToken?: string | undefined;
}

/** A load balancer has no token. */
const OPEN = ["/healthz", "/readyz"];

/** What each token may do, and why it is refused anything else. */
const RIGHTS: Record<keyof Tokens, { may(request: HonoRequest): boolean; refusal?: string }> = {
  token: { may: () => true },
  readToken: {
    may: ({ method, path }) => (method === "GET" || method === "HEAD") && path !== "/v1/backup",
    refusal: "The read token may only read, and not the backup.",
  },
  writeToken: {
    may({ method, path, url }) {
      const [, route] = /^\/v1\/models\/[^/]+(?:\/(events|labels|markers|shards\/[^/]+|snapshot))?$/.exec(path) ?? [
        "",
        null,
      ];
      if (route === null || method === "DELETE" || ((route === "events" || route === "markers") && method !== "POST"))
        return false;
      // A sender reads its cursors from the status, and the model's options from the snapshot of no events.
      return route !== "snapshot" || new URL(url).search === "?from=0&to=1";
    },
    refusal: "The write token may only send events, labels, shards and markers, and read a model's status.",
  },
};

/** Throws if two tokens are the same, since the weaker would then have the rights of both. */
export function checkTokens(tokens: Tokens): void {
  const given = Object.values(tokens).filter(Boolean);
  if (new Set(given).size < given.length) throw new Error("Each of the monitor's tokens must differ from the others.");
}

/**
 * Keeps out other sites' pages, and whoever lacks a token for the request. A monitor with no token is on loopback, and also keeps out
 * names that were pointed there.
 */
export function guard(tokens: Tokens, publicUrl: string | undefined): MiddlewareHandler<{ Bindings: HttpBindings }> {
  const hashes = Object.entries(tokens).flatMap(([kind, token]) =>
    token ? [[kind as keyof Tokens, hashed(token)] as const] : [],
  );
  const known = publicUrl === undefined ? undefined : new URL(publicUrl);
  return async (c, next) => {
    // Hono would first copy every header into a `Headers`, which takes as long as it does to count an event.
    const { host = "", origin, authorization } = c.env.incoming.headers;
    const name = host.replace(/:\d+$/, "").toLowerCase();
    if (hashes.length === 0 && !isLoopback(name) && name !== known?.hostname)
      throw new Refusal(
        "forbidden",
        "This monitor answers only as localhost or 127.0.0.1. Behind a proxy, set METRICFOLD_TOKEN, or publicUrl in its config.",
      );
    if (origin !== undefined && origin !== known?.origin && origin.replace(/^https?:\/\//, "") !== host)
      throw new Refusal("forbidden", "Requests from other origins are refused.");
    if (hashes.length === 0 || OPEN.includes(c.req.path)) return next();
    const given = hashed(secretOf(authorization));
    const [kind] = hashes.find(([, hash]) => timingSafeEqual(given, hash)) ?? [];
    if (!kind) {
      // Chromium asks for no password when the header holds two challenges. The page's own requests must not ask again and again.
      const asks = c.req.header("user-agent")?.startsWith("Mozilla/") && c.req.header("accept") !== "application/json";
      c.header("www-authenticate", `${asks ? "Basic" : "Bearer"} realm="metricfold"`);
      throw new Refusal("no-token", "Send the token as Authorization: Bearer, or as the password when a browser asks.");
    }
    if (!RIGHTS[kind].may(c.req)) throw new Refusal("forbidden", `${RIGHTS[kind].refusal}`);
    return next();
  };
}
