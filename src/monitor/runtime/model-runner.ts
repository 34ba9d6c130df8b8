import type { Snapshot } from "../../accumulators/shared/types.js";
import { codeOf, messageOf, show } from "../../base/errors.js";
import type { ModelSettings } from "../config/config.js";
import type { FigureRule } from "../config/rules.js";
import type { Host } from "../host.js";
import type { Answer, Moment, Payload, Position, Request, RequestBody, Undo } from "../ingest/commands.js";
import { payloadIn } from "../ingest/commands.js";
import type { YieldLock } from "../lock.js";
import { Lock } from "../lock.js";
import { type Applied, isTickDue, UNDO_BUDGET } from "../model/apply.js";
import { checkUndo } from "../model/refusals.js";
import { Undoing } from "../model/undo.js";
import type { ListedWindow } from "../model/window-list.js";
import { ModelReader } from "../query/model-reader.js";
import { ModelReference } from "../query/reference.js";
import { Refusal } from "../refusal.js";
import type { Notification } from "../rules/alert-state.js";
import type { Incident } from "../rules/incident.js";
import { replay } from "../rules/replay.js";
import { type Occasion, RuleManager } from "../rules/rule-manager.js";
import type { SourceReader, SourceStatus } from "../sources/source-reader.js";
import type { CatalogFile } from "../storage/catalog-file.js";
import { DamageError } from "../storage/checksum.js";
import { ReadError } from "../storage/level-backend.js";
import type { ModelFolder } from "../storage/model-folder.js";
import { yieldIfBusy } from "../yield.js";
import { BackgroundTask } from "./background-task.js";
import type { Listing } from "./catalog.js";
import { type Correction, RecentCorrections } from "./corrections.js";
import type { DurableModel, Submission } from "./durable-model.js";
import { RequestGroups } from "./request-groups.js";
import { inSlices, ReviewSchedule } from "./review-schedule.js";
import { RisingCounters } from "./rising-counters.js";

/** The most bytes of requests that wait for one model. */
const MAX_QUEUED = 256 * 2 ** 20;
/** Behind this many bytes, a request is parsed only once it has the lock, since records take several times their text's room. */
const MAX_PARSED_EARLY = 2 ** 20;

/** A rebuild holds the lock for about this many milliseconds at a time. One of more stretches than `LONG_REBUILD` is long. */
const REBUILD_STRETCH = 100;
const LONG_REBUILD = 20;
/** Corrections that keep coming are rebuilt together, at least this often. */
const MAX_REBUILD_COOLDOWN = 2000;

/** Receives the events of models' streams. */
export interface EventSink {
  /** Whether anyone is listening. Reports are worked out only then. */
  isWatching(model: string): boolean;
  send(model: string, event: "report" | "window" | "alert", data: unknown): void;
}

/** What a runner needs of the rest of the monitor. */
export interface RunnerContext {
  host: Host;
  sink: EventSink;
  catalog: CatalogFile;
  /** Takes each change that may be worth a page. */
  notify(notification: Notification): void;
  /** Whether any receiver hears the model. */
  isHeard: boolean;
  sources: readonly SourceReader[];
  /** The snapshot that is the model's reference, if it is one. */
  reference: Snapshot | undefined;
}

/** What a reader of a model gets while it holds the lock. */
export interface ModelView {
  model: ModelReader;
  rules: RuleManager;
  sources: SourceStatus[];
  corrections: Correction[];
}

/** Runs one model: its requests, readers and background tasks, one at a time. Nothing else can reach the model. */
export class ModelRunner {
  readonly name: string;
  readonly settings: ModelSettings;
  readonly rules: RuleManager;
  readonly counters: RisingCounters;
  readonly corrections = new RecentCorrections();
  /** Held by the dashboard's reads of figures, so that other requests wait behind one at most. */
  readonly pageQueue = new Lock();
  private readonly folder: number;
  private reference: ModelReference | undefined;
  private readonly lock = new Lock();
  /** Held by a replay, since each takes memory and time. */
  private readonly replays = new Lock();
  private readonly groups = new RequestGroups<() => Submission, Applied>((take) =>
    this.withLock(async () => {
      // Records whose time is up must not take the room of new ones.
      if (this.settings.maxPending !== undefined) await this.catchUp();
      return this.durable.submitAll(take()).finally(() => this.noteChange());
    }),
  );
  private readonly tasks: BackgroundTask[];
  private readonly rebuilder: BackgroundTask;
  private readonly reviews: ReviewSchedule;
  private readonly streamed: WeakSet<ListedWindow>;
  /** The bytes of the requests that are under way. */
  private queued = 0;
  /** What has yet to follow the last change. */
  private readonly stale = { report: true, alerts: true };
  private lastNotice = "";

