import type { ModelSettings } from "../../config/config.js";
import { PairedKind } from "./paired.js";
import { QualityKind } from "./quality.js";
import type { RowNames } from "./quality-rows.js";
import type { Tally, TallyKind } from "./tally.js";
import { TrafficKind } from "./traffic.js";

/** Which of a model's two main series: that of labelled events, or that of predictions. */
export type SeriesName = "quality" | "traffic";

/** Those, or the events on which a challenger is compared. */
export type SeriesId = SeriesName | `versus ${string}`;

export const versus = (challenger: string): SeriesId => `versus ${challenger}`;

/** The challenger that a series is of, if it is one's. */
export const challengerOf = (series: SeriesId): string | undefined =>
  series.startsWith("versus ") ? series.slice("versus ".length) : undefined;

/** `Kinds` as JSON data. */
export interface KindsState {
  rowNames: RowNames;
  predictedClasses: string[];
  challengers: [name: string, RowNames][];
}

/** How each of a model's series is tallied. All its layers share these, so that any of their cells merge. */
export class Kinds {
  readonly quality: QualityKind;
  readonly traffic: TrafficKind;
  private readonly challengers = new Map<string, PairedKind>();

  constructor(
    private readonly settings: ModelSettings,
    state?: KindsState,
  ) {
    this.quality = new QualityKind(settings.recipe, state?.rowNames);
    this.traffic = new TrafficKind(settings.recipe, state?.predictedClasses);
    for (const [name, names] of state?.challengers ?? []) this.addChallenger(name, names);
  }

  get all(): SeriesId[] {
    return ["quality", "traffic", ...Array.from(this.challengers.keys(), versus)];
  }

  addChallenger(name: string, names?: RowNames): void {
    this.challengers.set(name, new PairedKind(this.settings, this.quality, names));
  }

  /** That of a challenger that has not come has no events. */
  paired(challenger: string): PairedKind {
    return this.challengers.get(challenger) ?? new PairedKind(this.settings, this.quality);
  }

  of(series: SeriesId): TallyKind<Tally> {
    const challenger = challengerOf(series);
    return challenger === undefined ? this[series as SeriesName] : this.paired(challenger);
  }

  state(): KindsState {
    return {
      rowNames: this.quality.names,
      predictedClasses: this.traffic.classes.names,
      challengers: Array.from(this.challengers, ([name, kind]) => [name, kind.theirs.names]),
    };
  }
}
