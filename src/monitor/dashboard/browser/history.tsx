// What has happened to a model: its incidents and its markers.

import type { VNode } from "preact";
import { durationText, nameText } from "../../../render/format.js";
import type { Marker } from "../../rules/markers.js";
import type { Heading, HistoryView, IncidentRow } from "../shapes.js";
import { addressWith, Link, NO_RANGE } from "./address.js";
import { Card, Faded } from "./parts.js";
import { modelUrl, useRemote } from "./remote.js";
import { instantText } from "./times.js";

/** The view that compares the time after a marker with the time before it. */
export const addressOfMarker = ({ time }: Marker): string =>
  addressWith({ ...NO_RANGE, marker: new Date(time).toISOString() });

export function Markers({ markers }: { markers: readonly Marker[] }): VNode {
  return (
    <ul class="dated">
      {markers.map((marker, k) => (
        <li key={k}>
          <Link to={addressOfMarker(marker)} isToTop>
            ⚑ {instantText(marker.time)}
          </Link>{" "}
          {nameText(marker.text, 1000)}
        </li>
      ))}
    </ul>
  );
}

function Incident({ incident: { rule, claim, start, end, view, remark } }: { incident: IncidentRow }): VNode {
  return (
    <li>
      <Link to={addressWith({}, view)} isToTop>
        {instantText(start)}
      </Link>{" "}
      {end === undefined ? <b class="bad">still firing</b> : `for ${durationText(end - start)}`}.{" "}
      <b>{nameText(rule, 120)}</b>: {claim}. {remark}
    </li>
  );
}

export function History({ heading: { name, version } }: { heading: Heading }): VNode {
  const remote = useRemote<HistoryView>(modelUrl(name, "view/history"), version);
  const { incidents = [], markers = [], count = 0 } = remote.data ?? {};
  const cut =
    count > incidents.length && `These are the latest ${incidents.length} of ${count}. GET /incidents has all.`;
  return (
    <Faded remote={remote}>
      <div class="panels">
        <Card title="Incidents" isWide note={remote.data && (count === 0 ? "No rule has fired." : cut)}>
          <ul class="dated">
            {incidents.map((incident) => (
              <Incident key={incident.rule + incident.view} incident={incident} />
            ))}
          </ul>
        </Card>
        <Card
          title="Markers"
          isWide
          note={
            markers.length > 0
              ? "A link compares the time after a marker with the time before it."
              : "POST /markers notes a deploy here and on the charts."
          }
        >
          <Markers markers={markers} />
        </Card>
      </div>
    </Faded>
  );
}
