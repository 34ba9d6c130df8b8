/** Where a window lies. */
export interface Bounds {
  start: number;
  end: number;
}

/** What a window is known by in a map. */
export const windowKey = ({ start, end }: Bounds): string => `${start}/${end}`;

/** Whether a window comes before another, in the order of their ends and then their starts. */
export const isBefore = (a: Bounds, b: Bounds): boolean => a.end < b.end || (a.end === b.end && a.start < b.start);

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

/** What count windows and time windows share: `add` an event, take what is `due`, and `flush` at the end. */
export interface Windows<A> {
  /** Counts an event in its windows. False when it is too late for all of them. */
  add(event: unknown, time: number): boolean;
  /** The windows that have closed since the last call. It costs next to nothing when there are none. */
  due(): Iterable<ClosedWindow<A>>;
  /** Closes the windows that hold events and are still open. */
  flush(): Iterable<ClosedWindow<A>>;
}

/** What `due` gives for most events, so that they allocate nothing. */
export const NO_WINDOWS: readonly never[] = [];
