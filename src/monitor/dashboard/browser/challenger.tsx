import type { VNode } from "preact";
import type { ComparisonView, Heading } from "../shapes.js";
import { change, parameter, question } from "./address.js";
import { Choice } from "./choice.js";
import { Cautions, Drawn, Faded } from "./parts.js";
import { modelUrl, useRemote } from "./remote.js";

/** The model against a challenger, in the view and in each of its slices. It is asked for once `isDue`, after what comes above it. */
export function Challenger({ heading, isDue }: { heading: Heading; isDue: boolean }): VNode {
  const query = new URLSearchParams(question("with"));
  const by = parameter("by") ?? heading.fields.find(({ name }) => !query.has(`slice.${name}`))?.name;
  if (by !== undefined) query.set("by", by);
  const remote = useRemote<ComparisonView>(
    isDue ? modelUrl(heading.name, `view/challenger?${query}`) : undefined,
    heading.version,
  );
  return (
    <>
      <div class="controls">
        <Choice
          label="Challenger"
          value={parameter("with") ?? heading.challengers.at(-1)}
          options={heading.challengers.map((name) => [name, name])}
          onChoose={(name) => change({ with: name })}
        />
        <output>This model is the baseline, and the challenger the candidate.</output>
      </div>
      <Cautions texts={remote.failure && [remote.failure.message]} />
      {!remote.data && !remote.failure && <p class="soft">Loading.</p>}
      <Faded remote={remote}>
        <Cautions texts={remote.data?.cautions} />
        <div class="panels">
          <Drawn panels={remote.data?.panels ?? []} />
        </div>
      </Faded>
    </>
  );
}
