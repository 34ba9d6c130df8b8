import { DAY } from "../../base/calendar.js";
import type { ModelReader } from "../query/model-reader.js";
import type { Notice } from "./alert-state.js";

/** The input is checked this often at most, and after a slow check only once this many times its length has passed. */
const EVERY = 5000;
const COOLDOWN = 100;

/** Tells once of each finding that would stop `eval`. */
export class FindingNotices {
  private hasChanged = false;
  private last = { at: -Infinity, wait: EVERY };

  /** `told` has the time at which people were told of each code. */
  constructor(
    readonly told: Record<string, number>,
    private readonly onChange: () => void,
  ) {}

  noteLiveChange(): void {
    this.hasChanged = true;
  }

  /** The findings that people have yet to be told of, which they then count as. */
  async take(model: ModelReader): Promise<Notice[]> {
    const { now, settings, lastHeard } = model;
    // Labels that have no prediction change no hour, so a model with none is always checked.
    const isDue = this.hasChanged || lastHeard === null;
    if (!isDue || Math.abs(now - this.last.at) < this.last.wait) return [];
    const began = performance.now();
    const errors = (await model.findings()).filter(({ code, isNote }) => !isNote && !settings.allow?.includes(code));
    [this.hasChanged, this.last] = [false, { at: now, wait: Math.max(EVERY, COOLDOWN * (performance.now() - began)) }];
    const gone = Object.keys(this.told).filter(
      (code) => now - this.told[code] > DAY && !errors.some((each) => each.code === code),
    );
    const untold = errors.filter(
      ({ code }, k) => !(code in this.told) && errors.findIndex((each) => each.code === code) === k,
    );
    for (const code of gone) delete this.told[code];
    for (const { code } of untold) this.told[code] = now;
    if (gone.length + untold.length > 0) this.onChange();
    return untold.map(({ code, message }) => ({
      code,
      message: `${message} If the input is right, add "${code}" to the model's allow.`,
    }));
  }
}
