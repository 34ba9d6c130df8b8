// What a view holds, and what must be known to read its figures.

import type { VNode } from "preact";
import { nameText } from "../../../render/format.js";
import type { Panels } from "../shapes.js";
import { Cautions } from "./parts.js";
import { modelUrl } from "./remote.js";
import { instantText, zonedPeriodText } from "./times.js";

export function Summary({ model, view }: { model: string; view: Panels }): VNode {
  const { range, widenedFrom, marker, before } = view;
  const widened =
    widenedFrom &&
    `The range was widened from ${zonedPeriodText(widenedFrom.from, widenedFrom.to)}, since its events have aged into longer counts. It is now ${zonedPeriodText(range.from, range.to)}.`;
  return (
    <>
      <p class="summary">
        <span id="summary">{view.summary}</span>
        <a href={modelUrl(model, `report?${view.report}`)} download={`${model} report.html`}>
          Save as report
        </a>
      </p>
      {marker && (
        <p class="caution calm">
          <b>After “{nameText(marker.text, 200)}”</b>, at {instantText(marker.time)}.{" "}
          {before ? "Each change is from as long a time before it." : "There is no time before it to compare with."}
        </p>
      )}
      <Cautions texts={[...(widened ? [widened] : []), ...view.cautions]} />
    </>
  );
}
