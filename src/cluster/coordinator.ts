import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Queue } from "bullmq";
import { withCode } from "../base/errors.js";
import type { Connection } from "./connection.js";
import { type Flow, flowJob, type Node, treeOf } from "./flow.js";
import type { Lead } from "./lead.js";
import { type JobData, type JobResult, readReason } from "./protocol.js";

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

/** @internal Submits one run, or takes it up again, and sees it through. */
export class Coordinator {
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

  /** Undefined if it has lost the lead, as it can when Redis restarts. */
  async run(lead: Lead, stopped: AbortSignal): Promise<JobResult | undefined> {
    await this.submitOrResume();
    let checkWorkersAt = performance.now() + WORKER_CHECK;
    let alone = false;
    while (!(await this.poll())) {
      if (performance.now() > checkWorkersAt) {
        // It takes CLIENT LIST, which a user may not be allowed.
        const none = (await this.queue.getWorkersCount().catch(() => undefined)) === 0;
        if (none && !alone)
          this.options.onNotice?.(`No worker is listening at ${this.connection.address}. Waiting for one to start.`);
        [alone, checkWorkersAt] = [none, performance.now() + WORKER_CHECK];
      }
      await sleep(50 + (this.nodes.length - this.done.size) * 2, undefined, { signal: stopped });
      if ((await lead.claim()) !== true) return undefined;
    }
    const result = (await this.queue.getJob(this.root.id))?.returnvalue;
    await this.cleanUp(this.nodes);
    return result;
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
    throw withCode(`The run failed at ${node.name}: ${message}${kept}`, code);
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