  constructor(
    private readonly durable: DurableModel,
    { name, folder, counterOffsets = {}, ...records }: Listing,
    private readonly context: RunnerContext,
  ) {
    const { model } = durable;
    [this.name, this.folder, this.settings] = [name, folder, model.settings];
    this.rules = new RuleManager(model.settings, records, model.lastHeard !== null, () => context.catalog.noteChange());
    this.counters = new RisingCounters(counterOffsets, () => context.catalog.noteChange());
    this.reference = ModelReference.of(model, context.reference);
    this.streamed = new WeakSet(model.windows.closed);
    this.reviews = new ReviewSchedule(context.host, (isUrgent) => this.review(isUrgent));
    this.rebuilder = new BackgroundTask(
      context.host,
      () => this.rebuild(),
      (error) => this.noteFailure(error),
      undefined,
      MAX_REBUILD_COOLDOWN,
    );
    this.tasks = [() => this.catchUp(), () => this.streamReport()].map(
      (job) =>
        new BackgroundTask(
          context.host,
          job,
          (error) => this.noteFailure(error),
          (timed) => this.withLock(timed),
        ),
    );
  }

  get listing(): Listing {
    return {
      name: this.name,
      folder: this.folder,
      ...this.rules.records,
      counterOffsets: this.counters.offsets,
    };
  }

  /** How its storage is doing. None of this needs the lock. */
  get storage(): Readonly<Pick<DurableModel, "fault" | "halted" | "unsaved" | "isWritable" | "scrub">> {
    return this.durable;
  }

  positionOf(source: string): Position {
    return this.durable.model.positions.of(source);
  }

  /** Carries out a request. If it closes a live window, that is judged before the answer, so no failure is skipped. */
  async submit(request: Request, body: RequestBody): Promise<Answer> {
    if (this.queued + body.length > MAX_QUEUED)
      throw new Refusal(
        "too-many",
        `${MAX_QUEUED / 2 ** 20} MiB of requests may wait for one model. Send fewer at a time.`,
      );
    const prepare = (): { payload: Payload; prefetched: () => Promise<void> } => {
      const payload = payloadIn(request, body);
      return { payload, prefetched: this.durable.model.prefetch(request, payload) };
    };
    const early = "parsed" in body || this.queued < MAX_PARSED_EARLY ? prepare() : undefined;
    this.queued += body.length;
    const submission = (): Submission => ({ request: { ...request, ...this.backlog }, ...(early ?? prepare()) });
    const { answer, closed, corrections } = await this.groups.add(submission, body.length).finally(() => {
      this.queued -= body.length;
    });
    if ("replace" in request && request.replace) this.noteCorrection("labels", "replaced", corrections);
    if (closed.length > 0 && !("backfill" in request && request.backfill)) await this.reviewIfDue();
    return answer;
  }

  /** Removes some records, all under one hold of the lock. With `isDry`, it only counts them. */
  undo(asked: Undo, isDry: boolean): Promise<{ undone: number; isPartial: boolean }> {
    const done = { kind: asked.kind, count: 0 };
    const work = async (): Promise<{ undone: number; isPartial: boolean }> => {
      const { durable } = this;
      const { parser, history } = durable.model;
      const undo = { ...asked, ids: asked.ids && [...new Set(asked.ids.map((id) => parser.idIn(id)))] };
      checkUndo(durable.model, undo);
      const isPartial = (undo.received?.from ?? Infinity) <= history.log.goneUntil;
      if (isDry) return { undone: await new Undoing(durable.model, undo).count(), isPartial };
      for (let count = Infinity; count >= UNDO_BUDGET; done.count += count)
        count = (await durable.submit({ ...undo, ...this.backlog }).finally(() => this.noteChange())).answer as number;
      // If this fails, the journal has the undo, and a backup tries again.
      await durable.checkpoint().catch((error: unknown) => this.noteFailure(error));
      return { undone: done.count, isPartial };
    };
    if (!isDry) this.corrections.undos.add(done);
    return this.withLock(work).finally(() => {
      this.corrections.undos.delete(done);
      this.noteCorrection(done.kind, "undone", done.count);
    });
  }

