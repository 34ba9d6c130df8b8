import { type Outcome, perform, type Work } from "./work.js";

/** What each of the pool's threads runs. `module` is the URL of a user's `ShardProgram`. */
export default async function run({ work, module }: { work: Work; module?: string }): Promise<Outcome> {
  return perform(work, module === undefined ? undefined : await import(module));
}
