// Small pieces that several panels use.

import type { ComponentChildren, VNode } from "preact";
import { figureText, intervalText } from "../../../render/format.js";
import type { Panel } from "../../../render/panel.js";
import type { Basis, Measured } from "../shapes.js";
import type { Remote } from "./remote.js";

/** A figure to three places or, if it is small, to two digits. */
export const valueText = (value = NaN): string =>
  value !== 0 && Math.abs(value) < 0.01 ? value.toPrecision(2) : figureText(value);

export function rangeText(figure: Measured | undefined): string {
  return figure && intervalText(figure) ? `${valueText(figure.lower)} to ${valueText(figure.upper)}` : "";
}

/** How far a figure has moved; "" when either is unknown. */
export function changeText(now: Measured | undefined, before: Measured | undefined): string {
  const change = (now?.value ?? NaN) - (before?.value ?? NaN);
  const size = Math.abs(change);
  return Number.isNaN(change)
    ? ""
    : `${change < 0 ? "−" : "+"}${(now?.value ?? 1) < 0.01 ? valueText(size) : figureText(size)}`;
}

/** A figure with its interval beside it. */
export function WithInterval({ figure }: { figure: Measured | undefined }): VNode {
  const range = rangeText(figure);
  return (
    <>
      {valueText(figure?.value)} {range && <span class="soft">({range})</span>}
    </>
  );
}

const BASES: Record<Basis, string> = {
  settled: "Its labels have had their time to come.",
  provisional: "Labels are still to come, so it may change.",
  weighted: "Its events do not all count the same.",
  withheld: "It would be biased, so it is not given.",
};

/** What some figures rest on. */
export function Badges({ basis }: { basis: readonly Basis[] }): VNode {
  return (
    <>
      {basis.map((each) => (
        <span key={each} class={`badge ${each}`} title={BASES[each]}>
          {each}
        </span>
      ))}
    </>
  );
}

/** Why what the reader has just asked for was not done. */
export function Fault({ text }: { text: string | false | undefined }): VNode | null {
  return text ? (
    <p class="bad" role="alert">
      {text}
    </p>
  ) : null;
}

export function Cautions({ texts = [] }: { texts?: readonly string[] }): VNode {
  return (
    <>
      {texts.map((text, k) => (
        <p key={k} class="caution">
          {text}
        </p>
      ))}
    </>
  );
}

interface CardProps extends Pick<Panel, "title" | "isWide"> {
  note?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, isWide, note, children }: CardProps): VNode {
  return (
    <section class={isWide ? "wide" : undefined} aria-label={title}>
      <h2>{title}</h2>
      {children}
      {note && (
        <p>
          <small>{note}</small>
        </p>
      )}
    </section>
  );
}

/** What lets a table scroll, by keyboard too. */
export const scrolling = (title: string): object => ({
  class: "scroll",
  tabIndex: 0,
  role: "group",
  "aria-label": `${title} table`,
});

/** Panels that the monitor has drawn. Its `html` template has escaped every name in them. */
export function Drawn({ panels }: { panels: readonly Panel[] }): VNode {
  return (
    <>
      {panels.map((panel) => (
        <Card key={panel.title} {...panel}>
          <div {...(panel.isTable && scrolling(panel.title))} dangerouslySetInnerHTML={{ __html: panel.body }} />
        </Card>
      ))}
    </>
  );
}

/** Fades what is not the answer to the view that the address has. */
export function Faded({ remote, children }: { remote: Remote<unknown>; children: ComponentChildren }): VNode {
  return (
    <div
      class={remote.isOutdated || remote.isLate || remote.failure ? "wide stale" : "wide"}
      aria-busy={remote.isOutdated}
    >
      {children}
    </div>
  );
}
