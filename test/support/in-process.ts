// A real monitor inside the test's process, whose clocks the test can move.

import { onTestFinished, vi } from "vitest";
import { startMonitor } from "../../src/monitor/index.js";
import { Service } from "../../src/monitor/service/service.js";
import { modelAt } from "./monitor.js";

/** Sets the host's clock, until the test ends. It runs on from there. */
export function clockAt(start) {
  vi.restoreAllMocks();
  const [date, uptime] = [Date.now, performance.now.bind(performance)];
  let [ahead, passed] = [start - date(), 0];
  vi.spyOn(Date, "now").mockImplementation(() => date() + ahead + passed);
  vi.spyOn(performance, "now").mockImplementation(() => uptime() + passed);
  onTestFinished(() => vi.restoreAllMocks());
  return {
    /** Time really passes. */
    pass(milliseconds) {
      passed += milliseconds;
    },
    /** The host's clock is set forward or back. */
    jump(milliseconds) {
      ahead += milliseconds;
    },
  };
}

/** A monitor with the model "m", and that model's routes. It is closed when the test ends. */
export async function monitorWith(model, { config, ...options } = {}) {
  const notices = [];
  const monitor = { url: "", close: async () => {} };
  const start = async (settings, more) => {
    const models = { ...config?.models, ...(settings && { m: settings }) };
    const onNotice = (notice) => notices.push(notice);
    Object.assign(
      monitor,
      await startMonitor({ port: 0, onNotice, ...options, config: { ...config, models }, ...more }),
    );
  };
  await start(model);
  onTestFinished(() => monitor.close());
  return {
    monitor,
    notices,
    ...modelAt(monitor),
    /** Stops and starts it. A `crash` writes no checkpoint, `between` runs while it is down, and the rest go to `startMonitor`. */
    async restart({ crash = false, settings = model, between = () => {}, ...more } = {}) {
      const { close } = Service.prototype;
      const spy = vi.spyOn(Service.prototype, "close").mockImplementation(function () {
        return close.call(this, !crash);
      });
      await monitor.close();
      spy.mockRestore();
      await between();
      await start(settings, more);
    },
  };
}
