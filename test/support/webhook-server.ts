import { once } from "node:events";
import { createServer } from "node:http";

/**
 * A server that lists its calls. `answer` may give `[status, headers, body]` for a
 * request, or "hang", or a promise of either. Otherwise the call is taken.
 */
export async function startWebhookServer(answer = () => undefined) {
  const [calls, requests] = [[], []];
  const server = createServer(async (incoming, response) => {
    const { url, headers } = incoming;
    const request = { url, headers, body: JSON.parse(Buffer.concat(await incoming.toArray())), at: performance.now() };
    calls.push(request.body);
    const answered = (await answer(request, requests.push(request))) ?? [200];
    if (answered !== "hang") response.writeHead(answered[0], answered[1]).end(answered[2]);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => server.close().closeAllConnections();
  return { calls, requests, close, webhook: `http://127.0.0.1:${server.address().port}` };
}
