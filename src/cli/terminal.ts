import { messageOf } from "../base/errors.js";
import { printable } from "../render/format.js";

/** The command was used wrongly. */
export class UsageError extends Error {}

/** A message as it may be shown: no control characters, and no password from a URL. */
export function safe(text: string): string {
  return printable(text).replace(/(:\/\/[^\s:/]*:)\S*@/g, "$1***@");
}

/** A library message with its options called by their flags: "the dateOrder option" is `--date-order`. */
export function inFlags(text: string): string {
  const flag = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return text.replace(/\bthe (\w+) option\b/g, (_, name: string) => flag(name));
}

/** Text in red or green, on a terminal that wants colour. */
export function coloured(text: string, colour: "red" | "green"): string {
  const wanted = process.stderr.isTTY && !process.env.NO_COLOR && process.stderr.hasColors();
  return wanted ? `\x1b[${colour === "red" ? 31 : 32}m${text}\x1b[39m` : text;
}

/** Writes a line to standard error, over any progress bar. */
export function tell(text: string, prefix = ""): void {
  clearProgress();
  process.stderr.write(`${prefix}${safe(text)}\n`);
}

/** Says why the command failed, and ends it with code 2 even if a pipe or a connection is still open. */
export function fail(error: unknown): void {
  tell(inFlags(messageOf(error)), coloured("error: ", "red"));
  process.stderr.write("", () => process.exit(2));
}

/** True once whatever reads standard output, such as `head`, has left. */
export let readerHasLeft = false;

/** Makes a closed pipe no error. The work goes on, since --save and --require still matter. */
export function watchOutput(): void {
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE" || error.code === "ECONNRESET") readerHasLeft = true;
    else fail(error);
  });
}

let drawn = false;

/** Takes the progress bar off the screen. */
export function clearProgress(): void {
  if (drawn) process.stderr.write("\r\x1b[K");
  drawn = false;
}

/** What to call with each stretch of bytes read. It draws on a terminal only, and only once the work has taken a while. */
export function progressBar(total: number | undefined, title = ""): (bytes: number) => void {
  let done = 0;
  let next = performance.now() + 300;
  return (bytes) => {
    done += bytes;
    if (!process.stderr.isTTY || performance.now() < next) return;
    next = performance.now() + 100;
    const share = Math.min(1, done / (total ?? Infinity));
    const bar = total ? `[${"#".repeat(Math.round(share * 24)).padEnd(24, "-")}] ${Math.floor(share * 100)}% ` : "";
    process.stderr.write(`\r${title && `${title} `}${bar}${(done / 2 ** 20).toFixed(0)} MiB\x1b[K`);
    drawn = true;
  };
}
