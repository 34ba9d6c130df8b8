import type { VNode } from "preact";
import { durationText, nameText } from "../../../render/format.js";
import type { Alarm, Health } from "../shapes.js";
import { addressWith, Link } from "./address.js";
import { useHeld, useSelecting } from "./selection.js";
import { SilenceForm, SilenceNotice } from "./silences.js";
import { instantText } from "./times.js";

/** How many slices or classes of one rule are named. */
const MAX_NAMED = 5;
const TONES = { grave: "caution alarm", calm: "caution calm" };

function Firing({ health, alarms }: { health: Health; alarms: readonly Alarm[] }): VNode {
  const heard = alarms.filter(({ isSilenced }) => !isSilenced);
  return (
    <div class="caution alarm firing">
      <b class="bad">Alert: {nameText(alarms[0].rule, 120)}</b>
      <ul>
        {alarms.slice(0, MAX_NAMED).map(({ key, subject, claim, view, onset, span, isBackfill, isSilenced }) => (
          <li key={key}>
            <Link to={addressWith({}, view)}>{subject}</Link>
            {claim.slice(subject.length)}.{span && ` That is over ${durationText(span)}.`} It has failed since{" "}
            {instantText(onset)}.{isBackfill && " It fires on a backfill alone, so nobody has been paged."}
            {isSilenced && " It is silenced."}
          </li>
        ))}
        {alarms.length > MAX_NAMED && <li>More fire too. The table of slices marks them.</li>}
      </ul>
      {heard.length > 0 && <SilenceForm key={alarms.length - heard.length} health={health} alarms={heard} />}
    </div>
  );
}

/** A model's alerts, each with a link to what it is about, and then what else is wrong. Only a selection in them holds them. */
export function Troubles({ health: latest }: { health: Health }): VNode {
  const health = useHeld(latest, useSelecting(".troubles"));
  const { alarms, silences, notices } = health;
  const rules = [...new Set(alarms.map(({ rule }) => rule))];
  return (
    <div class="troubles">
      {rules.map((rule) => (
        <Firing key={rule} health={health} alarms={alarms.filter((alarm) => alarm.rule === rule)} />
      ))}
      {silences.map((silence) => (
        <SilenceNotice key={silence.id} health={health} silence={silence} />
      ))}
      {notices.map(({ title, text, tone, reasons }, k) => (
        <div key={k} class={tone ? TONES[tone] : "caution"}>
          <b class={tone === "grave" ? "bad" : undefined}>{title}</b> {text}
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
