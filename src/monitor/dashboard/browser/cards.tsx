import type { VNode } from "preact";
import { figureColour } from "../../../render/colours.js";
import { figureName } from "../../../render/summary.js";
import type { Panels } from "../shapes.js";
import { addressWith, Link } from "./address.js";
import { changeText, rangeText, valueText } from "./parts.js";

/** The main figures of the range. A click on one's name draws it. */
export function Cards({ view: { paths, figures, before, metric } }: { view: Panels }): VNode {
  return (
    <dl class="figures">
      {paths.map((path) => {
        const [figure, estimate] = [figures[path], figures[`estimated.${path}`]];
        const moved = changeText(figure, before?.[path]);
        const isDrawn = metric === path || metric === `estimated.${path}`;
        return (
          <div key={path} style={{ borderTopColor: figureColour(path) }} class={isDrawn ? "drawn" : undefined}>
            <dt>
              <Link to={addressWith({ metric: path })}>{figureName(path)}</Link>
            </dt>
            <dd>
              <b>{valueText(figure?.value)}</b>
              <small>{rangeText(figure)}</small>
              {moved && <small>{moved} on the range before</small>}
              {Number.isFinite(estimate?.value) && <small>estimated: {valueText(estimate?.value)}</small>}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
