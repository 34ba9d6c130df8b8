import type { VNode } from "preact";
import { nameText } from "../../../render/format.js";
import type { Alarm, Health } from "../shapes.js";
import { addressWith, Link } from "./address.js";
import { instantText } from "./times.js";

/** How many slices or classes of one rule are named. */
const MAX_NAMED = 5;

function Firing({ rule, alarms }: { rule: string; alarms: readonly Alarm[] }): VNode {
  return (
    <div class="caution alarm firing">
      <b class="bad">Alert: {nameText(rule, 120)}</b>
      <ul>
        {alarms.slice(0, MAX_NAMED).map(({ claim, view, onset, isBackfill }, k) => (
          <li key={k}>
            <Link to={addressWith({}, view)}>{claim}</Link>. It has failed since {instantText(onset)}.
            {isBackfill && " It fires on a backfill alone, so nobody has been paged."}
          </li>
        ))}
        {alarms.length > MAX_NAMED && <li>More fire too. The table of slices marks them.</li>}
      </ul>
    </div>
  );
}

/** A model's alerts, each with a link to what it is about, and then what else is wrong. */
export function Troubles({ health: { alarms, notices } }: { health: Health }): VNode {
  const rules = [...new Set(alarms.map(({ rule }) => rule))];
  return (
    <div class="troubles">
      {rules.map((rule) => (
        <Firing key={rule} rule={rule} alarms={alarms.filter((alarm) => alarm.rule === rule)} />
      ))}
      {notices.map(({ title, text, isGrave, reasons }, k) => (
        <div key={k} class={isGrave ? "caution alarm" : "caution"}>
          <b class={isGrave ? "bad" : undefined}>{title}</b> {text}
          {reasons && (
            <ul>
              {reasons.map((reason, i) => (
                <li key={i}>{reason}</li>
              ))}
            </ul>
          )}
        </div>
      ))}
    </div>
  );
}
