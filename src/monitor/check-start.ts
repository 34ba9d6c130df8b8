// What a start would say, found out on a copy of the state, so that a monitor may be running on it.

import { codeOf } from "../base/errors.js";
import type { Settings } from "./config/config.js";
import { type Host, SYSTEM_CLOCK } from "./host.js";
import { upgradeState } from "./migrations/upgrade.js";
import { DurableModel } from "./runtime/durable-model.js";
import { planStart, type Start } from "./runtime/startup.js";
import { HEADER, StateFolder } from "./storage/state-folder.js";

/** A copy is torn if a running monitor writes a checkpoint, or compacts, just as it is made. */
const TRIES = 5;

async function planOnCopy(path: string, settings: Settings, start: Start): Promise<string[]> {
  const host: Host = { ...SYSTEM_CLOCK, notice: () => {} };
  const copy = await StateFolder.copyOf(path);
  const stored: DurableModel[] = [];
  try {
    const holding = await copy.holding();
    const { models, hadConfig } = await upgradeState(copy, settings, host);
    for (const { name, folder } of models.filter((listing) => !copy.isDeleted(listing.folder)))
      stored.push(await DurableModel.open(name, copy.pathOf(folder), host));
    const { notices } = await planStart(stored, settings, { ...start, hadConfig, now: host.now() });
    const isOld = holding.kind !== "nothing" && holding.version < HEADER.version;
    return [
      ...(isOld ? [`The state is upgraded from version ${holding.version} to ${HEADER.version}.`] : []),
      ...notices,
    ];
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replaceAll(copy.path, path);
    throw error;
  } finally {
    for (const durable of stored) await durable.close(false);
    await copy.unlock();
  }
}

/** Sentences on what a start would do to a state. Throws what would stop that start. It changes nothing. */
export async function checkStart(path: string, settings: Settings, start: Start, triesLeft = TRIES): Promise<string[]> {
  try {
    return await planOnCopy(path, settings, start);
  } catch (error) {
    if (triesLeft <= 1 || !["damaged", "ENOENT"].includes(codeOf(error) ?? "")) throw error;
    return checkStart(path, settings, start, triesLeft - 1);
  }
}
