// What every page has: its header, its title, and word of a monitor that does not answer.

import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { counted, nameText } from "../../../render/format.js";
import type { Health } from "../shapes.js";
import { addressWith, change, Link, parameter } from "./address.js";
import { Choice, type Option } from "./choice.js";
import { type Failure, REBUILDING, type Remote } from "./remote.js";
import { useSelecting } from "./selection.js";
import { chosenZone, instantText, OWN_ZONE } from "./times.js";

/** What is wrong with a model, in words that change only when that does. */
function troubles({ name, alarms, isDead }: Health): string[] {
  const rules = [...new Set(alarms.map(({ rule }) => rule))];
  return [...rules.map((rule) => `Alert on ${name}: ${rule}.`), ...(isDead ? [`The feed of ${name} is dead.`] : [])];
}

export function Refused({ failure: { status, message }, at }: { failure: Failure; at?: number }): VNode {
  const since = at !== undefined && ` What is shown is from ${instantText(at)}.`;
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
    [REBUILDING]: (
      <>
        <b>One moment.</b> {message}
        {since}
      </>
    ),
  };
  return (
    <p class={status === REBUILDING ? "caution calm refused" : "caution alarm refused"}>
      {advice[status] ?? (
        <>
          <b>The monitor has a fault.</b> {message}
          {since}
        </>
      )}
    </p>
  );
}

/** The reader's zone, UTC, and those of the models. */
function ZoneChoice({ models }: { models: readonly Health[] }): VNode {
  const zones = new Set([OWN_ZONE, "UTC", ...models.flatMap(({ timeZone }) => timeZone ?? [])]);
  return (
    <Choice
      label="Times in"
      value={chosenZone()}
      options={Array.from(zones, (zone): Option => [zone, zone])}
      onChoose={(zone) => change({ tz: zone === OWN_ZONE ? undefined : zone })}
    />
  );
}

/** Why what is shown is not live, if it is not. The first of the requests is the page's own. */
function delayOf(remotes: readonly Remote<unknown>[]): string | undefined {
  const shown = remotes.filter(({ data }) => data !== undefined);
  const stale = shown.find(({ isLate, failure }) => isLate || failure);
  if (remotes.some(({ failure }) => failure?.status === REBUILDING)) return "Rebuilding";
  if (shown.some(({ isOutdated }) => isOutdated)) return "Loading: the faint figures are of the last view";
  if (stale?.at !== undefined) return `Stale: the faint figures are from ${instantText(stale.at)}`;
  if (remotes.some(({ isLate }) => isLate)) return "Loading";
  return remotes[0].latest || remotes[0].failure ? undefined : "Connecting";
}

interface FrameProps {
  name: string;
  /** The request that shows whether the monitor is there, and then those of the figures. */
  remotes: readonly Remote<unknown>[];
  /** The models that the title and the live region tell of. */
  models: readonly Health[];
  controls?: ComponentChildren;
  children: ComponentChildren;
}

export function Frame({ name, remotes, models, controls, children }: FrameProps): VNode {
  const [{ failure, at, isLate }] = remotes;
  const all = models.flatMap(troubles);
  const isDown = failure !== undefined && failure.status !== 404 && failure.status !== REBUILDING;
  const prefix = isDown ? "Disconnected · " : all.length > 0 ? `🔴 ${counted(all.length, "alert")} · ` : "";
  const whole = name && nameText(name, Infinity);
  const title = `${prefix}${whole && `${whole} · `}metricfold`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  const calm = useSelecting() ? "Paused while text is selected" : "Live";
  const delay = delayOf(remotes);
  return (
    <>
      <header>
        <Link to={addressWith({}, "")}>metricfold</Link>
        {controls}
        <ZoneChoice models={models} />
        <span id="link" class={isDown ? "bad" : delay ? "soft" : "good"}>
          {isDown ? (failure.status === 401 ? "Signed out" : "Disconnected") : (delay ?? calm)}
        </span>
      </header>
      <main>
        <h1>{whole || "Models"}</h1>
        <div class="unseen" role="alert">
          {isDown ? "The page has lost the monitor." : all.join(" ")}
        </div>
        {failure && <Refused failure={failure} at={at} />}
        {failure?.status !== 404 && <div class={failure || isLate ? "stale" : undefined}>{children}</div>}
      </main>
    </>
  );
}
