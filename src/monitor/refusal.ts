/** A request is refused with this HTTP status, and nothing has changed. */
export class Refusal extends Error {
  constructor(
    readonly status: 400 | 401 | 403 | 404 | 409 | 410 | 413 | 415 | 429 | 503 | 507,
    message: string,
  ) {
    super(message);
  }
}
