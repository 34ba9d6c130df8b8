// Real processes for tests and benchmarks. Everything listens on loopback.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const CLI = `${ROOT}dist/cli/main.js`;

const running = new Set();

/** Polls until `read` gives something truthy, and returns that. */
export async function until(read, timeout = 60_000) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(20)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Timed out waiting for ${read}`);
}

/** Starts a process and collects its output. */
export function start(command, args, options = {}) {
  const child = spawn(command, args, options);
  const started = { child, stdout: "", stderr: "", code: undefined };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      started[stream] += text;
    });
  }
  child.stdin.on("error", () => {});
  started.ended = once(child, "close").then(([code, signal]) => {
    running.delete(started);
    return Object.assign(started, { code: code ?? signal });
  });
  started.stop = (signal = "SIGKILL") => {
    child.kill(signal);
    return started.ended;
  };
  started.waitFor = (pattern) =>
    until(() => {
      const match = pattern.exec(started.stdout + started.stderr);
      if (!match && started.code !== undefined)
        throw new Error(`${command} ended with ${started.code}: ${started.stderr}`);
      return match;
    });
  running.add(started);
  return started;
}

/** Ends every process that `start` began, but for those that are marked `isLasting`. */
export const stopAll = () => Promise.all([...running].flatMap((started) => (started.isLasting ? [] : started.stop())));

export const startCli = (args, options) => start(process.execPath, [CLI, ...args], options);

/** Runs the command to its end. */
export function cli(args, { input, ...options } = {}) {
  const started = startCli(args, options);
  started.child.stdin.end(input);
  return started.ended;
}

export async function serve(args = [], options = undefined) {
  const port = args.includes("--port") ? [] : ["--port", "0"];
  // With no folder of its own to run in, it would keep its state in this one.
  const state = args.includes("--state") || options?.cwd ? [] : ["--temporary"];
  const started = startCli(["serve", ...port, ...state, ...args], options);
  [started.url] = await started.waitFor(/^http:\S+(?=\n)/);
  return started;
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function startRedis(folder, { port, args = [] } = {}) {
  const chosen = port ?? (await freePort());
  const started = start("redis-server", [
    "--port",
    `${chosen}`,
    "--bind",
    "127.0.0.1",
    "--dir",
    folder,
    "--save",
    "",
    ...args,
  ]);
  await started.waitFor(/Ready to accept/);
  return Object.assign(started, { port: chosen, url: `redis://127.0.0.1:${chosen}` });
}

export async function startFileWorker(url, ...args) {
  const started = startCli(["worker", "--redis", url, ...args]);
  await started.waitFor(/Listening/);
  return started;
}
