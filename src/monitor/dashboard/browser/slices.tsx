import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { figureColour } from "../../../render/colours.js";
import { counted, countText, nameText } from "../../../render/format.js";
import { figureName } from "../../../render/summary.js";
import { BLIND_SPOT } from "../../../render/traffic-summary.js";
import type { Measured, RankedSlice, Ranking } from "../shapes.js";
import { addressWith, Link } from "./address.js";
import { type Cell, SaveCsv } from "./csv.js";
import { Badges, Card, changeText, scrolling, WithInterval } from "./parts.js";

/** How many slices are listed unasked. */
const FIRST = 10;

function savedOf({ metric, counted: noun, slices }: Ranking): Cell[][] {
  const fields = Object.keys(slices[0]?.values ?? {});
  const mistakes = slices[0]?.mistakes ? ["false positives", "false negatives"] : [];
  return [
    [...fields, noun, metric, "lower", "upper", "range before", ...mistakes, "firing"],
    ...slices.map(({ values, count, figure, before, mistakes: own, isFiring }) => [
      ...fields.map((field) => values[field]),
      ...[count, figure.value, figure.lower, figure.upper, before?.value],
      ...(own ? [own.fp, own.fn] : []),
      isFiring,
    ]),
  ];
}

/** An interval as a bar, on a scale from 0 to `top`. */
function Bar({
  figure: { value, lower, upper },
  top,
  colour,
}: {
  figure: Measured;
  top: number;
  colour: string;
}): VNode {
  const x = (at: number): number => 4 + (Math.max(0, at) / top) * 152;
  return (
    <svg class="bar" viewBox="0 0 160 12" aria-hidden="true">
      <path d="M4 6H156" stroke="var(--rule)" />
      {lower <= upper && <path d={`M${x(lower)} 6H${x(upper)}`} stroke={colour} stroke-width="6" opacity=".4" />}
      {Number.isFinite(value) && <circle cx={x(value)} cy="6" r="3.5" fill={colour} />}
    </svg>
  );
}

function Row({ slice, top, colour }: { slice: RankedSlice; top: number; colour: string }): VNode {
  const { name, values, count, figure, before, mistakes, basis, isFiring } = slice;
  const address = addressWith(
    Object.fromEntries(Object.entries(values).map(([field, value]) => [`slice.${field}`, value])),
  );
  return (
    <tr>
      <th scope="row">
        <Link to={address} title={name.includes("…") ? Object.values(values).join(", ") : undefined}>
          {name}
        </Link>{" "}
        {isFiring && <b class="bad">alert</b>}
      </th>
      <td>
        <Badges basis={basis.filter((each) => each === "provisional" || each === "withheld")} />{" "}
        <WithInterval figure={figure} />
      </td>
      <td class="wide-only">
        <Bar {...{ figure, top, colour }} />
      </td>
      <td>{changeText(figure, before) || "n/a"}</td>
      <td>{count}</td>
      {mistakes &&
        [mistakes.fp, mistakes.fn].map((weight, k) => (
          <td key={k}>{Number.isNaN(weight) ? "n/a" : countText(weight)}</td>
        ))}
    </tr>
  );
}

function noteOn({ metric, overflow, slices, counted: noun }: Ranking): string {
  const order = metric.startsWith("predicted")
    ? "those that have moved most"
    : "the worst by the kinder end of their 95% intervals, so that a tiny slice does not lead";
  if (slices.length === 0) return `No slice has ${noun === "labelled" ? "labelled events" : noun} in this view.`;
  return [
    `Slices that fire come first, and then ${order}. The change is from the range before.`,
    overflow > 0 && `${counted(overflow, "event")} of slices past maxSlices cannot be listed.`,
    metric.startsWith("estimated.") && BLIND_SPOT,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The slices of the range, ranked. */
export function Slices({ ranking }: { ranking: Ranking }): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const { metric, slices } = ranking;
  const shown = showsAll ? slices : slices.slice(0, FIRST);
  const top = Math.max(...shown.flatMap(({ figure }) => [figure.value, figure.upper]).filter(Number.isFinite), 1e-9);
  const mistakes = slices[0]?.mistakes ? ["false positives", "false negatives"] : [];
  return (
    <Card title="Slices" isWide note={noteOn(ranking)}>
      <div {...scrolling("Slices")}>
        <table class="ranked">
          <thead>
            <tr>
              <th scope="col">slice</th>
              <th scope="col">{nameText(figureName(metric))}</th>
              <td class="wide-only" />
              {["change", ranking.counted, ...mistakes].map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((slice) => (
              <Row key={slice.name} slice={slice} top={top > 0.5 && top < 1 ? 1 : top} colour={figureColour(metric)} />
            ))}
          </tbody>
        </table>
      </div>
      <div class="controls">
        {slices.length > FIRST && (
          <button type="button" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? `Show the first ${FIRST}` : `Show all ${slices.length}`}
          </button>
        )}
        <SaveCsv title="slices" table={() => savedOf(ranking)} />
      </div>
    </Card>
  );
}
