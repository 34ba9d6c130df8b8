// The one range, slice filter and figure that every panel follows.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { distinctNames } from "../../../render/names.js";
import { figureName } from "../../../render/summary.js";
import type { Range } from "../../query/cell-source.js";
import type { Heading } from "../shapes.js";
import { change, NO_RANGE, parameter, rangeChange } from "./address.js";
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

interface ChoiceProps {
  label: string;
  value: string | undefined;
  /** A value that is not among these is offered too, so that the control never shows another than the address has. */
  options: [value: string | undefined, text: string][];
  onChoose(value: string | undefined): void;
}

export function Choice({ label, value, options, onChoose }: ChoiceProps): VNode {
  const all: ChoiceProps["options"] = options.some(([each]) => each === value)
    ? options
    : [...options, [value, value ?? ""]];
  const texts = distinctNames(
    all.map(([, text]) => text),
    48,
  );
  return (
    <label>
      <span>{label}</span>
      <select
        aria-label={label}
        value={all.findIndex(([each]) => each === value)}
        onChange={({ currentTarget }) => onChoose(all[currentTarget.selectedIndex][0])}
      >
        {texts.map((text, k) => (
          <option key={k} value={k}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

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
            {label} ({zoneName(range?.from)})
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
      {own?.isWrong && (
        <p class="bad" role="alert">
          Write two times such as 2024-01-31 08:00, the earlier one first.
        </p>
      )}
    </form>
  );
}

export function Controls({ heading, range }: { heading: Heading; range: Range | undefined }): VNode {
  const isChosen = parameter("from") !== undefined || parameter("to") !== undefined;
  const presets = Object.entries(PRESETS);
  const zoomOut = (): void => {
    if (!range) return;
    const length = range.to - range.from;
    const to = Math.max(range.to, Math.min(Date.now(), range.to + length));
    change(rangeChange({ from: to - 3 * length, to }));
  };
  return (
    <div class="controls">
      <Choice
        label="Range"
        value={isChosen ? "Chosen" : (parameter("last") ?? "")}
        options={presets}
        onChoose={(last) => change({ ...NO_RANGE, last: last || undefined })}
      />
      <Ends range={range} />
      <button type="button" onClick={zoomOut}>
        Zoom out
      </button>
      {heading.fields.map(({ name, values }) => (
        <Choice
          key={name}
          label={name}
          value={parameter(`slice.${name}`)}
          options={[[undefined, "All"], ...values.map((value): [string, string] => [value, value])]}
          onChoose={(value) => change({ [`slice.${name}`]: value })}
        />
      ))}
      <Choice
        label="Figure"
        value={parameter("metric") ?? heading.metrics[0]}
        options={heading.metrics.map((path) => [path, figureName(path)])}
        onChoose={(metric) => change({ metric })}
      />
    </div>
  );
}
