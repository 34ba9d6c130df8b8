/** A pipe whose start can be read twice: once to see what it holds, and then for good. */
export class Replayable {
  private readonly kept: Uint8Array[] = [];
  private readonly rest: AsyncIterator<Uint8Array>;
  /** How many bytes are being kept. */
  size = 0;

  constructor(
    readonly name: string,
    stream: AsyncIterable<Uint8Array>,
  ) {
    this.rest = stream[Symbol.asyncIterator]();
  }

  /** The pipe from its start. What is read through this is kept. */
  preview(): { name: string; bytes: AsyncIterable<Uint8Array> } {
    return { name: this.name, bytes: this.read(true) };
  }

  /** The pipe from its start, for the last time. */
  get bytes(): AsyncIterable<Uint8Array> {
    return this.read(false);
  }

  private async *read(keep: boolean): AsyncGenerator<Uint8Array> {
    for (let i = 0; ; i++) {
      if (i >= this.kept.length) await this.fetch();
      const chunk = keep ? this.kept[i] : this.kept.shift();
      if (!keep) i--;
      if (chunk === undefined) return;
      yield chunk;
    }
  }

  /** Reads are queued, so one that a preview left waiting still lands in order. */
  private async fetch(): Promise<void> {
    const next = await this.rest.next();
    if (next.done) return;
    this.kept.push(next.value);
    this.size += next.value.length;
  }
}
