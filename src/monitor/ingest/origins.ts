import { show } from "../../base/errors.js";
import type { Post } from "./commands.js";

/** An id below this is a number of its writer's own, and not the time at which Redis took the entry. */
const EARLIEST_ID = 1e12;

/** Some records of a batch that came together: all of a request's, or one stream entry's. */
export interface Origin {
  count: number;
  /** The time of an event that has none. */
  arrived: number;
  /** What a message about one of them starts with. */
  place: string;
  /** Why an entry holds no records. */
  fault?: string;
}

/** When a stream's entry was added, as far as its id says. */
export function timeOfEntry(id: string, now: number): number {
  const time = Number.parseInt(id, 10);
  return time >= EARLIEST_ID ? Math.min(time, now) : now;
}

/** Where the records of a batch came from, in order. */
export function originsOf({ page }: Post, count: number, now: number): Origin[] {
  if (!page) return [{ count, arrived: now, place: "" }];
  const stream = show(page.stream);
  return page.entries.map(([id, records, fault]) => ({
    count: records,
    arrived: timeOfEntry(id, now),
    place: `entry ${id} of ${stream}: `,
    fault,
  }));
}
