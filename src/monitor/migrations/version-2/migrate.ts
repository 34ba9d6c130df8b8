import { codeOf } from "../../../base/errors.js";
import type { Settings } from "../../config/config.js";
import type { Host } from "../../host.js";
import { isPost } from "../../ingest/commands.js";
import type { Parser } from "../../ingest/record-parser.js";
import { fieldsOf, parseUpdate, textOf } from "../../ingest/records.js";
import type { Applied } from "../../model/apply.js";
import { apply } from "../../model/apply.js";
import type { Model } from "../../model/model.js";
import { checkCompatible } from "../../model/reconfigure.js";
import type { Catalog } from "../../runtime/catalog.js";
import { DurableModel } from "../../runtime/durable-model.js";
import { DamageError } from "../../storage/checksum.js";
import { cloneFolder } from "../../storage/files.js";
import { ModelFolder } from "../../storage/model-folder.js";
import type { StateFolder } from "../../storage/state-folder.js";
import { replayPost } from "../old-requests.js";
import { convertRecords, stateFrom2, steadyAt } from "./checkpoint.js";
import type { CommandOf2, ModelOf2 } from "./format.js";

/** An event's `threshold` and `unobserved` were not read. */
const parserOf = ({ parser }: Model): Parser => ({
  event: (record, ...request) =>
    parser.event({ ...fieldsOf(record), threshold: undefined, unobserved: undefined }, ...request),
  label: (...request) => parser.label(...request),
});

function replayOn(
  model: Model,
  { uptime: _, isStrict, ...request }: CommandOf2,
  steady: number,
  body: Buffer,
): Promise<Applied> {
  const command = { ...request, steady };
  if (isPost(command)) return replayPost(model, { ...command, isLenient: !isStrict }, textOf(body), parserOf(model));
  return apply(model, command, command.type === "shard" ? parseUpdate(command.shard, textOf(body)) : undefined);
}

/** Converts a copy of one model's folder. Throws if the config does not suit the model. */
async function convertModel(name: string, path: string, { models }: Settings, host: Host): Promise<void> {
  const { folder, state: old, replay } = await ModelFolder.open<ModelOf2, CommandOf2>(path);
  try {
    // A checkpoint empties the journal, and converting the records takes many.
    const journal: [CommandOf2, Buffer][] = [];
    await replay(async (command, body) => void journal.push([command, body]));
    const durable = new DurableModel(name, folder, stateFrom2(old), host);
    await convertRecords(durable, old);
    durable.model.dropOldHistory();
    for (const [command, body] of journal) {
      await durable.replay(command, (model) => replayOn(model, command, steadyAt(old, command.uptime), body));
      if (durable.fullness >= 1) await durable.checkpoint();
    }
    durable.model.changedHours.clear();
    checkCompatible(name, durable.model, models.get(name) ?? durable.model.settings);
    await durable.checkpoint();
  } finally {
    await folder.close();
  }
}

/** Writes the models and the catalog that a state of version 2 comes to. It leaves that state as it is. */
export async function migrateFrom2(
  old: StateFolder,
  folder: StateFolder,
  settings: Settings,
  host: Host,
): Promise<void> {
  const catalog = await old.readCatalog<Catalog>();
  const models = catalog.models.filter((listing) => !old.isDeleted(listing.folder));
  for (const listing of models) {
    const [from, to] = [old.pathOf(listing.folder), folder.pathOf(listing.folder)];
    await cloneFolder(from, to).catch((error: unknown) => {
      throw codeOf(error) === "ENOENT" ? new DamageError(from, "it is missing") : error;
    });
    await convertModel(listing.name, to, settings, host);
  }
  await folder.writeCatalog({ ...catalog, models });
}
