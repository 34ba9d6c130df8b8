// What a benchmark sees of a running monitor from outside. It needs Linux.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { start } from "../test/support/processes.js";

const WATCHER = `
(async () => {
  await fetch(process.argv[1]);
  console.log(0);
  for (let longest = 0; ; await new Promise((resolve) => setTimeout(resolve, process.argv[2]))) {
    const began = performance.now();
    await new Promise((resolve) => http.get(process.argv[1], (response) => response.resume().on("end", resolve)));
    if (performance.now() - began > longest) console.log((longest = performance.now() - began));
  }
})()`;

/** Asks for a URL again and again from a process of its own. What it returns stops that, and gives the longest wait in seconds. */
export async function watchWaits(url, restInMilliseconds = 20) {
  const watcher = start(process.execPath, ["-e", WATCHER, url, `${restInMilliseconds}`]);
  await watcher.waitFor(/0/);
  return async () => Number((await watcher.stop()).stdout.trim().split("\n").at(-1)) / 1000;
}

/** A process's resident memory, mapped files aside. */
export const megabytesOf = ({ child }) =>
  Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) * 1.024e-3;

export const megabytesOnDisk = (path) => Number.parseInt(execFileSync("du", ["-sb", path]).toString(), 10) / 1e6;
