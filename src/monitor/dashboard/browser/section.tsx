// A part of a model's page that opens. The address says which are open, and one that is closed asks for nothing.

import type { ComponentChildren, VNode } from "preact";
import { type Change, change, parameter } from "./address.js";

const opened = (): string[] => parameter("open")?.split(",").filter(Boolean) ?? [];

/** The change to the address that opens a section, or closes it. */
export function opening(name: string, isOpen = true): Change {
  return { open: [...opened().filter((each) => each !== name), ...(isOpen ? [name] : [])].join(",") || undefined };
}

interface SectionProps {
  name: string;
  title: string;
  hint?: string;
  /** The parameters that are about it alone. Any of them opens it, and they go when it is closed. */
  own?: readonly string[];
  children: ComponentChildren;
}

export function Section({ name, title, hint, own = [], children }: SectionProps): VNode {
  const isOpen = opened().includes(name) || own.some((each) => parameter(each) !== undefined);
  const onToggle = ({ currentTarget }: { currentTarget: HTMLDetailsElement }): void => {
    if (currentTarget.open === isOpen) return;
    change({ ...opening(name, !isOpen), ...Object.fromEntries(own.map((each) => [each, undefined])) }, true);
  };
  return (
    <details id={name} class="part" open={isOpen} onToggle={onToggle}>
      <summary>
        <h2>{title}</h2> {hint}
      </summary>
      {isOpen && children}
    </details>
  );
}
