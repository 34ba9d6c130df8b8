import type { Command } from "commander";
import { showList } from "../base/errors.js";
import type { Finding } from "../input/finding.js";
import { list } from "./arguments.js";
import { requirement } from "./require.js";
import { safe, tell } from "./terminal.js";

/** The parsers of the flags that may repeat. */
const COLLECTING: readonly unknown[] = [list, requirement];

/** Makes a finding of a flag that takes one value and is given several. A command with no findings warns of it. */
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
          message: `--${name} takes one value, and was given ${showList(values)}. Only the last is used.`,
        }),
      );
    if (command.options.some((option) => option.name() === "strict")) command.setOptionValue("repeatedFlags", findings);
    else for (const { message } of findings) tell(message);
  });
}
