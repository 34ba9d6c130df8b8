// A real monitor inside the test's process, on a clock that the test can move.

import { afterEach, onTestFinished } from "vitest";
import { runMonitor } from "../../src/monitor/server.js";
import { modelAt } from "./monitor.js";

let [ahead, passed] = [0, 0];
afterEach(() => {
  [ahead, passed] = [0, 0];
});

/** The clock of the monitors that `monitorWith` starts. It runs on by itself too. */
export const clock = {
  now: () => Date.now() + ahead + passed,
  uptime: () => performance.now() + passed,
  /** Time really passes. */
  pass(milliseconds) {
    passed += milliseconds;
  },
  /** The host's clock is set forward or back. */
  jump(milliseconds) {
    ahead += milliseconds;
  },
};

/** Sets that clock, until the test ends. */
export function clockAt(start) {
  clock.jump(start - clock.now());
  return clock;
}

/** A monitor with the model "m", and that model's routes. It is closed when the test ends. */
export async function monitorWith(model, { config, ...options } = {}) {
  const notices = [];
  const monitor = { url: "", close: () => monitor.stop(options.state !== undefined) };
  const start = async (settings, more) => {
    const models = { ...config?.models, ...(settings && { m: settings }) };
    const onNotice = (notice) => notices.push(notice);
    const all = { port: 0, onNotice, ...options, config: { ...config, models }, ...more };
    Object.assign(monitor, await runMonitor(all, clock));
  };
  await start(model);
  onTestFinished(() => monitor.close());
  return {
    monitor,
    notices,
    ...modelAt(monitor),
    /** Stops and starts it. A `crash` writes no checkpoint, `between` runs while it is down, and the rest go to `startMonitor`. */
    async restart({ crash = false, settings = model, between = () => {}, ...more } = {}) {
      await monitor.stop(!crash);
      await between();
      await start(settings, more);
    },
  };
}
