// What another threshold would have given. It is worked out here, from the same events as the matrix.

import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { concat } from "../../../histogram/bins.js";
import {
  bestThreshold,
  type ConfusionAt,
  confusionAt,
  followsThreshold,
  plainestThreshold,
  scoreBins,
} from "../../../metrics/curves.js";
import { parseGoal } from "../../../metrics/goal-text.js";
import { cautiousBins } from "../../../metrics/overlaps.js";
import { precision, recall } from "../../../metrics/ratios.js";
import { countText, figureText } from "../../../render/format.js";
import type { Scored } from "../shapes.js";
import { change, parameter } from "./address.js";
import { Choice } from "./choice.js";
import { Card } from "./parts.js";
import { opening } from "./section.js";

/** The ways to choose: how the address writes each, its name, what its number is, and that number at first. */
const WAYS = [
  { prefix: "", name: "Its value", label: "Threshold", first: undefined },
  { prefix: "recall>=", name: "A recall", label: "Least recall", first: "0.9" },
  { prefix: "precision>=", name: "A precision", label: "Least precision", first: "0.9" },
  { prefix: "cost=1:", name: "A cost", label: "False positives that one miss is worth", first: "20" },
  { prefix: "f1", name: "The best F1", label: undefined, first: "" },
];

/** The threshold that some text asks for, or why there is none. */
function thresholdFor(bins: Float64Array, text: string): number | string {
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  const goal = parseGoal(text);
  if (!goal) return "Give a number: from 0 to 1 for a recall or a precision, and above 0 for a cost.";
  const best = bestThreshold(bins, goal);
  return best ? plainestThreshold(bins, best.threshold) : "No threshold reaches that in this view.";
}

/** The scores that the slider stops at: wherever another hundredth of the positives, or of the negatives, has been passed. */
function stopsOf(bins: Float64Array): number[] {
  const all = scoreBins(bins);
  const sides = ["negative", "positive"] as const;
  const steps = sides.map((side) => all.reduce((sum, bin) => sum + bin[side], 0) / 100);
  let passed = [Infinity, Infinity];
  return all.flatMap((bin) => {
    const isStop = passed.some((weight, k) => weight > 0 && weight >= steps[k]);
    passed = sides.map((side, k) => (isStop ? 0 : passed[k]) + bin[side]);
    return isStop ? bin.least : [];
  });
}

/** At the threshold in use, the decisions that were made place the events that the bins cannot. */
function countsAt(bins: Float64Array, { threshold, decisions, unscored }: Scored, at: number): ConfusionAt {
  const counts = confusionAt(bins, at);
  if (at === threshold && followsThreshold(decisions, counts)) return { ...decisions, unplaced: 0 };
  return { ...counts, unplaced: counts.unplaced + unscored };
}

function Counts({ counts }: { counts: ConfusionAt }): VNode {
  const cells = { tp: "true positives", fp: "false positives", fn: "false negatives", tn: "true negatives" };
  const shown = [
    ["precision", "precision", figureText(precision(counts))],
    ["recall", "recall", figureText(recall(counts))],
    ...Object.entries(cells).map(([cell, name]) => [cell, name, countText(counts[cell as keyof typeof cells])]),
    ...(counts.unplaced > 0 ? [["unplaced", "not placed", countText(counts.unplaced)]] : []),
  ];
  return (
    <dl id="counts">
      {shown.map(([id, name, text]) => (
        <div key={id}>
          <dt>{name}</dt>
          <dd id={id}>{text}</dd>
        </div>
      ))}
    </dl>
  );
}

/** All the thresholds that are tried in a view are one step for Back. */
const choose = (threshold: string | undefined): void =>
  change({ ...opening("thresholds"), threshold }, parameter("threshold") !== undefined);

export function Threshold({ scored }: { scored: Scored }): VNode {
  const [bins, pieces, stops] = useMemo(() => {
    const detailed = { bins: Float64Array.from(scored.bins), loose: Float64Array.from(scored.loose) };
    const cautious = cautiousBins(detailed);
    return [cautious, concat([detailed.bins, detailed.loose]), stopsOf(cautious)] as const;
  }, [scored.bins, scored.loose]);
  /** What is being typed or slid, which enters the address once it is done. */
  const [draft, setDraft] = useState<{ text: string; search: string }>();
  const text = draft?.search === location.search ? draft.text : (parameter("threshold") ?? String(scored.threshold));
  const way = WAYS.findLast(({ prefix }) => text.startsWith(prefix)) ?? WAYS[0];
  const threshold = useMemo(() => thresholdFor(bins, text), [bins, text]);
  const counts = typeof threshold === "number" ? countsAt(pieces, scored, threshold) : undefined;
  const slid = counts ? (threshold as number) : scored.threshold;
  const handlers = (textOf: (value: string) => string): object => ({
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
      setDraft({ text: textOf(currentTarget.value), search: location.search }),
    onChange: ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
      choose(textOf(currentTarget.value));
      setDraft(undefined);
    },
  });
  const note = [
    `The model's own is ${scored.threshold}. Nothing here changes it.`,
    counts?.unplaced &&
      "Events that are not placed have no score, or one so near the threshold that the histogram cannot tell its side.",
  ];
  return (
    <Card title="Another threshold" isWide note={note.filter(Boolean).join(" ")}>
      <div class="controls">
        <Choice
          label="Choose by"
          value={way.prefix}
          options={WAYS.map(({ prefix, name }) => [prefix, name])}
          onChoose={(chosen) =>
            choose(chosen ? chosen + WAYS.find(({ prefix }) => prefix === chosen)?.first : undefined)
          }
        />
        {way.label && (
          <label>
            <span>{way.label}</span>
            <input
              inputMode="decimal"
              value={text.slice(way.prefix.length)}
              {...handlers((typed) => way.prefix + typed)}
            />
          </label>
        )}
        <output id="chosen">
          {threshold === Infinity
            ? "Flag nothing: that is cheapest."
            : counts
              ? `Positive from ${threshold} up.`
              : threshold}
        </output>
      </div>
      <input
        type="range"
        aria-label="Slide the threshold"
        aria-valuetext={String(slid)}
        max={stops.length - 1}
        value={stops.filter((stop) => stop < slid).length}
        {...handlers((place) => String(plainestThreshold(bins, stops[+place])))}
      />
      {counts && <Counts counts={counts} />}
    </Card>
  );
}
