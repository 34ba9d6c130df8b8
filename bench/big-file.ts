import { execFile } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { columns, SHAPES, seeded } from "../test/support/simulate.js";

/** A folder that goes when the process does. */
export const folder = mkdtempSync(join(tmpdir(), "metricfold-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const COUNTRIES = ["BR", "DE", "FR", "IN", "US"];

/** A CSV file of so many million rows: an id, a label, a prediction, a score with all its digits, and one of five countries. */
export function bigCsv(millions) {
  const path = join(folder, `${millions}.csv`);
  writeFileSync(path, "id,label,prediction,score,country\n");
  const random = seeded(millions);
  for (let part = 0; part < millions; part++) {
    const { label, score } = columns(1_000_000, SHAPES.spread, part);
    appendFileSync(
      path,
      Array.from(
        label,
        (y, i) =>
          `${part * 1e6 + i},${y},${+(score[i] >= 0.5)},${score[i]},${COUNTRIES[Math.floor(random() * COUNTRIES.length)]}\n`,
      ).join(""),
    );
  }
  return path;
}

const PEAK = 'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';

/** Runs a program whose last line on standard error is its peak resident memory in kilobytes. */
export async function measured(program, ...args) {
  const { stdout, stderr } = await promisify(execFile)(program, args);
  return { stdout, megabytes: (Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6 };
}

/** The same for Node. */
export const node = (...args) => measured(process.execPath, "--import", PEAK, ...args);
