import { restore } from "../accumulators/restore.js";
import { digest } from "../accumulators/shared/digest.js";
import { firstDifference } from "../accumulators/shared/options.js";
import { demand, storedOptions } from "../accumulators/shared/snapshot.js";
import type { AnyAccumulator, RestoreOptions, SnapshotHeader } from "../accumulators/shared/types.js";
import { checkNames } from "../base/checks.js";
import { IncompatibleMergeError, InvalidOptionError, InvalidSnapshotError, messageOf } from "../base/errors.js";

const FORMAT = "metricfold-operator";
const VERSION = 1;

/** An `OperatorState` as JSON data. Only these fields are meant to be read. */
export interface SavedOperator {
  format: typeof FORMAT;
  version: number;
  /** The operator's name, such as `windowedMetrics`. */
  operator: string;
}

interface Saved extends SavedOperator {
  options: object;
  /** What `make` gives. */
  empty?: SnapshotHeader;
  content: unknown;
  checksum: string;
}

/** @internal What an operator's state means: `options` are those that decide what it counts, and when it emits. */
export interface Meaning {
  operator: string;
  options: object;
  make?: () => AnyAccumulator;
}

/** @internal The subscription that a state follows. */
export interface Holder {
  meaning: Meaning;
  isActive(): boolean;
  save(): unknown;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidSnapshotError(
      `Invalid snapshot: the saved state is cut short, or is not JSON: ${messageOf(error)}`,
    );
  }
}

function checked(data: unknown): Saved {
  const saved: Saved = Object(data);
  const { format, version, checksum } = saved;
  demand(format === FORMAT, "format", format, "is not that of an OperatorState");
  demand(!(version > VERSION), "version", version, `is newer than ${VERSION}. Upgrade metricfold to read it`);
  const expected = digest({ ...saved, checksum: undefined });
  demand(checksum === expected, "checksum", checksum, "does not match its content, so it was edited");
  return saved;
}

function sealed({ operator, options, make }: Meaning, content: unknown): Saved {
  const fields = { format: FORMAT, version: VERSION, operator, options: storedOptions(options) };
  // Through text, so that it shares nothing with a user's own accumulator, and the checksum is of what will be stored.
  const saved = JSON.parse(JSON.stringify({ ...fields, empty: make?.().toJSON(), content }));
  return { ...saved, checksum: digest(saved) };
}

const refusal = (how: string): Error =>
  new InvalidOptionError("state", undefined, `was saved ${how} Put that back, or start with a new OperatorState().`);

/**
 * What one operator holds, so that a restarted service can go on where it was. Pass it as the operator's `state`, and
 * store `JSON.stringify(state)` between events. Text that is cut short, edited or from a newer release throws
 * `InvalidSnapshotError`. With nothing saved, the operator starts afresh.
 *
 * @example windowedMetrics(make, { duration: "5m", state: new OperatorState(textThatWasStored) })
 */
export class OperatorState {
  private saved: Saved | undefined;
  private holder: Holder | undefined;

  /** `saved` may be the text or its parsed value. `options.restore` reads an accumulator of your own kind. */
  constructor(
    saved?: unknown,
    readonly options: RestoreOptions = {},
  ) {
    checkNames(options, ["restore"]);
    const data = typeof saved === "string" ? parsed(saved) : saved;
    this.saved = data === undefined || data === null ? undefined : checked(data);
  }

  /** All that the operator holds, or held when its subscription ended. Null if it has never run. */
  toJSON(): SavedOperator | null {
    return this.holder ? sealed(this.holder.meaning, this.holder.save()) : (this.saved ?? null);
  }

  /** @internal One of the options under which it was saved. */
  savedOption(name: string): unknown {
    return this.saved && Reflect.get(this.saved.options, name);
  }

  /** @internal Throws if what was saved has another meaning. */
  check({ operator, options, make }: Meaning): void {
    const { saved } = this;
    if (!saved) return;
    if (saved.operator !== operator) throw refusal(`by ${saved.operator}, and this is ${operator}.`);
    const difference = firstDifference(saved.options, storedOptions(options));
    if (difference)
      throw refusal(`under other options: ${difference[0]} was ${difference[1]}, and is ${difference[2]}.`);
    try {
      if (make) restore<AnyAccumulator>(saved.empty, this.options).merge(make());
    } catch (error) {
      throw error instanceof IncompatibleMergeError ? refusal(`with another make. ${error.message}`) : error;
    }
  }

  /** @internal What a new subscription starts from: where the last one ended, or else what was saved. */
  take(meaning: Meaning): unknown {
    if (this.holder?.isActive()) {
      const problem = "is in use. Give each operator its own, and share() a stream that has several subscribers.";
      throw new InvalidOptionError("state", undefined, problem);
    }
    this.freeze();
    this.check(meaning);
    return this.saved?.content;
  }

  /** @internal */
  follow(holder: Holder): void {
    this.holder = holder;
  }

  /** @internal Keeps what the operator holds now, whatever it does next. */
  freeze(): void {
    if (this.holder) this.saved = sealed(this.holder.meaning, this.holder.save());
    this.holder = undefined;
  }
}
