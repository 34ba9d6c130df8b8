/** Where a window lies, and how far it can be trusted. */
export interface WindowInfo {
  /** An event offset or epoch milliseconds. */
  start: number;
  /** Exclusive. */
  end: number;
  /** True when the stream did not cover the whole window. */
  partial: boolean;
  /** 0 the first time a window is emitted, and one more each time late events change it. */
  revision: number;
  /** The events since the last emission that came too late for every window of theirs. */
  late: number;
}

/** A window with an accumulator of its own. */
export interface ClosedWindow<A> extends WindowInfo {
  accumulator: A;
}
