import { writeSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { codeOf } from "../../base/errors.js";
import { CHECKSUM_BYTES, DamageError, sealed, unsealed } from "./checksum.js";
import { replaceFile } from "./files.js";
import { frame, framesOf, readAt } from "./frames.js";

const HEADER = CHECKSUM_BYTES + 16;

/** How many commands came before this file's first, and how many of its bytes have been acknowledged. */
function header(before: number, acknowledged: number): Buffer {
  const numbers = Buffer.alloc(16);
  numbers.writeDoubleLE(before, 0);
  numbers.writeDoubleLE(acknowledged, 8);
  return sealed("journal", numbers);
}

/**
 * One model's commands since its last checkpoint. Its header is rewritten after each sync, so a file that has lost its end
 * can be told from one that a crash cut short before anything was acknowledged.
 */
export class Journal {
  /** How many commands the model has ever had. */
  count = 0;
  /** The file's length. */
  size = HEADER;
  private before = 0;
  private file: FileHandle | undefined;

  constructor(private readonly path: string) {}

  /** How many commands the file holds. */
  get length(): number {
    return this.count - this.before;
  }

  /** Calls `replay` with each command after the first `applied`, which the store already holds. */
  async recover<Command>(applied: number, replay: (command: Command, body: Buffer) => Promise<void>): Promise<void> {
    this.file = await open(this.path, "r+").catch((error: unknown) => {
      throw codeOf(error) === "ENOENT" ? new DamageError(this.path, "it is missing") : error;
    });
    const numbers = unsealed("journal", await readAt(this.file, 0, HEADER));
    if (!numbers) throw new DamageError(this.path, "its header does not match its checksum");
    this.count = this.before = numbers.readDoubleLE(0);
    if (applied < this.before)
      throw new DamageError(`The store beside ${this.path}`, "it has lost its last checkpoint");
    for await (const { head, body, end } of framesOf<Command>(this.file, HEADER)) {
      this.size = end;
      if (++this.count > applied) await replay(head, body);
    }
    if (this.size < numbers.readDoubleLE(8) || this.count < applied)
      throw new DamageError(this.path, `it is cut short or changed after byte ${this.size}`);
    await this.file.truncate(this.size);
  }

  /** Writes a command, or throws and leaves no trace of it. It is durable once `sync` has resolved. */
  async append(command: object, body?: Uint8Array): Promise<void> {
    if (!this.file) await this.restart();
    const file = this.file as FileHandle;
    const bytes = frame(command, body);
    try {
      // A write only fills the kernel's cache, which is quicker than handing it to another thread.
      for (let done = 0; done < bytes.length; )
        done += writeSync(file.fd, bytes, done, bytes.length - done, this.size + done);
    } catch (error) {
      await file.truncate(this.size);
      throw error;
    }
    this.size += bytes.length;
    this.count++;
  }

  /** Waits until the disk has the last command, and notes that it may be acknowledged. */
  async sync(): Promise<void> {
    const file = this.file as FileHandle;
    await file.datasync();
    writeSync(file.fd, header(this.before, this.size), 0, HEADER, 0);
  }

  /** Takes back the commands since it had this size and count. None of them has been acknowledged. */
  async dropFrom({ size, count }: Pick<Journal, "size" | "count">): Promise<void> {
    const file = this.file as FileHandle;
    writeSync(file.fd, header(this.before, size), 0, HEADER, 0);
    try {
      await file.datasync();
    } finally {
      await file.truncate(size);
    }
    await file.datasync();
    [this.size, this.count] = [size, count];
  }

  /** Empties the file, once a checkpoint holds all its commands. If this fails, the next `append` tries again. */
  async restart(): Promise<void> {
    await this.close();
    [this.before, this.size] = [this.count, HEADER];
    await replaceFile(this.path, header(this.count, HEADER));
    this.file = await open(this.path, "r+");
  }

  async close(): Promise<void> {
    const { file } = this;
    this.file = undefined;
    await file?.close();
  }
}
