import type { ServerResponse } from "node:http";
import { Refusal } from "../refusal.js";

/** A client with this many bytes unread is dropped. */
const MAX_BACKLOG = 2 ** 20;

/** The clients of the server-sent event streams. */
export class Streams {
  private readonly clients = new Map<ServerResponse, string>();
  /** How many clients have been dropped for being slow. */
  dropped = 0;

  constructor(private readonly limit: number) {}

  get size(): number {
    return this.clients.size;
  }

  /** Starts a stream of one model's reports, windows and alerts. */
  add(response: ServerResponse, model: string): void {
    if (this.clients.size >= this.limit)
      throw new Refusal("too-many", `The monitor has ${this.limit} stream clients, which is its limit.`);
    response.writeHead(200, {
      "content-type": "text/event-stream",
      "cache-control": "no-store",
      "x-accel-buffering": "no",
    });
    response.write("retry: 1000\n\n");
    this.clients.set(response, model);
    response.on("close", () => this.clients.delete(response));
  }

  /** Whether a model has any client. */
  isWatching(model: string): boolean {
    return [...this.clients.values()].includes(model);
  }

  /** Sends an event to a model's clients, or to all. */
  send(model: string | undefined, event: string, data: unknown): void {
    const message = `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
    for (const [response, watched] of this.clients)
      if (model === undefined || model === watched) response.write(message);
  }

  /** Drops the clients that have not kept up. It is called between bursts, which even a fast client cannot read at once. */
  dropSlow(): void {
    for (const response of this.clients.keys()) {
      if (response.writableLength <= MAX_BACKLOG) continue;
      this.clients.delete(response);
      response.destroy();
      this.dropped++;
    }
  }

  close(): void {
    for (const response of this.clients.keys()) response.end();
    this.clients.clear();
  }
}
