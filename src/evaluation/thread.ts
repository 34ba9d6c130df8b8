import { type Outcome, perform, type Task } from "./work.js";

/** What each of the pool's threads runs. `module` is the URL of a user's `ShardProgram`. */
export default async function run({ task, module }: { task: Task; module?: string }): Promise<Outcome> {
  return perform(task, module === undefined ? undefined : await import(module));
}
