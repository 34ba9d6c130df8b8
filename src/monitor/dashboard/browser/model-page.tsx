import type { ComponentChildren, VNode } from "preact";
import { counted } from "../../../render/format.js";
import type { Heading, Panels, Ranking } from "../shapes.js";
import { addressWith, EVENT_FILTER, go, parameter, question } from "./address.js";
import { Cards } from "./cards.js";
import { Challenger } from "./challenger.js";
import { FigureChart, TrafficCharts, VolumeChart } from "./charts.js";
import { Choice } from "./choice.js";
import { Controls } from "./controls.js";
import { Events } from "./events.js";
import { Frame, Refused } from "./frame.js";
import { Troubles } from "./health.js";
import { History } from "./history.js";
import { Card, Drawn, Faded } from "./parts.js";
import { modelUrl, useRemote } from "./remote.js";
import { Section } from "./section.js";
import { Slices } from "./slices.js";
import { Summary } from "./summary.js";
import { Threshold } from "./threshold.js";
import { Welcome } from "./welcome.js";

/** What is wrong, where and since when. */
function Lead({ model, view, slices }: { model: string; view: Panels; slices: ComponentChildren }): VNode {
  const hasPoints = view.series.points.length > 0;
  return (
    <>
      <Summary model={model} view={view} />
      <Cards view={view} />
      <div class="panels lead">
        {hasPoints && <FigureChart view={view} />}
        {slices}
        <Drawn panels={view.mistakes} />
        {hasPoints && <VolumeChart view={view} />}
      </div>
      {!hasPoints && <p class="soft">Nothing is drawn over time, since no window in this view has events.</p>}
      {view.mistakes.length === 0 && <Absences view={view} />}
    </>
  );
}

function Absences({ view }: { view: Panels }): VNode {
  return <p class="soft">{view.absences.join(" ")}</p>;
}

/** The rest of the page. `isAnswered` says whether what comes above it has been answered. */
function Sections({ heading, view, isAnswered }: { heading: Heading; view: Panels; isAnswered: boolean }): VNode {
  const { name, incidentCount, challengers } = heading;
  return (
    <>
      <Section name="events" title="Events" hint="the cases, and the look-up of an id" own={EVENT_FILTER}>
        <Events model={name} />
      </Section>
      <Section name="history" title="Incidents and markers" hint={counted(incidentCount, "incident")}>
        <History heading={heading} />
      </Section>
      {challengers.length > 0 && (
        <Section name="challenger" title="Against a challenger" hint="in all, and by slice" own={["with"]}>
          <Challenger heading={heading} isDue={isAnswered} />
        </Section>
      )}
      {view.scored && (
        <Section name="thresholds" title="Thresholds" hint="what another would have given" own={["threshold"]}>
          <Threshold scored={view.scored} />
        </Section>
      )}
      {view.mistakes.length > 0 && (
        <Section name="details" title={heading.task === "binary" ? "Curves" : "Classes and curves"}>
          <div class="panels">
            <Drawn panels={view.details} />
          </div>
          <Absences view={view} />
        </Section>
      )}
      <Section name="traffic" title="Predictions" hint="shares, scores and drift, with no labels needed">
        <div class="panels">
          {view.series.points.length > 0 && <TrafficCharts view={view} />}
          <Drawn panels={view.traffic} />
        </div>
      </Section>
      <Section name="feed" title="The feed" hint="of the whole model, whatever the range and slice">
        <div class="panels">
          <Drawn panels={view.feed} />
        </div>
      </Section>
    </>
  );
}

/** One model. It is made anew for another, so that no figure can show under the wrong name. */
export function ModelPage({ name }: { name: string }): VNode {
  const top = useRemote<Heading>(modelUrl(name, "view"));
  const heading = top.latest;
  const panels = useRemote<Panels>(
    heading?.hasEvents ? modelUrl(name, `view/panels?${question("points")}`) : undefined,
    heading?.version,
  );
  // The monitor answers one question at a time, and this is the slower one.
  const hasSlices = parameter("by") !== undefined || !!heading?.fields.length;
  const isRanked = hasSlices && panels.data !== undefined && !panels.isOutdated;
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
  const slices = hasSlices && (
    <Faded remote={panels.isOutdated ? { isOutdated: false } : ranking}>
      {ranking.data ? (
        <Slices ranking={ranking.data} />
      ) : (
        <Card title="Slices">{ranking.failure ? "They could not be read." : "Loading."}</Card>
      )}
    </Faded>
  );
  return (
    <Frame name={name} remotes={[top, panels, ranking]} models={heading ? [heading] : []} controls={picker}>
      {heading && <Troubles health={heading} />}
      {heading &&
        (heading.hasEvents ? (
          <Controls heading={heading} range={panels.data?.range} />
        ) : (
          <Welcome sample={heading.sample} model={heading} />
        ))}
      {failure && <Refused failure={failure} at={panels.at} />}
      {heading?.hasEvents && (
        <Faded remote={top.failure || top.isLate ? { isOutdated: panels.isOutdated } : panels}>
          {panels.data && <Lead model={name} view={panels.data} slices={slices} />}
          {panels.data && (
            <Sections heading={heading} view={panels.data} isAnswered={!panels.isOutdated && !ranking.isOutdated} />
          )}
        </Faded>
      )}
    </Frame>
  );
}
