import { execFile } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { columns, SHAPES } from "../test/support/simulate.js";

/** A folder that goes when the process does. */
export const folder = mkdtempSync(join(tmpdir(), "metricfold-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** A CSV file of so many million rows: an id, a label, a prediction, and a score with all its digits. */
export function bigCsv(millions) {
  const path = join(folder, `${millions}.csv`);
  writeFileSync(path, "id,label,prediction,score\n");
  for (let part = 0; part < millions; part++) {
    const { label, score } = columns(1_000_000, SHAPES.spread, part);
    appendFileSync(
      path,
      Array.from(label, (y, i) => `${part * 1e6 + i},${y},${+(score[i] >= 0.5)},${score[i]}\n`).join(""),
    );
  }
  return path;
}

const PEAK = 'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';

/** Runs Node to its end, and returns its peak resident memory in megabytes. */
export async function node(...args) {
  const { stderr } = await promisify(execFile)(process.execPath, ["--import", PEAK, ...args]);
  return (Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6;
}
