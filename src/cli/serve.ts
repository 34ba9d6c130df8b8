import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { whole } from "./arguments.js";
import { keepRowsYoung } from "./heap.js";
import type { ServeFlags } from "./serve-flags.js";
import { fail, tell, UsageError } from "./terminal.js";

async function run(flags: ServeFlags, command: Command): Promise<void> {
  const { port, host, config, dropHistory } = flags;
  const isStateNamed = command.getOptionValueSource("state") !== "default";
  const state = flags.temporary || flags.demo ? undefined : flags.state;
  if (flags.check || flags.testReceivers) return (await import("./serve-check.js")).checkConfig(flags);
  keepRowsYoung();
  const [{ startMonitor }, { readConfig }, { Demo }] = await Promise.all([
    import("../monitor/server.js"),
    import("../monitor/config/config.js"),
    import("../monitor/demo/demo.js"),
  ]);
  const demo = flags.demo ? new Demo() : undefined;
  if (demo && isStateNamed) throw new UsageError("--demo makes simulated data, which must not end up in --state.");
  const file = config === undefined ? undefined : await readConfig(config);
  const { METRICFOLD_TOKEN: token, METRICFOLD_READ_TOKEN: readToken, METRICFOLD_WRITE_TOKEN: writeToken } = process.env;
  const monitor = await startMonitor({
    port,
    host,
    state,
    dropHistory,
    token,
    readToken,
    writeToken,
    config: demo ? { ...file, models: { ...demo.models, ...file?.models } } : file,
    onNotice: tell,
  });
  demo?.start(monitor.url, token || writeToken);
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, () => {
      demo?.stop();
      monitor.close().then(() => process.exit(0), fail);
    });
  }
  process.stdout.write(`${monitor.url}\n`);
  if (demo)
    tell(
      "Open that address. A simulated classifier has begun to miss fraud, and an alert shows once its history is in.",
    );
  else if (state === undefined) tell("With --temporary, everything is forgotten when the monitor stops.");
  else if (!isStateNamed) tell(`The state is kept in ${resolve(state)}.`);
}

/** `metricfold serve`: the live monitor. */
export function defineServe(program: Command): void {
  program
    .command("serve")
    .description("run the live monitor")
    .option("--port <port>", "0 picks a free one", whole(0, 65_535), 8080)
    .option("--host <host>", "any but loopback needs a token", "127.0.0.1")
    .option("--state <folder>", "keep what is acknowledged here, across crashes", "./metricfold-state")
    .addOption(new Option("--temporary", "forget everything at the end").conflicts("state"))
    .option("--drop-history", "agree to a start that drops stored history, or that has no --config where the last had")
    .option("--config <file>", "models, windows, alerts and receivers, as JSON")
    .option("--check", "check the config, list its rules, and say what a start would do to the state")
    .option("--test-receivers", "send each receiver a test message, and do not start")
    .option("--demo", "watch simulated classifiers, one of which fails")
    .addHelpText(
      "after",
      "\nMETRICFOLD_TOKEN may do anything, METRICFOLD_READ_TOKEN may only read, and METRICFOLD_WRITE_TOKEN may only send.\n\nExamples:\n  metricfold serve --demo\n  metricfold serve --state ./state --config monitor.json\n  metricfold serve --config monitor.json --check --test-receivers",
    )
    .action(run);
}
