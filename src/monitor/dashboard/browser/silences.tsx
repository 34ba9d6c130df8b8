// Holding back a rule's messages while someone works on it.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { HOUR } from "../../../base/calendar.js";
import { nameText } from "../../../render/format.js";
import type { Silence } from "../../rules/silences.js";
import type { Alarm, Health } from "../shapes.js";
import { Choice, type Option } from "./choice.js";
import { Fault } from "./parts.js";
import { ask, modelUrl } from "./remote.js";
import { instantText } from "./times.js";

const HOURS: Option[] = [
  ["1", "1 hour"],
  ["4", "4 hours"],
  ["24", "1 day"],
  ["168", "1 week"],
];

/** How to change a model's silences, and why the last change failed, if it did. */
function useSending(model: string): [send: (route: string, request: RequestInit) => Promise<void>, fault?: string] {
  const [fault, setFault] = useState<string>();
  const send = async (route: string, request: RequestInit): Promise<void> => {
    const answer = await ask(modelUrl(model, route), request);
    setFault("failure" in answer ? answer.failure.message : undefined);
  };
  return [send, fault];
}

/** `alarms` are the rule's that are not silenced. One that fires alone is silenced alone, so that a failure elsewhere still pages. */
export function SilenceForm({ health: { name, now }, alarms }: { health: Health; alarms: readonly Alarm[] }): VNode {
  const [send, fault] = useSending(name);
  const [{ key, hours, reason }, setDraft] = useState({
    key: alarms.length === 1 ? alarms[0].key : undefined,
    hours: "4",
    reason: "",
  });
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    const silence = { rule: alarms[0].rule, key, until: now + +hours * HOUR, reason: reason || undefined };
    send("silences", { method: "POST", body: JSON.stringify(silence) });
  };
  return (
    <details class="silence">
      <summary>Silence</summary>
      <form class="controls" onSubmit={onSubmit}>
        <Choice
          label="What"
          value={key}
          options={[...alarms.map((alarm): Option => [alarm.key, alarm.subject]), [undefined, "The whole rule"]]}
          onChoose={(chosen) => setDraft({ key: chosen, hours, reason })}
        />
        <Choice
          label="For"
          value={hours}
          options={HOURS}
          onChoose={(chosen = hours) => setDraft({ key, hours: chosen, reason })}
        />
        <label>
          <span>Reason</span>
          <input
            value={reason}
            maxLength={1000}
            onInput={({ currentTarget }) => setDraft({ key, hours, reason: currentTarget.value })}
          />
        </label>
        <button type="submit">Set the silence</button>
        <Fault text={fault} />
      </form>
    </details>
  );
}

export function SilenceNotice({
  health: { name, alarms },
  silence: { id, rule, key, until, reason },
}: {
  health: Health;
  silence: Silence;
}): VNode {
  const [send, fault] = useSending(name);
  const subject =
    alarms.find((alarm) => alarm.rule === rule && alarm.key === key)?.subject ?? (key && nameText(key, 200));
  return (
    <div class="caution calm silenced">
      <b>Silenced until {instantText(until)}:</b>{" "}
      {[rule === undefined ? "every rule" : nameText(rule, 120), subject].filter(Boolean).join(", ")}.{" "}
      {reason && `“${nameText(reason, 1000)}” `}
      <button type="button" onClick={() => send(`silences/${id}`, { method: "DELETE" })}>
        End the silence
      </button>
      <Fault text={fault} />
    </div>
  );
}