  /** Reads the model as of now. With `judged`, its alerts are as of now too, and "fully" waits for a long judgement. */
  async read<T>(reader: (view: ModelView) => Promise<T> | T, judged: boolean | "fully" = false): Promise<T> {
    if (judged) {
      await this.withLock(() => this.catchUp());
      await this.reviews.runForReader(judged === "fully");
    }
    return this.withLock(async () => {
      if (!judged) await this.catchUp();
      const sources = this.context.sources.map((each) => each.statusAt(this.positionOf(each.settings.name)));
      const model = this.reader();
      return reader({ model, rules: this.rules, sources, corrections: this.corrections.at(model.now) });
    });
  }

  /** The incidents that a rule would have had. Requests get the lock in between. */
  replay(rule: FigureRule): Promise<Incident[]> {
    const work = async (pause: YieldLock): Promise<Incident[]> => {
      await this.catchUp();
      const model = this.reader();
      return replay(rule, model, this.rules.markers.restartsBy(model.now), pause);
    };
    return this.replays.run(async () => (await this.withLock((yieldLock) => inSlices(yieldLock, work)))[0]);
  }

  /** Changes its silences or markers, and saves them. If they cannot be saved, they stay as they were. */
  async annotate<Item, T>(list: { all: Item[]; set(all: Item[]): void }, change: () => T): Promise<T> {
    const before = list.all;
    const result = change();
    await this.context.catalog.save().catch((error: unknown) => {
      list.set(before);
      throw new Refusal("no-room", `The state cannot be written, so nothing has changed: ${messageOf(error)}`);
    });
    return result;
  }

  /** Starts the background tasks whose cooldown has ended. */
  startTasks(): void {
    if (this.durable.halted) return;
    for (const task of this.tasks) task.startIfDue();
    if (this.durable.isStale) this.rebuilder.startIfDue();
    if (!this.reviews.isBusy) this.reviewIfDue();
  }

  /** Has the all-time report streamed again, as for a new listener. */
  resendReport(): void {
    this.stale.report = true;
  }

  checkpoint(): Promise<void> {
    return this.withLock(() => this.durable.checkpoint());
  }

  /** All that is stored, for a backup. */
  copy(): ReturnType<ModelFolder["copy"]> {
    return this.withLock(async () => {
      if (this.durable.holdsUndone) await this.durable.checkpoint();
      return this.durable.folder.copy();
    });
  }

  close(save: boolean): Promise<void> {
    return this.lock.run(() => this.durable.close(save));
  }

  /** Runs a job when no other has the model. Damage that the job meets halts the model. */
  private withLock<T>(job: (yieldLock: YieldLock) => Promise<T>): Promise<T> {
    const { durable } = this;
    const checkRunning = (): void => {
      if (durable.halted) throw durable.halted;
    };
    return this.lock.run(async (yieldLock) => {
      try {
        checkRunning();
        if (durable.needsReload) await this.reload();
        const { model } = durable;
        return await job(async () => {
          await yieldLock();
          checkRunning();
          if (durable.needsReload || durable.model !== model)
            throw new ReadError(this.name, "it was being read from the disk again");
        });
      } catch (error) {
        if (error instanceof DamageError) this.durable.halt(error);
        throw error;
      }
    });
  }

  private async reload(): Promise<void> {
    await this.durable.reload();
    const { model } = this.durable;
    this.reference = ModelReference.of(model, this.context.reference);
    for (const window of model.windows.closed) this.streamed.add(window);
    this.noteChange();
  }

