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

/** Who may use a monitor. */
export interface Access {
  token: string | undefined;
  /** Its address behind a proxy. */
  publicUrl: string | undefined;
}

/**
 * Keeps out other sites' pages, and whoever lacks the token. A monitor with no token is on loopback, and also keeps out
 * names that were pointed there.
 */
export function guard({ token, publicUrl }: Access): MiddlewareHandler {
  const known = publicUrl === undefined ? undefined : new URL(publicUrl);
  return async (c, next) => {
    const host = c.req.header("host") ?? "";
    const name = host.replace(/:\d+$/, "").toLowerCase();
    const origin = c.req.header("origin");
    if (token === undefined && !isLoopback(name) && name !== known?.hostname)
      throw new Refusal(
        "forbidden",
        "This monitor answers only as localhost or 127.0.0.1. Behind a proxy, set METRICFOLD_TOKEN, or publicUrl in its config.",
      );
    if (origin !== undefined && origin !== known?.origin && origin.replace(/^https?:\/\//, "") !== host)
      throw new Refusal("forbidden", "Requests from other origins are refused.");
    if (
      token !== undefined &&
      c.req.path !== "/healthz" &&
      !timingSafeEqual(hashed(secretOf(c.req.header("authorization"))), hashed(token))
    ) {
      // Chromium asks for no password when the header holds two challenges. The page's own requests must not ask again and again.
      const asks = c.req.header("user-agent")?.startsWith("Mozilla/") && c.req.header("accept") !== "application/json";
      c.header("www-authenticate", `${asks ? "Basic" : "Bearer"} realm="metricfold"`);
      throw new Refusal("no-token", "Send the token as Authorization: Bearer, or as the password when a browser asks.");
    }
    await next();
  };
}
