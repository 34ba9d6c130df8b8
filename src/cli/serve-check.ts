// `metricfold serve --check` and `--test-receivers`. Neither changes the state, so both can run beside a live monitor.

import { existsSync } from "node:fs";
import { checkStart } from "../monitor/check-start.js";
import { allWarnings, type ModelSettings, readConfig, type Settings, settingsOf } from "../monitor/config/config.js";
import { hears, type Receiver } from "../monitor/config/receivers.js";
import { describeRule, type MonitorRule } from "../monitor/config/rules.js";
import { readReference } from "../monitor/query/reference-file.js";
import { sendTestMessage } from "../monitor/receivers/test-message.js";
import { urlOf } from "../monitor/server.js";
import { counted, durationText, nameText, printable } from "../render/format.js";
import { DEFAULT_RATE } from "../stream/alerts/rule.js";
import type { ServeFlags } from "./serve-flags.js";
import { coloured, tell, UsageError } from "./terminal.js";

function ruleLine(alert: MonitorRule, { quietAfter }: ModelSettings): string {
  const name = nameText(alert.name, 256);
  if (!alert.rule) return `  ${name}: no prediction for ${durationText(quietAfter)}`;
  const { falseAlarmRate = DEFAULT_RATE, consecutive = 1 } = alert.rule;
  const details = [
    describeRule(alert) !== alert.name && nameText(describeRule(alert), 512),
    alert.lookback !== undefined && `over the last ${counted(alert.lookback, "step")} too`,
    consecutive > 1 && `${consecutive} windows in a row`,
    alert.learned
      ? `${counted(alert.learned.falseAlarmsPerYear, "false alarm")} a year`
      : `false alarm rate ${falseAlarmRate}`,
  ];
  return `  ${name}: ${details.filter(Boolean).join(", ")}`;
}

function listing({ models, receivers, sources }: Settings): string[] {
  const rules = [...models].flatMap(([name, model]) => {
    const heard = receivers.filter((receiver) => hears(receiver, name)).map((receiver) => receiver.name);
    const to = model.alerts.length === 0 ? "" : `, sent to ${heard.join(", ") || "no receiver"}`;
    return [
      `${nameText(name, 256)}: ${counted(model.alerts.length, model.hasDefaultAlerts ? "default rule" : "rule")}${to}`,
      ...model.alerts.map((alert) => ruleLine(alert, model)),
    ];
  });
  const reads = sources.map(
    ({ model, kind, stream, address }) =>
      `${nameText(model, 256)}: ${kind} from ${nameText(stream, 256)} at ${address}`,
  );
  return [...rules, ...reads];
}

async function testReceivers(receivers: readonly Receiver[], base: string): Promise<void> {
  if (receivers.length === 0) throw new UsageError("The config has no receivers to test.");
  const failures = await Promise.all(receivers.map((receiver) => sendTestMessage(receiver, base)));
  for (const [k, why] of failures.entries())
    tell(
      `${receivers[k].name}${why ? `: ${why}` : ""}`,
      why ? coloured("FAILED ", "red") : coloured("sent to ", "green"),
    );
  if (failures.some(Boolean)) process.exitCode = 1;
}

/** What a start would do to the state, if there is one. Throws what would stop it. */
async function planOf(settings: Settings, { state, temporary, dropHistory = false }: ServeFlags): Promise<string[]> {
  if (temporary || !existsSync(state)) {
    for (const [name, model] of settings.models) await readReference(name, model, () => false);
    return [];
  }
  const sentences = await checkStart(state, settings, { hasConfig: true, dropHistory });
  return sentences.length === 0
    ? [`A start keeps all that is in ${state}.`]
    : [`At a start on ${state}:`, ...sentences.map((text) => `  ${text}`)];
}

/** Checks a config file, and then lists its rules, tests its receivers, or both. */
export async function checkConfig(flags: ServeFlags): Promise<void> {
  if (flags.config === undefined)
    throw new UsageError(`${flags.check ? "--check" : "--test-receivers"} needs --config.`);
  const settings = settingsOf(await readConfig(flags.config));
  if (flags.check) {
    const plan = await planOf(settings, flags);
    process.stdout.write([...listing(settings), ...plan.map(printable), "The config is valid.", ""].join("\n"));
  }
  for (const warning of allWarnings(settings)) tell(warning, "warning: ");
  if (flags.testReceivers) await testReceivers(settings.receivers, settings.publicUrl ?? urlOf(flags.host, flags.port));
}
