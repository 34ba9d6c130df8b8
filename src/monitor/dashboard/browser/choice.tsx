import type { VNode } from "preact";
import { distinctNames } from "../../../render/names.js";

export type Option = [value: string | undefined, text: string];

/** Some values as options that read as they are, after one for none of them. */
export const optionsFor = (none: string, values: readonly string[]): Option[] => [
  [undefined, none],
  ...values.map((value): Option => [value, value]),
];

interface ChoiceProps {
  label: string;
  value: string | undefined;
  /** A value that is not among these is offered too, so that the control never shows another than the address has. */
  options: Option[];
  onChoose(value: string | undefined): void;
}

export function Choice({ label, value, options, onChoose }: ChoiceProps): VNode {
  const all: Option[] = options.some(([each]) => each === value) ? options : [...options, [value, value ?? ""]];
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

interface EntryProps {
  label: string;
  value: string | undefined;
  placeholder?: string;
  onEnter(value: string | undefined): void;
}

/** A field for any text, which counts once it is left or Enter is pressed. */
export function Entry({ label, value, placeholder, onEnter }: EntryProps): VNode {
  return (
    <label>
      <span>{label}</span>
      <input
        key={value}
        defaultValue={value}
        placeholder={placeholder}
        onChange={({ currentTarget }) => onEnter(currentTarget.value.trim() || undefined)}
      />
    </label>
  );
}
