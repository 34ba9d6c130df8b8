import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { lockFolder } from "./folder-lock.js";

/** The version of the state's format that this release writes. */
const STATE_VERSION = 1;
const FORMAT = "metricfold-monitor";
/** A checkpoint is written once this many bytes or commands follow the last, which bounds disk use and restart time. */
const COMPACT_AFTER = { bytes: 32 * 2 ** 20, commands: 20_000 };
const CHECKSUM_LENGTH = 16;
const NEWLINE = 0x0a;

const checksum = (data: Uint8Array): string =>
  createHash("sha256").update(data).digest("hex").slice(0, CHECKSUM_LENGTH);

function frame(value: object): Buffer {
  const line = Buffer.from(`${" ".repeat(CHECKSUM_LENGTH + 1)}${JSON.stringify(value)}\n`);
  line.write(checksum(line.subarray(CHECKSUM_LENGTH + 1, -1)));
  return line;
}

/** A line's value, or undefined when it does not match its checksum. */
function unframe(line: Buffer): object | undefined {
  const json = line.subarray(CHECKSUM_LENGTH + 1);
  return line.toString("latin1", 0, CHECKSUM_LENGTH + 1) === `${checksum(json)} `
    ? JSON.parse(json.toString())
    : undefined;
}

/** What a journal keeps. */
export interface Journalled {
  checkpoint(): Iterable<object>;
  load(piece: object): void;
  replay(command: object): void;
}

/**
 * One file of checksummed lines: a header, a checkpoint, and the commands since. A command is on the disk before
 * `append` returns. A new checkpoint takes the file's place by a rename, so there is never half of one.
 * Everything is synchronous, so no request can come between a write and its effect.
 */
export class Journal {
  private readonly path: string;
  private fd = -1;
  private size = 0;
  private checkpointSize = 0;
  private commands = 0;
  private retryAt = 0;

  private constructor(
    private readonly folder: string,
    private readonly state: Journalled,
    private readonly unlock: () => Promise<void>,
    private readonly notice: (message: string) => void,
  ) {
    this.path = join(folder, "state.log");
  }

  /** Takes the folder and brings back what is in it. Damage is thrown, and the file is left as it is. */
  static async open(folder: string, state: Journalled, notice: (message: string) => void): Promise<Journal> {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const journal = new Journal(folder, state, await lockFolder(folder), notice);
    try {
      if (fs.existsSync(journal.path)) journal.recover();
      else journal.rewrite();
      return journal;
    } catch (error) {
      await journal.unlock();
      throw error;
    }
  }

  /** Makes a command durable, or throws and leaves no trace of it. */
  append(command: object): void {
    if (this.fullness >= 1 && (this.fullness >= 2 || performance.now() >= this.retryAt)) this.compact();
    const line = frame(command);
    try {
      for (let done = 0; done < line.length; )
        done += fs.writeSync(this.fd, line, done, line.length - done, this.size + done);
      fs.fdatasyncSync(this.fd);
    } catch (error) {
      fs.ftruncateSync(this.fd, this.size);
      throw error;
    }
    this.size += line.length;
    this.commands++;
  }

  /** With `checkpoint`, the next start, perhaps of a later release, has nothing to replay. */
  async close(checkpoint: boolean): Promise<void> {
    try {
      if (checkpoint && this.commands > 0) this.rewrite();
    } catch (error) {
      this.notice(`No checkpoint could be written, so the next start will replay the log: ${messageOf(error)}`);
    }
    fs.closeSync(this.fd);
    await this.unlock();
  }

  /** 1 when a checkpoint is due. A large state waits longer, so that writing it stays a small part of the work. */
  private get fullness(): number {
    const bytes = (this.size - this.checkpointSize) / Math.max(COMPACT_AFTER.bytes, 2 * this.checkpointSize);
    return Math.max(bytes, this.commands / COMPACT_AFTER.commands);
  }

  private compact(): void {
    try {
      this.rewrite();
    } catch (error) {
      if (this.fullness >= 2) throw error;
      this.retryAt = performance.now() + 10_000;
      this.notice(`A checkpoint could not be written: ${messageOf(error)}`);
    }
  }

  private rewrite(): void {
    const next = `${this.path}.next`;
    const fd = fs.openSync(next, "w", 0o600);
    try {
      fs.writeFileSync(fd, frame({ format: FORMAT, version: STATE_VERSION }));
      for (const piece of this.state.checkpoint()) fs.writeFileSync(fd, frame(piece));
      fs.writeFileSync(fd, frame({ endOfCheckpoint: true }));
      fs.fsyncSync(fd);
      fs.renameSync(next, this.path);
    } catch (error) {
      fs.closeSync(fd);
      fs.rmSync(next, { force: true });
      throw error;
    }
    if (this.fd >= 0) fs.closeSync(this.fd);
    this.fd = fd;
    this.size = this.checkpointSize = fs.fstatSync(fd).size;
    this.commands = 0;
    if (process.platform === "win32") return;
    // The rename is durable only once the folder is.
    const folder = fs.openSync(this.folder, "r");
    fs.fsyncSync(folder);
    fs.closeSync(folder);
  }

  private recover(): void {
    let line = 1;
    const damaged = (cause: string): Error =>
      new Error(
        `${this.path} line ${line} is damaged: ${cause}. Nothing was changed. Restore it from a backup, or move it away to start afresh.`,
      );
    for (const bytes of linesOf(this.path)) {
      if (bytes.at(-1) !== NEWLINE) {
        // A crash cuts a line short. It does not turn its newline into something else.
        if (unframe(bytes.subarray(0, -1))) throw damaged("it does not end as it should");
        break;
      }
      const value = unframe(bytes.subarray(0, -1));
      if (!value) throw damaged("it does not match its checksum");
      this.size += bytes.length;
      if (line++ === 1) this.checkHeader(value);
      else if ("endOfCheckpoint" in value) this.checkpointSize = this.size;
      else if (this.checkpointSize === 0) this.state.load(value);
      else {
        this.state.replay(value);
        this.commands++;
      }
    }
    if (this.checkpointSize === 0) throw damaged("the file is cut short");
    this.fd = fs.openSync(this.path, "r+");
    if (fs.fstatSync(this.fd).size > this.size)
      this.notice(`${this.path} ended in half a line, from a request that was never acknowledged. It is dropped.`);
    fs.ftruncateSync(this.fd, this.size);
    fs.rmSync(`${this.path}.next`, { force: true });
  }

  private checkHeader({ format, version }: { format?: unknown; version?: unknown }): void {
    if (format === FORMAT && version === STATE_VERSION) return;
    throw new Error(
      `${this.path} has format version ${version}, and this release reads ${STATE_VERSION}. Upgrade metricfold. Nothing was changed.`,
    );
  }
}

/** A file's lines as bytes, each with its newline if it has one. */
function* linesOf(path: string): Generator<Buffer> {
  const fd = fs.openSync(path, "r");
  try {
    let pieces: Buffer[] = [];
    for (;;) {
      const buffer = Buffer.allocUnsafe(2 ** 20);
      let block = buffer.subarray(0, fs.readSync(fd, buffer));
      if (block.length === 0) break;
      for (let end = block.indexOf(NEWLINE); end >= 0; end = block.indexOf(NEWLINE)) {
        yield Buffer.concat([...pieces, block.subarray(0, end + 1)]);
        [pieces, block] = [[], block.subarray(end + 1)];
      }
      if (block.length > 0) pieces.push(block);
    }
    if (pieces.length > 0) yield Buffer.concat(pieces);
  } finally {
    fs.closeSync(fd);
  }
}
