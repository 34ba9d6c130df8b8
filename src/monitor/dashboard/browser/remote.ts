// Asking the monitor. The page polls, since a browser allows a site only six open streams in all of its tabs.

import { useEffect, useRef, useState } from "preact/hooks";
import { useSelecting } from "./selection.js";

/** The least rest between two requests, in a tab that is in view and in one that is not. */
const REST = { shown: 1500, hidden: 10_000 };
/** A slow answer earns a rest of this many times its length, so that open pages cannot crowd out events. */
const REST_FACTOR = 8;
/** A range such as the last hour moves on even while no event comes. An older answer is stale. */
const MAX_AGE = 30_000;
/** Past this long with no answer, what is shown is stale. */
const PATIENCE = 5000;
const TIMEOUT = { status: 8000, figures: 60_000 };

/** Without any credentials in the page's own address, which fetch refuses. */
export const BASE = new URL(".", location.origin + location.pathname).href;

const changes = new EventTarget();
/** How many changes this page has made in the monitor. */
let changeCount = 0;
changes.addEventListener("change", () => changeCount++);

export const modelUrl = (name: string, route: string): string =>
  `${BASE}v1/models/${encodeURIComponent(name)}/${route}`;

/** Why there is no answer. The status is 0 when the monitor could not be reached. */
export interface Failure {
  status: number;
  message: string;
}

/** The status of a model whose figures are being rebuilt. */
export const REBUILDING = 503;

/** What is known of something that the monitor has. */
export interface Remote<T> {
  /** What to show. While text is selected it stays as it was. */
  data?: T;
  latest?: T;
  /** When the latest came. */
  at?: number;
  /** Whether `data` answers an earlier question, while the answer to this one is awaited. */
  isOutdated: boolean;
  /** Whether a newer answer has been awaited for long. */
  isLate?: boolean;
  failure?: Failure;
}

/** An answer has an `age` if a busy monitor made it earlier, for this page or another. */
type Answer<T> = { data: T; age?: number } | { failure: Failure };

/** One request. A null in its answer is NaN, since that is how JSON carries an undefined figure. */
export async function ask<T>(url: string, request?: RequestInit): Promise<Answer<T>> {
  try {
    const headers = { accept: "application/json", ...request?.headers };
    const response = await fetch(url, { ...request, headers, cache: "no-store" });
    const age = response.headers.get("age");
    const body = JSON.parse((await response.text()) || "{}", (_, value) => value ?? NaN);
    if (request?.method) changes.dispatchEvent(new Event("change"));
    if (!response.ok) return { failure: { status: response.status, message: body.error } };
    return { data: body, age: age === null ? undefined : 1000 * Number(age) };
  } catch {
    return { failure: { status: 0, message: "The monitor does not answer." } };
  }
}

/** Waits for some time, or until the page has changed something in the monitor. */
function sleep(milliseconds: number): Promise<unknown> {
  const signal = AbortSignal.timeout(Math.ceil(milliseconds));
  return new Promise((resolve) => {
    signal.onabort = resolve;
    changes.addEventListener("change", resolve, { signal });
  });
}

/** Keeps the answer at a URL fresh. With a `version`, it is asked again only once that has changed, and the tab is in view. */
export function useRemote<T>(url: string | undefined, version?: string): Remote<T> {
  const [state, setState] = useState<{ url?: string; data?: T; at?: number; isLate?: boolean; failure?: Failure }>({});
  const wanted = useRef(version);
  wanted.current = version;
  useEffect(() => {
    const left = new AbortController();
    const poll = async (): Promise<void> => {
      for (let seenChanges = -1; url !== undefined && !left.signal.aborted; ) {
        // An earlier answer will do, unless this is a click or follows a change.
        const headers = seenChanges === changeCount ? { "cache-control": "max-stale" } : undefined;
        seenChanges = changeCount;
        const [began, asked] = [performance.now(), wanted.current];
        const timeout = AbortSignal.timeout(asked === undefined ? TIMEOUT.status : TIMEOUT.figures);
        const late = setTimeout(() => setState((old) => ({ ...old, isLate: true })), PATIENCE);
        const answer = await ask<T>(url, { headers, signal: AbortSignal.any([left.signal, timeout]) });
        clearTimeout(late);
        if (left.signal.aborted) return;
        const hasData = "data" in answer;
        const age = hasData ? answer.age : undefined;
        setState((old) => ({
          ...(hasData ? { at: Date.now() - (age ?? 0) } : old.url === url && old),
          url,
          isLate: (age ?? 0) > MAX_AGE,
          ...answer,
        }));
        const earned = hasData ? REST_FACTOR * (performance.now() - began) : 0;
        await sleep(Math.max(document.hidden ? REST.hidden : REST.shown, asked === undefined ? earned / 2 : earned));
        const isFresh = (): boolean =>
          age === undefined && wanted.current === asked && performance.now() < began + MAX_AGE;
        while (hasData && asked !== undefined && !left.signal.aborted && (document.hidden || isFresh()))
          await sleep(100);
      }
    };
    poll();
    return () => left.abort();
  }, [url]);

  const shown = useRef(state);
  if (!useSelecting() || shown.current.url !== state.url || !shown.current.data) shown.current = state;
  const isOutdated = state.url !== url;
  return {
    data: shown.current.data,
    latest: state.data,
    at: state.at,
    isOutdated,
    isLate: state.isLate,
    failure: isOutdated ? undefined : state.failure,
  };
}
