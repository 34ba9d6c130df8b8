import type { Command } from "commander";
import { showList } from "../base/errors.js";
import type { Finding } from "../input/finding.js";
import { list } from "./arguments.js";
import { requirement } from "./require.js";
import { codes } from "./stopping.js";
import { safe, UsageError } from "./terminal.js";

/** The parsers of the flags that may repeat. */
const COLLECTING: readonly unknown[] = [list, requirement, codes];

/** Makes a finding of a flag that takes one value and is given several. A command with no findings refuses it. */
export function watchRepeatedFlags(command: Command): void {
  const given = new Map<string, string[]>();
  for (const option of command.options.filter(({ required, parseArg }) => required && !COLLECTING.includes(parseArg)))
    command.on(`option:${option.name()}`, (value: string) =>
      given.set(option.name(), [...(given.get(option.name()) ?? []), safe(value)]),
    );
  command.hook("preAction", () => {
    const findings = [...given]
      .filter(([, values]) => values.length > 1)
      .map(
        ([name, values]): Finding => ({
          code: "repeated-flag",
          message: `--${name} takes one value, and was given ${showList(values)}. Give it once.`,
          isNote: new Set(values).size === 1,
        }),
      );
    if (command.options.some((option) => option.name() === "allow")) command.setOptionValue("repeatedFlags", findings);
    else for (const { message, isNote } of findings) if (!isNote) throw new UsageError(message);
  });
}
