import { createHash } from "node:crypto";
import { restore } from "../../accumulators/restore.js";
import type { BuiltIn } from "../../accumulators/tasks.js";
import { InputError } from "../../files/input-error.js";
import { bodyDigest } from "../digest.js";
import type { Post, Reply } from "../ingest/commands.js";
import { type Address, ask, askPatiently, MonitorError } from "./connection.js";
import type { FileRecord, ModelShape } from "./file-records.js";

// A later run must cut and name a file's batches as an earlier one did, so these never change.
const BATCH = { records: 2000, characters: 2 ** 19 };
/** A file with no ids is known by this many of its first records, whatever it is called. */
const OPENING = 20;
const POST = { method: "POST", answerHas: "accepted" } as const;

const digestOf = (text: string): string => createHash("sha256").update(text).digest("base64url").slice(0, 24);

interface Batch {
  records: FileRecord[];
  lines: string[];
}

/** Who hears how a backfill goes. */
export interface BackfillHooks {
  /** Takes each record that the monitor rejects and lists. It may throw to stop. */
  onRejected(error: InputError): void;
  onRetry(error: Error): void;
}

async function* batchesOf(records: AsyncIterable<FileRecord[]>): AsyncGenerator<Batch> {
  let [batch, characters]: [Batch, number] = [{ records: [], lines: [] }, 0];
  for await (const some of records) {
    for (const record of some) {
      const line = JSON.stringify(record.fields);
      batch.records.push(record);
      characters += line.length;
      if (batch.lines.push(line) < BATCH.records && characters < BATCH.characters) continue;
      yield batch;
      [batch, characters] = [{ records: [], lines: [] }, 0];
    }
  }
  if (batch.lines.length > 0) yield batch;
}

/** Posts the records of files as a backfill, under keys that make a second run count nothing. */
export class Backfill {
  readonly accepted = { events: 0, labels: 0 };
  rejected = 0;
  /** How many events have had no time, and so took that of their arrival. */
  untimed = 0;
  /** How many have come with a label of their own. */
  labelled = 0;
  private readonly openings: string[] = [];

  constructor(
    private readonly address: Address,
    private readonly hooks: BackfillHooks,
    /** `areScoresRead` if they have been made those of the positive class. If not, the model's `scoreOf` says. */
    private readonly options: { areScoresRead?: boolean; replace?: boolean } = {},
  ) {}

  /** What the model counts and keeps. It is made if it is not there. */
  async model(): Promise<ModelShape> {
    await ask(this.address, { ...POST, route: "events?backfill=true", body: "[]" });
    const empty = restore<BuiltIn>(await ask(this.address, { route: "snapshot?from=0&to=1", answerHas: "format" }));
    const {
      tags = [],
      bands,
      timeZone,
    } = await ask<Partial<ModelShape>>(this.address, { route: "", answerHas: "task" });
    return { empty, tags, bands, timeZone };
  }

  /** Posts one file's records. */
  async send(type: Post["type"], records: AsyncIterable<FileRecord[]>): Promise<void> {
    let file: string | undefined;
    let number = 0;
    for await (const batch of batchesOf(records)) {
      file ??= this.nameOf(batch);
      const body = `[${batch.lines.join(",")}]`;
      // An id counts once however its file is cut. The key is for when its event has aged out.
      const hasIds = batch.records.every(({ fields }) => fields.id !== undefined);
      const key = hasIds ? `send ${bodyDigest(body)}` : `send ${file} ${number}`;
      await this.post(type, batch, body, type === "labels" || (hasIds && this.options.replace) ? undefined : key);
      number++;
    }
  }

  /** Two files of one run that open alike are still two files. */
  private nameOf({ lines }: Batch): string {
    const opening = digestOf(lines.slice(0, OPENING).join());
    this.openings.push(opening);
    return `${opening} ${this.openings.filter((other) => other === opening).length}`;
  }

  private async post(type: Post["type"], { records }: Batch, body: string, key?: string): Promise<void> {
    const { onRetry, onRejected } = this.hooks;
    const { areScoresRead, replace } = this.options;
    const route = `${type}?backfill=true&fields=standard${areScoresRead ? "&scoreOf=positive" : ""}${replace ? "&replace=true" : ""}`;
    const reply = await askPatiently<Reply>(this.address, { ...POST, route, body, key }, onRetry).catch(
      (error: unknown) => {
        if (!(error instanceof MonitorError && error.status === 409)) throw error;
        const problem =
          "this file has been sent before, and from here on it is not the same. So that no row counts twice, send the new rows in a file of their own.";
        throw new InputError(records[0].place, problem);
      },
    );
    this.accepted[type] += reply.accepted;
    this.rejected += reply.rejected;
    for (const { fields } of type === "events" ? records : []) {
      this.untimed += +(fields.time === undefined);
      this.labelled += +(fields.label !== undefined);
    }
    for (const { index, message } of reply.errors) onRejected(new InputError(records[index].place, message));
  }
}
