// A backup is one file: a header line like that of state.log, and then frames. Named state.log, it is imported at the start.

import { open } from "node:fs/promises";
import { DamageError } from "../storage/checksum.js";
import { frame, framesOf } from "../storage/frames.js";
import type { Change } from "../storage/level-backend.js";
import { line } from "../storage/lines.js";
import { ModelFolder } from "../storage/model-folder.js";
import { HEADER, type StateFolder } from "../storage/state-folder.js";
import type { Catalog } from "./catalog.js";
import type { ModelRunner } from "./model-runner.js";

type Head =
  /** Starts a model. The body is its journal. */
  | { folder: number }
  /** Some keys of its store, each with the length of its value in the body. */
  | { values: [key: string, length: number][] }
  /** The last frame. */
  | { catalog: Catalog };

/** The bytes of a backup. It holds all that was acknowledged before it began, and the monitor runs on meanwhile. */
export async function* backupOf(catalog: Catalog, models: readonly ModelRunner[]): AsyncGenerator<Buffer> {
  // Copied first, so that no alert is further on than the events that raised it.
  const last = frame({ catalog: { ...catalog, models: models.map(({ listing }) => listing) } } satisfies Head);
  yield line({ ...HEADER, backup: true });
  for (const runner of models) {
    const { journal, view } = await runner.copy();
    try {
      yield frame({ folder: runner.listing.folder } satisfies Head, journal);
      for await (const entries of view.batches()) {
        const head: Head = { values: entries.map(([key, value]) => [key, value.length]) };
        yield frame(head, Buffer.concat(entries.map(([, value]) => value)));
      }
    } finally {
      await view.close();
    }
  }
  yield last;
}

function* changesIn(values: [string, number][], body: Buffer): Generator<Change> {
  let at = 0;
  for (const [key, length] of values) {
    yield [key, body.subarray(at, at + length)];
    at += length;
  }
}

/** Unpacks a backup, whose frames begin at `start`, into a folder. */
export async function restoreBackup(path: string, start: number, state: StateFolder): Promise<void> {
  const file = await open(path, "r");
  let model: ModelFolder | undefined;
  let read = start;
  try {
    for await (const { head, body, end } of framesOf<Head>(file, start)) {
      read = end;
      if ("values" in head) await model?.backend.write(changesIn(head.values, body));
      else if ("catalog" in head) return await state.writeCatalog(head.catalog);
      else {
        await model?.close();
        model = await ModelFolder.create(state.pathOf(head.folder));
        await model.putJournal(body);
      }
    }
    throw new DamageError(`The backup in ${path}`, `it is cut short or changed after byte ${read}`);
  } finally {
    await model?.close();
    await file.close();
  }
}
