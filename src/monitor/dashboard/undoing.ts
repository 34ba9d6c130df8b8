import { Refusal } from "../refusal.js";
import type { ModelRunner, ModelView } from "../runtime/model-runner.js";

/** Reads a model, or says at once that an undo holds it, so that the page need not hang. */
export async function readUnlessUndoing<T>(
  runner: ModelRunner,
  reader: (view: ModelView) => Promise<T> | T,
  judged = false,
): Promise<T> {
  const [undoing] = runner.corrections.undos;
  if (!undoing) return runner.read(reader, judged);
  const soFar = undoing.count > 0 ? `: ${undoing.count} so far` : "";
  throw new Refusal("rebuilding", `Some ${undoing.kind} are being undone${soFar}. The figures follow when that ends.`);
}
