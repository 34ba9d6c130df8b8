// A chart's points in words and numbers: one at a time, or all in a table.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { nameText } from "../../../render/format.js";
import type { Point } from "../shapes.js";
import { addressWith, Link, rangeChange } from "./address.js";
import { SaveCsv } from "./csv.js";
import { rangeText, scrolling, valueText, WithInterval } from "./parts.js";
import type { Line } from "./plot.js";
import { periodText, zonedPeriodText, zoneName } from "./times.js";

/** A figure that a point is read for. */
export type Column = Pick<Line, "name" | "at" | "usualAt">;

const COUNTS = ["predictions", "labelled", "waiting"] as const;

export const addressOf = ({ start, end }: Point): string => addressWith(rangeChange({ from: start, to: end }));

function stateOf({ isOpen, isThin, basis, firing }: Point): string {
  const alerts = firing.map((rule) => `alert: ${nameText(rule)}`);
  return [isOpen && "open", ...basis, isThin && !basis.includes("provisional") && "thinly labelled", ...alerts]
    .filter(Boolean)
    .join(", ");
}

const countsOf = (point: Point): string => COUNTS.map((name) => `${point[name]} ${name}`).join(", ");

/** All of that as a sentence, for a screen reader. */
export function spoken(point: Point, columns: readonly Column[]): string {
  const figures = columns.map(({ name, at }) => [name, valueText(at(point)?.value), rangeText(at(point))].join(" "));
  return [periodText(point.start, point.end), ...figures, countsOf(point), stateOf(point)].filter(Boolean).join(". ");
}

export function Readout({ point, columns }: { point: Point; columns: readonly Column[] }): VNode {
  const usual = columns[0]?.usualAt?.(point);
  return (
    <>
      <b>{zonedPeriodText(point.start, point.end)}</b>
      <div class={point.firing.length > 0 ? "bad" : "soft"}>{stateOf(point)}</div>
      <dl>
        {columns.map(({ name, at }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <WithInterval figure={at(point)} />
            </dd>
          </div>
        ))}
        {usual && (
          <div>
            <dt>usual {columns[0].name}</dt>
            <dd>{rangeText(usual)}</dd>
          </div>
        )}
      </dl>
      <div class="soft">{countsOf(point)}</div>
    </>
  );
}

/** The table under a chart, the latest first. It is drawn only once it is opened. */
export function PointTable({
  title,
  points,
  columns,
}: {
  title: string;
  points: readonly Point[];
  columns: readonly Column[];
}): VNode {
  const [isOpen, setOpen] = useState(false);
  const ends = ["value", "lower", "upper"] as const;
  const saved = (): (string | number | undefined)[][] => [
    ["start", "end", "state", ...COUNTS, ...columns.flatMap(({ name }) => [name, `${name} lower`, `${name} upper`])],
    ...points.map((point) => [
      ...[point.start, point.end].map((time) => new Date(time).toISOString()),
      stateOf(point),
      ...COUNTS.map((name) => point[name]),
      ...columns.flatMap(({ at }) => ends.map((end) => at(point)?.[end])),
    ]),
  ];
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Table</summary>
      {isOpen && (
        <>
          <SaveCsv title={title} table={saved} />
          <div {...scrolling(title)}>
            <table>
              <thead>
                <tr>
                  {[`period (${zoneName()})`, ...columns.map(({ name }) => name), ...COUNTS, "state"].map((name, k) => (
                    <th key={k} scope="col">
                      {name}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {points.toReversed().map((point) => (
                  <tr key={point.end}>
                    <th scope="row">
                      <Link to={addressOf(point)}>{periodText(point.start, point.end)}</Link>
                    </th>
                    {columns.map(({ name, at }) => (
                      <td key={name}>
                        {valueText(at(point)?.value)}
                        <small>{rangeText(at(point))}</small>
                      </td>
                    ))}
                    {COUNTS.map((name) => (
                      <td key={name}>{point[name]}</td>
                    ))}
                    <td>{stateOf(point)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        </>
      )}
    </details>
  );
}