  private reader(): ModelReader {
    return new ModelReader(
      this.name,
      this.durable.model,
      this.reference,
      this.context.host.now(),
      this.backlog.readUntil,
    );
  }

  private get backlog(): Pick<Moment, "readUntil"> {
    const times = this.context.sources.flatMap(({ readUntil }) => readUntil ?? []);
    return { readUntil: times.length > 0 ? Math.min(...times) : undefined };
  }

  private noteCorrection(kind: Correction["kind"], how: Correction["how"], count: number): void {
    this.corrections.note({ kind, how, count, time: this.context.host.now() });
  }

  private noteChange(): void {
    Object.assign(this.stale, { report: true, alerts: true });
  }

  /** Closes the windows that have ended, settles predictions and ages events. On a full disk, they wait. */
  private async catchUp(): Promise<void> {
    const { durable, backlog } = this;
    const isDue = isTickDue(durable.model, { ...durable.moment, ...backlog });
    if (!isDue && !durable.isProbeDue) return;
    try {
      await durable.submit({ type: "tick", ...backlog });
      this.noteChange();
    } catch (error) {
      if (!(error instanceof Refusal) || durable.needsReload) throw error;
    }
  }

  /** Requests get the lock between its stretches. A long one is saved, so that a crash need not repeat it. */
  private async rebuild(): Promise<void> {
    const { durable } = this;
    let stretches = 0;
    do {
      await this.withLock(() => durable.rebuild(REBUILD_STRETCH));
      await yieldIfBusy();
      stretches++;
    } while (durable.isStale && durable.isWritable);
    this.noteChange();
    if (stretches > LONG_REBUILD && durable.isWritable) await this.checkpoint();
  }

  private async streamReport(): Promise<void> {
    const { sink } = this.context;
    if (!this.stale.report || !sink.isWatching(this.name)) return;
    this.stale.report = false;
    sink.send(this.name, "report", await this.reader().query().report());
  }

  /** It never fails, since a request whose events are in would then be sent, and counted, again. */
  private reviewIfDue(): Promise<void> {
    return this.reviews.runIfDue().catch((error) => this.noteFailure(error));
  }

  private async review(isUrgent: boolean): Promise<{ took: number; hasMore: boolean }> {
    const { rules, context } = this;
    const occasion = { hasChanged: this.stale.alerts, isUrgent, isHeard: context.isHeard };
    this.stale.alerts = false;
    let took: number;
    try {
      [, took] = await this.withLock((yieldLock) => inSlices(yieldLock, (pause) => this.judge(occasion, pause)));
    } catch (error) {
      this.stale.alerts = true;
      if (codeOf(error) === "rebuilding") return { took: 0, hasMore: false };
      throw error;
    }
    // The registry logs a failure, and tries again.
    const isSaved = await context.catalog.save().then(
      () => true,
      () => false,
    );
    if (isSaved) this.durable.model.changedHours.forget(rules.takeJudged());
    return { took, hasMore: rules.hasMore };
  }

  /** Streams the new and revised windows, has the rules judge them, and tells of what has changed. */
  private async judge(occasion: Occasion, pause: YieldLock): Promise<void> {
    const { name, rules, streamed } = this;
    const { sink, notify } = this.context;
    const model = this.reader();
    for (const window of occasion.hasChanged
      ? this.durable.model.windows.closed.filter((each) => !streamed.has(each))
      : []) {
      streamed.add(window);
      const record = sink.isWatching(name) && (await model.window(window, { withWaiting: false }));
      if (record) sink.send(name, "window", record);
      await pause();
    }
    for (const notification of await rules.review(model, occasion, pause)) {
      notify(notification);
      if (!notification.isWithdrawn && !notification.notice)
        sink.send(name, "alert", { model: name, ...notification.alert });
    }
  }

  private noteFailure(error: unknown): void {
    const message = `The model ${show(this.name)} could not be reported: ${messageOf(error)}`;
    const isTold = this.durable.halted || ["rebuilding", "no-room"].includes(codeOf(error) ?? "");
    if (!isTold && message !== this.lastNotice) this.context.host.notice(message);
    this.lastNotice = message;
  }
}
