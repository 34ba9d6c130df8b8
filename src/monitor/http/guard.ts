import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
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

/** Keeps out other sites' pages, names that were pointed at loopback, and whoever lacks the token. */
export function guard(loopback: boolean, token: string | undefined): MiddlewareHandler {
  return async (c, next) => {
    const host = c.req.header("host") ?? "";
    const origin = c.req.header("origin");
    if (loopback && !isLoopback(host.replace(/:\d+$/, "")))
      throw new Refusal("forbidden", "This monitor answers only as localhost or 127.0.0.1.");
    if (origin !== undefined && origin.replace(/^https?:\/\//, "") !== host)
      throw new Refusal("forbidden", "Requests from other origins are refused.");
    if (
      token !== undefined &&
      c.req.path !== "/healthz" &&
      !timingSafeEqual(hashed(secretOf(c.req.header("authorization"))), hashed(token))
    ) {
      // Chromium asks for no password when the header holds two challenges.
      const scheme = c.req.header("user-agent")?.startsWith("Mozilla/") ? "Basic" : "Bearer";
      c.header("www-authenticate", `${scheme} realm="metricfold"`);
      throw new Refusal("no-token", "Send the token as Authorization: Bearer, or as the password when a browser asks.");
    }
    await next();
  };
}
