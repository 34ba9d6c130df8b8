import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A server that takes every call, and lists them. It is closed when the test ends. */
export async function startWebhook() {
  const calls = [];
  const server = createServer(async (incoming, response) => {
    calls.push(JSON.parse(Buffer.concat(await incoming.toArray())));
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  return { calls, webhook: `http://127.0.0.1:${server.address().port}` };
}
