import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { checkNames } from "../base/checks.js";
import { messageOf } from "../base/errors.js";
import { loadClient } from "../redis/connect.js";
import { type MonitorConfig, settingsOf } from "./config/config.js";
import { guard, isLoopback } from "./http/guard.js";
import { routes } from "./http/routes.js";
import { Streams } from "./http/streams.js";
import { Courier } from "./notify/receivers/courier.js";
import { Service } from "./service/service.js";
import { StreamReader } from "./sources/stream-reader.js";

/** How often ended windows are closed, and changed reports are streamed. */
const TICK = 250;
const TICKS_A_PING = 20;
/** How long requests under way may take to finish at shutdown. */
const DRAIN = 5000;

/** How to run a monitor. */
export interface MonitorOptions {
  /** Default 8080; 0 picks a free one. */
  port?: number;
  /** Default 127.0.0.1. Any but loopback needs a `token`. */
  host?: string;
  /** A folder in which all that is acknowledged survives a crash. Without it, a temporary one lasts until `close`. */
  state?: string;
  /** Agrees to a start that drops stored history, or that has no `config` where the last had one. */
  dropHistory?: boolean;
  config?: MonitorConfig;
  /** Guards every route but `/healthz`. */
  token?: string;
  /** Takes a sentence on each fault that no request is told of. */
  onNotice?: (message: string) => void;
}

/** A monitor that is listening. */
export interface Monitor {
  url: string;
  /** Finishes the requests under way, writes a checkpoint, and lets go of the state folder. */
  close(): Promise<void>;
}

/** The address of a monitor. */
export const urlOf = (host: string, port: number): string =>
  `http://${host.includes(":") ? `[${host}]` : host}:${port}`;

/** Starts the work that no request asks for. Returns how to stop. */
function startTimer(service: Service, streams: Streams, url: string, notice: (message: string) => void): () => void {
  const { receivers, publicUrl } = service.settings;
  const sender = { outbox: service.outbox, url: publicUrl ?? url, firing: () => service.firing(), notice };
  const couriers = receivers.map((receiver) => new Courier(receiver, sender));
  let ticks = 0;
  const timer = setInterval(() => {
    streams.dropSlow();
    for (const courier of couriers) courier.wake();
    service.doChores();
    if (++ticks % TICKS_A_PING === 0) streams.send(undefined, "ping", Date.now());
  }, TICK);
  return () => {
    clearInterval(timer);
    for (const courier of couriers) courier.close();
  };
}

/**
 * Starts the monitor that `metricfold serve` runs, inside your own process.
 *
 * @example const { url, close } = await startMonitor({ port: 0, config: { models: { spam: { positive: "spam" } } } })
 */
export async function startMonitor(options: MonitorOptions = {}): Promise<Monitor> {
  checkNames(options, ["port", "host", "state", "dropHistory", "config", "token", "onNotice"]);
  const { port = 8080, host = "127.0.0.1", state, dropHistory = false, config, onNotice = () => {} } = options;
  const token = options.token || undefined;
  if (!isLoopback(host) && !token)
    throw new Error(`Other machines could reach ${host}, so it needs a token. For the command, set METRICFOLD_TOKEN.`);
  const settings = settingsOf(config ?? {});
  const Client =
    settings.sources.length > 0 && (await loadClient("sources needs one more package: npm install ioredis"));
  const streams = new Streams(settings.limits.streams);
  const start = { path: state, hasConfig: config !== undefined, dropHistory };
  const service = await Service.open(settings, start, {
    isWatching: (model) => streams.isWatching(model),
    send: (model, event, data) => streams.send(model, event, data),
    notice: onNotice,
  });
  const app = routes(service, streams, guard({ token, publicUrl: settings.publicUrl }), onNotice);
  // A library must not replace the process's Request and Response.
  const server = createServer(
    { requestTimeout: 60_000 },
    getRequestListener(app.fetch, { overrideGlobalObjects: false }),
  );
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    await service.close();
    throw new Error(`Cannot listen on ${host} port ${port}: ${messageOf(error)}`);
  }
  const url = urlOf(host, (server.address() as AddressInfo).port);
  const stop = startTimer(service, streams, url, onNotice);
  const readers = Client ? service.feeds.map((feed) => new StreamReader(Client, feed, service, onNotice)) : [];

  const close = async (): Promise<void> => {
    stop();
    streams.close();
    const deadline = performance.now() + DRAIN;
    const sweep = setInterval(
      () => (performance.now() < deadline ? server.closeIdleConnections() : server.closeAllConnections()),
      20,
    );
    await Promise.all([new Promise((resolve) => server.close(resolve)), ...readers.map((reader) => reader.close())]);
    clearInterval(sweep);
    await service.close();
  };
  let closing: Promise<void> | undefined;
  return { url, close: () => (closing ??= close()) };
}
