// The page's address holds the whole view, so that it can be passed on and Back works.

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Range } from "../../query/cell-source.js";

/** New values for some parameters. Undefined takes one away. */
export type Change = Record<string, string | undefined>;

export const NO_RANGE: Change = {
  from: undefined,
  to: undefined,
  last: undefined,
  marker: undefined,
  points: undefined,
};
/** The parameters that choose which events are listed. */
export const EVENT_FILTER = ["cell", "label", "prediction", "id"];

export const parameter = (name: string): string | undefined =>
  new URLSearchParams(location.search).get(name) ?? undefined;

/** Draws the component again whenever the address changes. */
export function useAddress(): void {
  const [, setSearch] = useState(location.search);
  useEffect(() => {
    const onChange = (): void => setSearch(location.search);
    addEventListener("popstate", onChange);
    return () => removeEventListener("popstate", onChange);
  }, []);
}

/** The address of this view, or of another that `search` gives, with some changes. The time zone is kept. */
export function addressWith(change: Change, search = location.search): string {
  const query = new URLSearchParams(search);
  for (const [name, value] of Object.entries({ tz: parameter("tz"), ...change })) {
    if (value === undefined) query.delete(name);
    else query.set(name, value);
  }
  return `?${query}`;
}

export function rangeChange({ from, to }: Range): Change {
  return { ...NO_RANGE, from: new Date(from).toISOString(), to: new Date(to).toISOString() };
}

/** Shows another view. One that `replaces` this is no step for Back. */
export function go(search: string, replaces = false): void {
  if (search === location.search) return;
  history[replaces ? "replaceState" : "pushState"](null, "", location.origin + location.pathname + search);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const change = (changes: Change, replaces?: boolean): void => go(addressWith(changes), replaces);

/** The parameters that choose a range, slices and a figure, and any `more`, as the monitor takes them. */
export function question(...more: string[]): string {
  const names = ["from", "to", "last", "marker", "weight", "metric", ...more];
  const all = [...new URLSearchParams(location.search)];
  return `${new URLSearchParams(all.filter(([name]) => names.includes(name) || name.startsWith("slice.")))}`;
}

interface LinkProps {
  to: string;
  /** Whether it leads to the top of the page, as it does from far down it. */
  isToTop?: boolean;
  title?: string;
  children: ComponentChildren;
}

/** A link to another view. It opens in place, unless the reader asks for a new tab. */
export function Link({ to, isToTop, title, children }: LinkProps): VNode {
  const onClick = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    getSelection()?.removeAllRanges();
    go(to);
    if (isToTop) document.getElementById("view")?.scrollIntoView();
  };
  return (
    <a href={to} title={title} onClick={onClick}>
      {children}
    </a>
  );
}
