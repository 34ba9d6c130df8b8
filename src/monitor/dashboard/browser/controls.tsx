// The one range, slice filter and figure that every panel follows.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { figureName } from "../../../render/summary.js";
import type { Range } from "../../query/cell-source.js";
import type { Field, Heading } from "../shapes.js";
import { change, NO_RANGE, parameter, rangeChange } from "./address.js";
import { Choice, Entry, type Option, optionsFor } from "./choice.js";
import { Fault } from "./parts.js";
import { clockText, typedTime, zoneName } from "./times.js";

const PRESETS = {
  "": "Latest windows",
  "1h": "Last hour",
  "6h": "Last 6 hours",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  all: "All time",
};
const POINTS: Option[] = [
  [undefined, "Fit the range"],
  ["1d", "Days"],
  ["1w", "Weeks"],
  ["1mo", "Months"],
];

/** What the two fields hold while the reader is at them. */
interface Draft {
  texts: string[];
  isEdited?: boolean;
  isWrong?: boolean;
}

/** The range's ends, which can be typed over. They follow the view until they are. */
function Ends({ range }: { range: Range | undefined }): VNode {
  const [draft, setDraft] = useState<Draft & { search: string }>();
  const own = draft?.search === location.search ? draft : undefined;
  const shown = [range?.from, range?.to].map((time) => (time === undefined ? "" : clockText(time)));
  const texts = own?.texts ?? shown;
  const hold = (next: Draft): void => setDraft({ ...next, search: location.search });
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    const [from, to] = texts.map(typedTime);
    if (from < to) {
      setDraft(undefined);
      change(rangeChange({ from, to }));
    } else hold({ texts, isEdited: true, isWrong: true });
  };
  return (
    <form onSubmit={onSubmit}>
      {["From", "To"].map((label, k) => (
        <label key={label}>
          <span>
            {label} ({zoneName(k === 0 ? range?.from : range?.to)})
          </span>
          <input
            name={label.toLowerCase()}
            value={texts[k]}
            aria-invalid={own?.isWrong}
            onFocus={() => own || hold({ texts })}
            onBlur={() => own?.isEdited || setDraft(undefined)}
            onInput={({ currentTarget }) => hold({ texts: texts.with(k, currentTarget.value), isEdited: true })}
          />
        </label>
      ))}
      <button type="submit">Show</button>
      <Fault text={own?.isWrong && "Write two times such as 2024-01-31 08:00, the earlier one first."} />
    </form>
  );
}

/** A stretch back from now, or a month. Months and days are those of the model's zone, so times are then shown in it. */
function RangeChoice({ heading: { months, timeZone = "UTC" } }: { heading: Heading }): VNode {
  const [from, to] = [parameter("from"), parameter("to")];
  const month = months.find((each) => each.from === Date.parse(from ?? "") && each.to === Date.parse(to ?? ""));
  const own = parameter("marker") ? "After a marker" : (from ?? to) && "Chosen";
  const onChoose = (value: string | undefined): void => {
    const chosen = months.find(({ name }) => name === value);
    change(chosen ? { ...rangeChange(chosen), tz: timeZone } : { ...NO_RANGE, last: value || undefined });
  };
  return (
    <Choice
      label="Range"
      value={month?.name ?? own ?? parameter("last") ?? ""}
      options={[...Object.entries(PRESETS), ...months.map(({ name }): Option => [name, name])]}
      onChoose={onChoose}
    />
  );
}

function Filter({ field: { name, values } }: { field: Field }): VNode {
  const [value, onChoose] = [
    parameter(`slice.${name}`),
    (chosen?: string): void => change({ [`slice.${name}`]: chosen }),
  ];
  return values ? (
    <Choice label={name} value={value} options={optionsFor("All", values)} onChoose={onChoose} />
  ) : (
    <Entry label={name} value={value} placeholder="All" onEnter={onChoose} />
  );
}

/** The controls that are seldom needed. They show while one of them is in use. */
function MoreControls({ heading: { tags, timeZone = "UTC" } }: { heading: Heading }): VNode {
  const isInUse = ["weight", "points", ...tags.map(({ name }) => `slice.${name}`)].some(
    (name) => parameter(name) !== undefined,
  );
  const [isOpen, setOpen] = useState(false);
  return (
    <details open={isOpen || isInUse} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{tags.length > 0 ? "Tags, weights and points" : "Points"}</summary>
      <div class="controls">
        {tags.map((field) => (
          <Filter key={field.name} field={field} />
        ))}
        {tags.length > 0 && (
          <Choice
            label="Weigh by"
            value={parameter("weight")}
            options={optionsFor(
              "Nothing",
              tags.map(({ name }) => name),
            )}
            onChoose={(weight) => change({ weight })}
          />
        )}
        <Choice
          label="Points"
          value={parameter("points")}
          options={POINTS}
          onChoose={(points) => change({ points, ...(points && { tz: timeZone }) })}
        />
      </div>
    </details>
  );
}

export function Controls({ heading, range }: { heading: Heading; range: Range | undefined }): VNode {
  const [fields, tags] = [heading.fields, heading.tags].map((all) => all.map(({ name }) => name));
  const groups = [...(fields.length > 1 ? fields : []), ...tags];
  const zoomOut = (): void => {
    if (!range) return;
    const length = range.to - range.from;
    const to = Math.max(range.to, Math.min(heading.now, range.to + length));
    change(rangeChange({ from: to - 3 * length, to }));
  };
  return (
    <div id="view">
      <div class="controls">
        <RangeChoice heading={heading} />
        <Ends range={range} />
        <button type="button" onClick={zoomOut}>
          Zoom out
        </button>
        {heading.fields.map((field) => (
          <Filter key={field.name} field={field} />
        ))}
        {groups.length > 0 && (
          <Choice
            label="Group by"
            value={parameter("by")}
            options={optionsFor(fields.join(" and ") || "Nothing", groups)}
            onChoose={(by) => change({ by })}
          />
        )}
        <Choice
          label="Figure"
          value={parameter("metric") ?? heading.metrics[0]}
          options={heading.metrics.map((path) => [path, figureName(path)])}
          onChoose={(metric) => change({ metric })}
        />
      </div>
      <MoreControls heading={heading} />
    </div>
  );
}
