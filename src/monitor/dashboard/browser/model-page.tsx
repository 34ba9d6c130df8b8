import type { ComponentChildren, VNode } from "preact";
import type { Heading, Panels, Ranking } from "../shapes.js";
import { addressWith, go, question } from "./address.js";
import { Cards } from "./cards.js";
import { Challenger } from "./challenger.js";
import { FigureChart, TrafficCharts } from "./charts.js";
import { Choice, Controls } from "./controls.js";
import { Frame, Refused } from "./frame.js";
import { Troubles } from "./health.js";
import { Card, Drawn, Faded } from "./parts.js";
import { modelUrl, useRemote } from "./remote.js";
import { Slices } from "./slices.js";
import { Threshold } from "./threshold.js";
import { Welcome } from "./welcome.js";

function View({
  view,
  slices,
  challenger,
}: {
  view: Panels;
  slices: ComponentChildren;
  challenger: ComponentChildren;
}): VNode {
  const hasPoints = view.series.points.length > 0;
  return (
    <>
      <p id="summary">{view.summary}</p>
      {view.cautions.map((text, k) => (
        <p key={k} class="caution">
          {text}
        </p>
      ))}
      <Cards view={view} />
      <div class="panels">
        {hasPoints && <FigureChart view={view} />}
        {slices}
        <Drawn panels={view.panels} />
        {hasPoints && <TrafficCharts view={view} />}
        {view.scored && <Threshold scored={view.scored} />}
      </div>
      {[
        ...(hasPoints ? [] : ["Nothing is drawn over time, since no window in this view has events."]),
        ...view.absences,
      ].map((text) => (
        <p key={text} class="soft">
          {text}
        </p>
      ))}
      {challenger}
      <h2 class="part">The whole model, whatever the range and slice</h2>
      <div class="panels">
        <Drawn panels={view.feed} />
      </div>
    </>
  );
}

/** One model. It is made anew for another, so that no figure can show under the wrong name. */
export function ModelPage({ name }: { name: string }): VNode {
  const top = useRemote<Heading>(modelUrl(name, "view"));
  const heading = top.latest;
  const fields = heading?.fields.map((field) => field.name) ?? [];
  const panels = useRemote<Panels>(
    heading?.hasEvents ? modelUrl(name, `view/panels?${question()}`) : undefined,
    heading?.version,
  );
  // The monitor answers one question at a time, and this is the slower one.
  const isRanked = fields.length > 0 && panels.data !== undefined && !panels.isOutdated;
  const ranking = useRemote<Ranking>(
    isRanked ? modelUrl(name, `view/slices?${question("by")}`) : undefined,
    heading?.version,
  );
  const failure = top.failure ? undefined : (panels.failure ?? ranking.failure);

  const picker = heading && (
    <Choice
      label="Model"
      value={name}
      options={heading.models.map((model) => [model.name, model.firing > 0 ? `${model.name} (alert)` : model.name])}
      onChoose={(model) => go(addressWith({ model }, ""))}
    />
  );
  const slices = fields.length > 0 && (
    <Faded remote={panels.isOutdated ? { isOutdated: false } : ranking}>
      {ranking.data ? (
        <Slices ranking={ranking.data} fields={fields} />
      ) : (
        <Card title="Slices">{ranking.failure ? "They could not be read." : "Loading."}</Card>
      )}
    </Faded>
  );
  const challenger = heading && heading.challengers.length > 0 && (
    <Challenger heading={heading} isDue={!panels.isOutdated && !ranking.isOutdated} />
  );
  const isLoading = (panels.isOutdated && !!panels.data) || (ranking.isOutdated && !!ranking.data);
  return (
    <Frame name={name} remote={top} models={heading ? [heading] : []} isLoading={isLoading} controls={picker}>
      {heading && <Troubles health={heading} />}
      {heading &&
        (heading.hasEvents ? (
          <Controls heading={heading} range={panels.data?.range} />
        ) : (
          <Welcome sample={heading.sample} model={heading} />
        ))}
      {failure && <Refused failure={failure} at={panels.at} />}
      {heading?.hasEvents && (
        <Faded remote={top.failure ? { isOutdated: panels.isOutdated } : panels}>
          {panels.data && <View view={panels.data} slices={slices} challenger={challenger} />}
        </Faded>
      )}
    </Frame>
  );
}
