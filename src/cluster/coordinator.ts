import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Queue } from "bullmq";
import { relayed } from "../base/errors.js";
import { type Flow, flowJob, type Node, treeOf } from "./flow.js";
import { type JobData, type JobResult, readReason, unpackAll } from "./protocol.js";
import { type Connection, connect } from "./redis.js";

/** How long Redis may be away before the run is given up. */
const MAX_OUTAGE = 30_000;
/** How long a clean-up waits for workers to let go of their jobs. */
const MAX_CLEAN_UP = 15_000;
const WORKER_CHECK = 1500;

/** Where a run goes, and who hears of it. */
export interface CoordinatorOptions {
  /** Such as `redis://localhost:6379`. */
  redis: string;
  /** Takes a sentence on each thing worth knowing: a resumed run, a lost connection, no worker. */
  onNotice?: (message: string) => void;
  /** Stops waiting. The shards stay in Redis, to be resumed. */
  signal?: AbortSignal;
}

/** Submits one run, or takes it up again, and sees it through. */
class Coordinator {
  private readonly nodes: Node[];
  private readonly root: Node;
  private readonly queue: Queue<JobData, JobResult>;
  private readonly done = new Set<Node>();
  /** Jobs whose failure is not yet final: those of an earlier coordinator, and merges that failed with a child. */
  private readonly mayRetry = new Set<Node>();

  constructor(
    private readonly flow: Flow,
    private readonly connection: Connection,
    private readonly options: CoordinatorOptions,
    private readonly onShard: (index: number) => void,
  ) {
    this.nodes = treeOf(flow);
    this.root = this.nodes[this.nodes.length - 1];
    this.queue = new connection.bullmq.Queue(flow.queue, { connection: connection.client });
    this.queue.on("error", () => {});
  }

  async run(stopped: AbortSignal): Promise<unknown> {
    await this.submitOrResume();
    let checkWorkersAt = performance.now() + WORKER_CHECK;
    let alone = false;
    while (!(await this.poll())) {
      if (performance.now() > checkWorkersAt) {
        const none = (await this.queue.getWorkersCount()) === 0;
        if (none && !alone)
          this.options.onNotice?.(`No worker is listening at ${this.connection.address}. Waiting for one to start.`);
        [alone, checkWorkersAt] = [none, performance.now() + WORKER_CHECK];
      }
      await sleep(50 + (this.nodes.length - this.done.size) * 2, undefined, { signal: stopped });
    }
    const result = (await this.queue.getJob(this.root.id))?.returnvalue;
    const [whole] = unpackAll(result ? [result] : [], 0, this.flow.shards.length);
    await this.cleanUp(this.nodes);
    return whole;
  }

  private async submitOrResume(): Promise<void> {
    const earlier = await this.queue.getJob(this.root.id);
    if (earlier && isDeepStrictEqual(earlier.data.files, this.flow.files)) {
      const states = await this.states(this.nodes);
      for (const [i, node] of this.nodes.entries())
        if (states[i] === "failed" || node.children.length > 0) this.mayRetry.add(node);
      const finished = states.slice(0, this.flow.shards.length).filter((state) => state === "completed").length;
      this.options.onNotice?.(`Resuming an earlier run: ${finished} of ${this.flow.shards.length} shards are done.`);
      return;
    }
    if (earlier) {
      this.options.onNotice?.("The input has changed since an earlier run was interrupted, so this one starts afresh.");
      // The earlier input may have had another number of shards.
      await this.cleanUp(treeOf({ ...this.flow, shards: new Array(earlier.data.to).fill(this.flow.shards[0]) }));
    }
    await this.submit();
  }

  private async submit(): Promise<void> {
    // Old jobs under a new parent would hang it.
    if ((await this.states(this.nodes)).some((state) => state !== "unknown")) await this.cleanUp(this.nodes);
    const producer = new this.connection.bullmq.FlowProducer({ connection: this.connection.client }).on(
      "error",
      () => {},
    );
    await producer.add(flowJob(this.root, this.flow.queue));
    this.done.clear();
  }

  private states(nodes: readonly Node[]): Promise<string[]> {
    return Promise.all(nodes.map(({ id }) => this.queue.getJobState(id)));
  }

  /** Looks at every job that could have moved. True when the run is complete. */
  private async poll(): Promise<boolean> {
    const open = this.nodes.filter(
      (node) => !this.done.has(node) && node.children.every((child) => this.done.has(child)),
    );
    const states = await this.states(open);
    if (states.includes("unknown")) {
      this.options.onNotice?.("The run is no longer in Redis, so it is submitted again.");
      await this.submit();
      return false;
    }
    let progressed = false;
    for (const [i, node] of open.entries()) {
      if (states[i] === "failed") await this.retryOrFail(node);
      if (states[i] !== "completed") continue;
      this.done.add(node);
      progressed = true;
      if (node.children.length === 0) this.onShard(node.data.from);
    }
    return this.done.has(this.root) || (progressed && open.length === 1 && this.poll());
  }

  private async retryOrFail(node: Node): Promise<void> {
    const job = await this.queue.getJob(node.id);
    if (this.mayRetry.delete(node)) return job?.retry("failed", { resetAttemptsMade: true });
    const { message, code, permanent } = readReason(job?.failedReason ?? "no reason was given");
    if (permanent) await this.cleanUp(this.nodes);
    const kept = permanent ? "" : " (The finished shards are kept for the next try of this run.)";
    throw relayed(`The run failed at ${node.name}: ${message}${kept}`, code);
  }

  /** Removes jobs, parents first so that none is set going by losing its children. */
  private async cleanUp(nodes: readonly Node[]): Promise<void> {
    const deadline = performance.now() + MAX_CLEAN_UP;
    for (let left = nodes.toReversed(); left.length > 0 && performance.now() < deadline; ) {
      const removed = await Promise.all(left.map(({ id }) => this.queue.remove(id, { removeChildren: false })));
      left = left.filter((_, i) => removed[i] === 0);
      if (left.length > 0) await sleep(100);
    }
    // The queue's event log holds a copy of every result.
    await this.connection.client.del(this.queue.toKey("events"));
  }
}

/** The merged result of a run. `onShard` hears of each finished shard. A partial result is never returned. */
export async function runFlow(
  flow: Flow,
  options: CoordinatorOptions,
  onShard: (index: number) => void,
): Promise<unknown> {
  const connection = await connect(options.redis);
  const { client, address } = connection;
  const stop = new AbortController();
  const abort = (): void => stop.abort(options.signal?.reason);
  let outage: NodeJS.Timeout | undefined;
  client.on("reconnecting", () => {
    if (!outage) options.onNotice?.(`Lost Redis at ${address}. Reconnecting.`);
    outage ??= setTimeout(
      () =>
        stop.abort(
          new Error(`Redis at ${address} has been away for ${MAX_OUTAGE / 1000} seconds. Run this again to resume.`),
        ),
      MAX_OUTAGE,
    );
  });
  client.on("ready", () => {
    clearTimeout(outage);
    outage = undefined;
  });
  options.signal?.addEventListener("abort", abort);
  try {
    options.signal?.throwIfAborted();
    // Commands wait for as long as Redis is away, so giving up has to overtake them.
    const stopped = new Promise((_, reject) => stop.signal.addEventListener("abort", () => reject(stop.signal.reason)));
    return await Promise.race([stopped, new Coordinator(flow, connection, options, onShard).run(stop.signal)]);
  } finally {
    options.signal?.removeEventListener("abort", abort);
    clearTimeout(outage);
    client.disconnect();
  }
}
