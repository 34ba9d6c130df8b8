/** Why a request is refused. */
export type RefusalCode =
  | "bad-request"
  | "no-token"
  | "forbidden"
  | "not-found"
  | "conflict"
  | "gone"
  | "too-large"
  | "unsupported"
  | "too-many"
  | "unavailable"
  | "rebuilding"
  | "no-room";

/** A request is refused, and nothing has changed. */
export class Refusal extends Error {
  constructor(
    readonly code: RefusalCode,
    message: string,
  ) {
    super(message);
  }
}
