import { EARLIEST } from "../storage/cells/tiers.js";
import type { BlobId, Store } from "../storage/store.js";

// State version 1 kept only the finished reports of its older windows. No cells can be made from a report, so a model
// that was migrated carries those windows until they leave its list.

/** What a listed window stores of that. */
export interface ReportOnlyWindow {
  readonly frozen?: BlobId;
}

/** What a list of windows stores of that. */
export interface ReportOnlyState {
  frozenUntil: number;
}

/** The windows of a model that have a report in place of cells. They take no events, and cannot be cut or merged. */
export class ReportOnlyWindows {
  /** Windows that start before this have no cells. */
  readonly until: number;

  constructor(
    private readonly store: Store,
    state?: ReportOnlyState,
  ) {
    this.until = state?.frozenUntil ?? EARLIEST;
  }

  has(window: ReportOnlyWindow | undefined): boolean {
    return window?.frozen !== undefined;
  }

  /** The stored `report` and `traffic` of such a window. Undefined for any other. */
  read<Figures>(window: ReportOnlyWindow | undefined): Figures | undefined {
    return window?.frozen === undefined ? undefined : this.store.json<Figures>(window.frozen);
  }

  /** Gives back the room of a window that has left the list. */
  free({ frozen }: ReportOnlyWindow): void {
    if (frozen !== undefined) this.store.free(frozen);
  }

  state(): ReportOnlyState {
    return { frozenUntil: this.until };
  }
}
