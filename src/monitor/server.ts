import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { checkNames } from "../base/checks.js";
import { messageOf } from "../base/errors.js";
import { type MonitorConfig, settingsOf } from "./config/config.js";
import type { Host } from "./host.js";
import { SYSTEM_CLOCK } from "./host.js";
import { checkTokens, guard, isLoopback } from "./http/guard.js";
import { routes } from "./http/routes.js";
import { Streams } from "./http/streams.js";
import { upgradeState } from "./migrations/upgrade.js";
import { DeliveryWorker } from "./receivers/delivery-worker.js";
import { ModelRegistry } from "./runtime/registry.js";
import { SourceReader } from "./sources/source-reader.js";
import { StateFolder } from "./storage/state-folder.js";

/** How often ended windows are closed, and changed reports are streamed. */
const TICK = 250;
const TICKS_A_PING = 20;
/** How long requests under way may take to finish at shutdown. */
const DRAIN = 5000;
/** A load balancer that reuses a connection as it is closed answers 502. They keep one for 60 to 600 seconds. */
const KEEP_ALIVE = 620_000;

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
  /** May do anything. Once any token is set, every route but `/healthz` and `/readyz` needs one. */
  token?: string;
  /** May only read, and not the backup. */
  readToken?: string;
  /** May only send events, labels, shards and markers, and read a model's status. */
  writeToken?: string;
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
function startTimer(registry: ModelRegistry, streams: Streams, url: string, host: Host): () => Promise<void> {
  const { receivers, publicUrl = url } = registry.settings;
  const workers = receivers.map((receiver) => new DeliveryWorker(receiver, registry, publicUrl, host));
  let ticks = 0;
  const timer = setInterval(() => {
    streams.dropSlow();
    for (const worker of workers) worker.wake();
    registry.startTasks();
    if (++ticks % TICKS_A_PING === 0) streams.send(undefined, "ping", host.now());
  }, TICK);
  return async () => {
    clearInterval(timer);
    await Promise.all(workers.map((worker) => worker.close()));
  };
}

/**
 * Starts the monitor that `metricfold serve` runs, inside your own process.
 *
 * @example const { url, close } = await startMonitor({ port: 0, config: { models: { spam: { positive: "spam" } } } })
 */
export async function startMonitor(options: MonitorOptions = {}): Promise<Monitor> {
  const { url, stop } = await runMonitor(options, SYSTEM_CLOCK);
  return { url, close: () => stop(options.state !== undefined) };
}

/** @internal `startMonitor` on a given clock. Unless it is stopped with `save`, the next start replays its journals. */
export async function runMonitor(
  options: MonitorOptions,
  clock: typeof SYSTEM_CLOCK,
): Promise<{ url: string; registry: ModelRegistry; stop(save: boolean): Promise<void> }> {
  checkNames(options, [
    "port",
    "host",
    "state",
    "dropHistory",
    "config",
    "token",
    "readToken",
    "writeToken",
    "onNotice",
  ]);
  const { port = 8080, host: address = "127.0.0.1", state, dropHistory = false, config, onNotice = () => {} } = options;
  const tokens = { token: options.token, readToken: options.readToken, writeToken: options.writeToken };
  checkTokens(tokens);
  if (!isLoopback(address) && !Object.values(tokens).some(Boolean))
    throw new Error(
      `Other machines could reach ${address}, so it needs a token. For the command, set METRICFOLD_TOKEN.`,
    );
  const settings = settingsOf(config ?? {});
  const host: Host = { now: clock.now, uptime: clock.uptime, notice: onNotice };
  const sources = await Promise.all(settings.sources.map((source) => SourceReader.open(source, host)));
  const streams = new Streams(settings.limits.streams);
  const folder = await (state === undefined ? StateFolder.temporary() : StateFolder.lock(state));
  const start = { hasConfig: config !== undefined, dropHistory };
  const registry = await upgradeState(folder, settings, host)
    .then((catalog) => ModelRegistry.open(settings, start, catalog, { folder, host, sources, sink: streams }))
    .catch((error: unknown) => folder.unlock().then(() => Promise.reject(error)));
  const release = (save: boolean): Promise<void> => registry.close(save).then(folder.unlock);

  const app = routes(registry, streams, guard(tokens, settings.publicUrl), onNotice);
  // A library must not replace the process's Request and Response.
  const server = createServer(
    { requestTimeout: 60_000, keepAliveTimeout: KEEP_ALIVE },
    getRequestListener(app.fetch, { overrideGlobalObjects: false }),
  );
  try {
    await once(server.listen(port, address), "listening");
  } catch (error) {
    await release(state !== undefined);
    throw new Error(`Cannot listen on ${address} port ${port}: ${messageOf(error)}`);
  }
  const url = urlOf(address, (server.address() as AddressInfo).port);
  const stopTimer = startTimer(registry, streams, url, host);
  for (const source of sources) source.start(registry);

  const stop = async (save: boolean): Promise<void> => {
    const deliveries = stopTimer();
    streams.close();
    const deadline = performance.now() + DRAIN;
    const sweep = setInterval(
      () => (performance.now() < deadline ? server.closeIdleConnections() : server.closeAllConnections()),
      20,
    );
    await Promise.all([
      deliveries,
      new Promise((resolve) => server.close(resolve)),
      ...sources.map((source) => source.close()),
    ]);
    clearInterval(sweep);
    await release(save);
  };
  let stopping: Promise<void> | undefined;
  return { url, registry, stop: (save) => (stopping ??= stop(save)) };
}
