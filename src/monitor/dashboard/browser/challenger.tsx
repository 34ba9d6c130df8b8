import type { VNode } from "preact";
import type { ComparisonView, Heading } from "../shapes.js";
import { change, parameter, question } from "./address.js";
import { Choice } from "./controls.js";
import { Drawn, Faded } from "./parts.js";
import { modelUrl, useRemote } from "./remote.js";

/** The model against a challenger, in the chosen range. It is asked for once `isDue`, after what comes above it. */
export function Challenger({ heading, isDue }: { heading: Heading; isDue: boolean }): VNode {
  const isSliced = heading.fields.some(({ name }) => parameter(`slice.${name}`) !== undefined);
  const url = isDue && !isSliced ? modelUrl(heading.name, `view/challenger?${question("with")}`) : undefined;
  const remote = useRemote<ComparisonView>(url, heading.version);
  return (
    <>
      <h2 class="part">Against a challenger</h2>
      <div class="controls">
        <Choice
          label="Challenger"
          value={parameter("with") ?? heading.challengers.at(-1)}
          options={heading.challengers.map((name) => [name, name])}
          onChoose={(name) => change({ with: name })}
        />
        <output>This model is the baseline, and the challenger the candidate.</output>
      </div>
      {remote.failure && <p class="caution">{remote.failure.message}</p>}
      {isSliced ? (
        <p class="caution">Challengers are not compared by slice. Choose all slices to see this.</p>
      ) : (
        <Faded remote={remote}>
          {remote.data?.cautions.map((text, k) => (
            <p key={k} class="caution">
              {text}
            </p>
          ))}
          <div class="panels">
            <Drawn panels={remote.data?.panels ?? []} />
          </div>
        </Faded>
      )}
    </>
  );
}
