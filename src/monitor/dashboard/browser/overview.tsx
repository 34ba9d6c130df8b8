// The first page: every model, the troubled ones first.

import type { VNode } from "preact";
import { ALERT, figureColour, NEUTRAL } from "../../../render/colours.js";
import { counted, durationText, nameText } from "../../../render/format.js";
import { figureName } from "../../../render/summary.js";
import type { Overview, Point, Summary } from "../shapes.js";
import { addressWith, Link } from "./address.js";
import { Frame } from "./frame.js";
import { Troubles } from "./health.js";
import { valueText } from "./parts.js";
import { BASE, useRemote } from "./remote.js";
import { instantText } from "./times.js";
import { Welcome } from "./welcome.js";

const [WIDTH, HEIGHT] = [180, 36];

interface TrendProps {
  name: string;
  points: readonly Point[];
  values: number[];
  /** The least that the picture spans, so that noise does not look like a swing. */
  span: number;
  colour: string;
  now: number;
}

/** A figure's last value, with its date unless that is about now, and its course over the latest windows. */
function Trend({ name, points, values, span, colour, now }: TrendProps): VNode {
  const known = values.filter(Number.isFinite);
  const top = Math.max(...known);
  const height = Math.max(top - Math.min(...known), span) || 1;
  const width = WIDTH / points.length;
  const path = values.map((value, k) => {
    const place = `${(k + 0.5) * width} ${3 + ((top - value) / height) * (HEIGHT - 6)}`;
    return Number.isNaN(value) ? "" : Number.isFinite(values[k - 1]) ? `L${place}` : `M${place}h0`;
  });
  const at = values.findLastIndex(Number.isFinite);
  const [last, point] = [values[at], points[at]];
  const isOld = point && now - point.end > Math.max(60_000, point.end - point.start);
  return (
    <div>
      <dt>
        {name}
        {isOld ? `, until ${instantText(point.end)}` : ", latest window"}
      </dt>
      <dd>
        <b>{Number.isInteger(last) && span > 1 ? last : valueText(last)}</b>
        <svg
          viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
          role="img"
          aria-label={`${name} over ${counted(points.length, "window")}`}
        >
          {points.map(
            ({ firing, start }, k) =>
              firing.length > 0 && (
                <rect key={start} x={k * width} width={width} height={HEIGHT} fill={ALERT} opacity=".15" />
              ),
          )}
          <path d={path.join("")} fill="none" stroke={colour} stroke-width="2" stroke-linecap="round" />
        </svg>
      </dd>
    </div>
  );
}

function Activity({ activity, now }: { activity: NonNullable<Summary["activity"]>; now: number }): VNode {
  const { metric, predictions, lastHeard, points } = activity;
  const values = points.map(({ figures }) => figures[metric]?.value ?? NaN);
  const volumes = points.map((point) => point.predictions);
  const heard = now - lastHeard < 2000 ? "just now" : `${durationText(now - lastHeard)} ago`;
  return (
    <>
      <p class="soft">
        {Number.isNaN(lastHeard)
          ? "No predictions yet."
          : `${counted(predictions, "prediction")} in all, the last ${heard}.`}
      </p>
      {points.length > 0 && (
        <dl class="trends">
          <Trend
            name={nameText(figureName(metric))}
            now={now}
            points={points}
            values={values}
            span={Math.max(0, ...values.filter(Number.isFinite)) / 4}
            colour={figureColour(metric)}
          />
          <Trend
            name="predictions"
            now={now}
            points={points}
            values={volumes}
            span={Math.max(2, ...volumes)}
            colour={NEUTRAL}
          />
        </dl>
      )}
    </>
  );
}

export function OverviewPage(): VNode {
  const remote = useRemote<Overview>(`${BASE}v1/view`);
  const { data, latest } = remote;
  return (
    <Frame name="" remotes={[remote]} models={latest?.models ?? []}>
      {data?.models.length === 0 && <Welcome sample={data.sample} />}
      {data?.models.map((model) => (
        <section key={model.name} class="model">
          <h2>
            <Link to={addressWith({ model: model.name }, "")}>{nameText(model.name, Infinity)}</Link>
          </h2>
          {model.activity && <Activity activity={model.activity} now={data.now} />}
          <Troubles health={latest?.models.find(({ name }) => name === model.name) ?? model} />
        </section>
      ))}
    </Frame>
  );
}
