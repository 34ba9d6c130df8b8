import { until } from "./processes.js";

/** Calls a monitor, and returns the status with the parsed body. */
export async function call(url, method = "GET", body = undefined, headers = {}) {
  const response = await fetch(url, { method, headers, body: typeof body === "object" ? JSON.stringify(body) : body });
  const text = await response.text();
  return {
    status: response.status,
    body: response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text,
  };
}

/** One model's routes. */
export function modelAt(monitor, name = "m") {
  const url = (route) => `${monitor.url}/v1/models/${encodeURIComponent(name)}${route ? `/${route}` : ""}`;
  return {
    url,
    get: async (route) => (await call(url(route))).body,
    /** A GET's body with its status and its Metricfold headers. */
    async ask(route, parameters = {}) {
      const response = await fetch(`${url(route)}?${new URLSearchParams(parameters)}`);
      const [range, partial, coverage] = ["range", "partial", "coverage"].map((name) =>
        response.headers.get(`metricfold-${name}`),
      );
      return { status: response.status, body: await response.json(), range, partial, coverage };
    },
    post: (route, body, key) => call(url(route), "POST", body, key ? { "idempotency-key": key } : {}),
    put: (shard, update) => call(url(`shards/${shard}`), "PUT", update),
  };
}

/** `count` positives at one time, of which `found` are predicted. */
export const positives = (count, found, time) =>
  Array.from({ length: count }, (_, i) => ({ label: 1, score: i < found ? 0.9 : 0.1, time }));

/** Some events, in a country. */
export const within = (country, events) => events.map((event) => ({ ...event, country }));

/** A whole minute in the past. */
export const T0 = 1_700_000_040_000;
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The start of the window with some number, when each is a minute long. */
export const minute = (k) => T0 + k * MINUTE;

/** A prediction that closes the windows before a minute, and never has a label. */
export const closing = (k) => ({ id: `closing ${k}`, score: 0.5, country: "none", time: minute(k) + 30_000 });

/** The model's status, once it passes a test. */
export const statusWhen = (monitor, passes) =>
  until(async () => {
    const status = await modelAt(monitor).get();
    return passes(status) && status;
  });
