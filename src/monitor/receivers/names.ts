// A receiver keeps its name, and so its waiting notifications, when others come and go around it in the config.

import { createHash } from "node:crypto";
import { RECEIVER_TYPES, type Receiver } from "../config/receivers.js";

/** A receiver as the state remembers it. Its URL and headers may be secrets, so only their hashes are kept. */
export interface KnownReceiver extends Pick<Receiver, "name" | "isNamed" | "type"> {
  address: string;
  options: string;
}

const hashOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

export function knownAs({ name, isNamed, type, url, headers, models }: Receiver): KnownReceiver {
  return { name, isNamed, type, address: hashOf([type, url]), options: hashOf([[...headers], models]) };
}

/** Whether a name is of the kind that a receiver gets when it is given none. */
export const isNumbered = (name: string): boolean =>
  RECEIVER_TYPES.some((type) => new RegExp(`^${type} \\d+$`).test(name));

/** From the surest sign that two are the same receiver to the weakest. */
const SAME: ((old: KnownReceiver, now: KnownReceiver) => boolean)[] = [
  (old, now) => now.isNamed && old.name === now.name,
  (old, now) => old.address === now.address && old.options === now.options,
  (old, now) => old.address === now.address,
];

/** For each receiver of the config, the one of the last start that it is, if any. */
export function predecessorsOf(
  before: readonly KnownReceiver[],
  after: readonly KnownReceiver[],
): (KnownReceiver | undefined)[] {
  const found: (KnownReceiver | undefined)[] = after.map(() => undefined);
  const left = (): KnownReceiver[] => before.filter((old) => !found.includes(old));
  for (const isSame of SAME)
    for (const [k, now] of after.entries()) found[k] ??= left().find((old) => isSame(old, now));
  // One that has gone and one of its type that has come, neither with a name, are a URL that has been mended.
  for (const [k, { type, isNamed }] of after.entries()) {
    const gone = left().filter((old) => old.type === type);
    const come = after.filter((now, at) => now.type === type && !found[at]);
    if (!found[k] && gone.length === 1 && come.length === 1 && !isNamed && !gone[0].isNamed) [found[k]] = gone;
  }
  return found;
}

/** Each receiver's name: its own, else its predecessor's, else its type with a number that nobody has or had last time. */
export function namesOf(
  before: readonly KnownReceiver[],
  after: readonly KnownReceiver[],
  predecessors: readonly (KnownReceiver | undefined)[],
): string[] {
  const own = new Set(after.filter(({ isNamed }) => isNamed).map(({ name }) => name));
  const taken = new Set([...own, ...before.map(({ name }) => name)]);
  return after.map(({ name, isNamed, type }, k) => {
    const old = predecessors[k];
    if (isNamed) return name;
    if (old && !old.isNamed && !own.has(old.name)) return old.name;
    let number = 1;
    while (taken.has(`${type} ${number}`)) number++;
    taken.add(`${type} ${number}`);
    return `${type} ${number}`;
  });
}
