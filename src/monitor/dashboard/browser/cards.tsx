import type { VNode } from "preact";
import { needsLabels } from "../../../metrics/figures.js";
import { figureColour } from "../../../render/colours.js";
import { nameText } from "../../../render/format.js";
import { figureName } from "../../../render/summary.js";
import type { Panels } from "../shapes.js";
import { addressWith, Link } from "./address.js";
import { Badges, changeText, rangeText, valueText } from "./parts.js";

/** The main figures of the range, and the chosen one. A click on one's name draws it. */
export function Cards({ view }: { view: Panels }): VNode {
  const { paths, figures, before, metric, provisionalRecall, marker } = view;
  const drawn = paths.find((path) => metric === `estimated.${path}`) ?? metric;
  return (
    <dl class="figures">
      {[...new Set([...paths, drawn])].map((path) => {
        const [figure, estimate] = [figures[path], figures[`estimated.${path}`]];
        const moved = changeText(figure, before?.[path]);
        const basis = needsLabels(path) ? view.basis : [];
        return (
          <div
            key={path}
            style={{ borderTopColor: figureColour(path) }}
            class={[...basis, path === drawn ? "drawn" : ""].join(" ")}
          >
            <dt>
              <Link to={addressWith({ metric: path })}>{nameText(figureName(path))}</Link>
            </dt>
            <dd>
              <b>{valueText(figure?.value)}</b>
              <small>{rangeText(figure)}</small>
              <Badges basis={basis} />
              {moved && (
                <small>
                  {marker ? `${moved} from ${valueText(before?.[path]?.value)} before` : `${moved} on the range before`}
                </small>
              )}
              {path === "recall" && provisionalRecall !== undefined && (
                <small>not yet settled: {valueText(provisionalRecall)}</small>
              )}
              {Number.isFinite(estimate?.value) && <small>estimated: {valueText(estimate?.value)}</small>}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
