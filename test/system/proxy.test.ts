import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/folder.js";
import { startNginx } from "../support/nginx.js";
import { cli, freePort } from "../support/processes.js";
import { startSlack, startWebhook } from "../support/webhook.js";

const { file, subfolder } = scratch();

/** A proxy that lists the tunnels that it is asked for, and takes each to one port of this machine. */
async function startProxy(port) {
  const tunnels = [];
  const server = createServer().on("connect", ({ url, headers }, socket) => {
    tunnels.push([url, headers["proxy-authorization"]]);
    const upstream = connect(port, "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(upstream).pipe(socket);
    });
    for (const each of [socket, upstream]) each.on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { tunnels, address: `127.0.0.1:${server.address().port}` };
}

/** Slack behind TLS, under a name, and a way to test a receiver of that name with some variables set. */
async function slackAt(name) {
  const [{ messages, url }, folder] = [await startSlack(), subfolder()];
  const port = await startNginx(folder, `location / { proxy_pass ${new URL(url).origin}; }`, name);
  const testWith = (variables, ...more) => {
    const receivers = [{ type: "slack", url: `https://${name}:${port}/hook` }, ...more];
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: join(folder, "certificate.pem"), ...variables };
    return cli(["serve", "--test-receivers", "--config", file(JSON.stringify({ receivers }))], { env });
  };
  return { messages, port, testWith, ...(await startProxy(port)) };
}

test.each(["http://ann:s3cret@", ""])(
  "Slack is reached through HTTPS_PROXY=%s…, and plain http directly",
  async (start) => {
    // Only the proxy can reach this name.
    const { messages, port, testWith, tunnels, address } = await slackAt("slack.invalid");
    const { calls, webhook } = await startWebhook();
    const { code } = await testWith({ HTTPS_PROXY: start + address }, { type: "webhook", url: webhook });
    expect([code, messages.length, calls.length]).toEqual([0, 1, 1]);
    expect(tunnels).toEqual([[`slack.invalid:${port}`, start ? `Basic ${btoa("ann:s3cret")}` : undefined]]);
  },
);

test("a host in NO_PROXY is reached directly, and a proxy that is down is named without its password", async () => {
  const { messages, testWith, tunnels, address } = await slackAt("localhost");
  const { code } = await testWith({ HTTPS_PROXY: address, NO_PROXY: "localhost" });
  expect([code, messages.length, tunnels]).toEqual([0, 1, []]);
  const failed = await testWith({ HTTPS_PROXY: `http://ann:s3cret@127.0.0.1:${await freePort()}` });
  expect([failed.code, failed.stderr]).toEqual([1, expect.stringMatching(/^(?!.*s3cret).*through HTTPS_PROXY/)]);
});
