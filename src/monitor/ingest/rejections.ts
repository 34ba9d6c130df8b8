import type { Post } from "./commands.js";

/** How many reasons are kept. */
const MOST = 5;

/** Why some records were refused, and when the last of them was. */
export interface Rejection {
  type: Post["type"];
  /** The field that was at fault. */
  field: string;
  /** The message of the latest. */
  message: string;
  count: number;
  time: number;
}

/** Notes a refused record in a list that has the latest first, and one entry for each field of each type. */
export function noteRejection(latest: Rejection[], rejection: Omit<Rejection, "count">): void {
  const at = latest.findIndex(({ type, field }) => type === rejection.type && field === rejection.field);
  const [earlier] = at < 0 ? [] : latest.splice(at, 1);
  latest.unshift({ ...rejection, count: (earlier?.count ?? 0) + 1 });
  latest.splice(MOST);
}
