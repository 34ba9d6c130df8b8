import { Agent, request } from "node:http";
import { events } from "../test/support/simulate.js";

const BATCH = 1000;
const all = events(100 * BATCH);
export const bodies = Array.from({ length: 100 }, (_, i) => JSON.stringify(all.slice(i * BATCH, (i + 1) * BATCH)));
export const agent = new Agent({ keepAlive: true });

export const post = (url, body, route = "bench/events") =>
  new Promise((resolve, reject) => {
    const done = (response) =>
      response
        .resume()
        .on("end", () => (response.statusCode === 200 ? resolve() : reject(new Error(`${response.statusCode}`))));
    request(`${url}/v1/models/${route}`, { method: "POST", agent }, done).on("error", reject).end(body);
  });

/** Sends a million events, four requests at a time. */
export const million = (url) =>
  Promise.all(
    [0, 1, 2, 3].map(async (lane) => {
      for (let i = lane; i < 1e6 / BATCH; i += 4) await post(url, bodies[i % bodies.length]);
    }),
  );
