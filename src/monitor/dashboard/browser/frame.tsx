// What every page has: its header, its title, and word of a monitor that does not answer.

import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { counted, nameText } from "../../../render/format.js";
import type { Health } from "../shapes.js";
import { addressWith, change, Link, parameter } from "./address.js";
import { type Failure, type Remote, useSelecting } from "./remote.js";
import { instantText, isUtc } from "./times.js";

/** What is wrong with a model, in words that change only when that does. */
function troubles({ name, alarms, isDead }: Health): string[] {
  const rules = [...new Set(alarms.map(({ rule }) => rule))];
  return [...rules.map((rule) => `Alert on ${name}: ${rule}.`), ...(isDead ? [`The feed of ${name} is dead.`] : [])];
}

export function Refused({ failure: { status, message }, at }: { failure: Failure; at?: number }): VNode {
  const since = at !== undefined && ` What is shown is from ${instantText(at - (at % 1000))}.`;
  const model = parameter("model") ?? "";
  const advice: Record<number, ComponentChildren> = {
    0: (
      <>
        <b>{message}</b> The page keeps trying.{since}
      </>
    ),
    400: (
      <>
        <b>This view cannot be shown.</b> {message} <Link to={addressWith({ model }, "")}>Start afresh</Link>.
      </>
    ),
    401: (
      <>
        <b>This monitor now needs a token.</b> <a href={location.search}>Sign in</a>, with its METRICFOLD_TOKEN as the
        password and any user name.{since}
      </>
    ),
    404: (
      <>
        <b>There is no such model as “{nameText(model, 200)}”.</b> <Link to={addressWith({}, "")}>See all models</Link>.
      </>
    ),
  };
  return (
    <p class="caution alarm refused">
      {advice[status] ?? (
        <>
          <b>The monitor has a fault.</b> {message}
          {since}
        </>
      )}
    </p>
  );
}

interface FrameProps {
  name: string;
  /** The request that shows whether the monitor is there. */
  remote: Remote<unknown>;
  /** The models that the title and the live region tell of. */
  models: readonly Health[];
  isLoading?: boolean;
  controls?: ComponentChildren;
  children: ComponentChildren;
}

export function Frame({
  name,
  remote: { failure, at, latest },
  models,
  isLoading,
  controls,
  children,
}: FrameProps): VNode {
  const all = models.flatMap(troubles);
  const isDown = failure !== undefined && failure.status !== 404;
  const prefix = isDown ? "Disconnected · " : all.length > 0 ? `🔴 ${counted(all.length, "alert")} · ` : "";
  const title = `${prefix}${name && `${nameText(name)} · `}metricfold`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  const calm = useSelecting() ? "Paused while text is selected" : "Live";
  const waiting = isLoading ? "Loading: the faint figures are of the last view" : !latest && !failure && "Connecting";
  return (
    <>
      <header>
        <h1>
          <Link to={addressWith({}, "")}>metricfold</Link>
        </h1>
        {controls}
        <label>
          <input type="checkbox" checked={isUtc()} onChange={() => change({ tz: isUtc() ? undefined : "utc" })} /> UTC
        </label>
        <span id="link" class={isDown ? "bad" : waiting ? "soft" : "good"}>
          {isDown ? (failure.status === 401 ? "Signed out" : "Disconnected") : waiting || calm}
        </span>
      </header>
      <main>
        <div class="unseen" role="alert">
          {isDown ? "The page has lost the monitor." : all.join(" ")}
        </div>
        {failure && <Refused failure={failure} at={isDown ? at : undefined} />}
        {failure?.status !== 404 && <div class={isDown ? "stale" : undefined}>{children}</div>}
      </main>
    </>
  );
}
