// What a model's owner is told above its figures.

import { DAY } from "../../base/calendar.js";
import { showList } from "../../base/errors.js";
import { counted, durationText, nameText, percentText } from "../../render/format.js";
import type { CheckedStatus, ModelStatus } from "../query/status.js";
import { claimOn, subjectText, viewOf } from "../receivers/message.js";
import { QUIET } from "../rules/alert-state.js";
import type { ModelView } from "../runtime/model-runner.js";
import type { SourceStatus } from "../sources/source-reader.js";
import type { Alarm, Health, Notice } from "./shapes.js";

/** A rejected record matters for this long. */
const REJECTION_MATTERS = DAY;
/** Labels that find no prediction matter from this share of all labels up. */
const STRAY_LABELS = 0.1;
/** The most failing figures that are sent. */
const MAX_ALARMS = 200;

export const ago = (time: number, now: number): string =>
  now - time < 2000 ? "just now" : `${durationText(now - time)} ago`;

function rejectedNotice({ rejected, rejections, lastHeard, coverage }: ModelStatus, now: number): Notice[] {
  const isAll = lastHeard === null && coverage.waiting.labels === 0;
  const recent = rejections.filter(({ time }) => isAll || now - time < REJECTION_MATTERS);
  if (rejected === 0 || !(isAll || recent.length > 0)) return [];
  const reasons = recent.map(
    ({ type, count, time, message }) =>
      `${counted(count, type.slice(0, -1))}, last ${ago(time, now)}: ${nameText(message, 400)}`,
  );
  const text = `${counted(rejected, "record")} could not be counted.`;
  return [
    {
      title: isAll ? "Every record has been rejected." : "Records are being rejected.",
      text,
      tone: isAll ? "grave" : undefined,
      reasons,
    },
  ];
}

function labelNotices({ count, traffic, coverage, lastHeard }: ModelStatus): Notice[] {
  const stray = coverage.waiting.labels + coverage.unmatched.labels;
  if (lastHeard === null) return [];
  const notices: Notice[] = [];
  if (count === 0 && traffic.count > 0) {
    const text = `${counted(traffic.count, "prediction")} came, and none has a label. ${counted(coverage.waiting.predictions, "waits", "wait")} for one.`;
    notices.push({ title: "No labels yet.", text });
  }
  if (stray > STRAY_LABELS * (stray + coverage.labelled)) {
    const text = `${counted(stray, "label")}, ${percentText(stray / (stray + coverage.labelled))} of those sent by id, found no prediction so far. Are the ids spelled alike?`;
    notices.push({ title: "Labels are not being matched.", text });
  }
  return notices;
}

function sourceNotices(sources: readonly SourceStatus[]): Notice[] {
  return sources.flatMap(({ name, error, trimmed }): Notice[] => {
    const lost = `The broker dropped ${counted(trimmed, "entry", "entries")} of ${nameText(name)} before they were read, so the figures lack them.`;
    return [
      ...(error === null
        ? []
        : [
            {
              title: "A source stands still.",
              text: `${nameText(name)}: ${nameText(error, 600)}`,
              tone: "grave" as const,
            },
          ]),
      ...(trimmed > 0 ? [{ title: "Entries were trimmed.", text: lost }] : []),
    ];
  });
}

/** Why figures have just moved, or are about to. */
function correctionNotices({ corrections, model: { now } }: ModelView, { rebuilding }: ModelStatus): Notice[] {
  const made = corrections.map(
    ({ kind, how, count, time }) =>
      `${counted(count, kind.slice(0, -1))} ${count === 1 ? "was" : "were"} ${how} ${ago(time, now)}.`,
  );
  return [
    rebuilding && {
      title: "Figures are being rebuilt.",
      text: `${rebuilding.done} of ${rebuilding.total} spans are done.`,
    },
    made.length > 0 && { title: "The figures follow a correction.", text: made.join(" ") },
  ].flatMap((notice) => (notice ? { ...notice, tone: "calm" } : []));
}

function alarmsOf({ model: { name, now }, rules }: ModelView): Alarm[] {
  return rules
    .failures()
    .slice(0, MAX_ALARMS)
    .map((failure) => {
      const { rule, key, slice, onset, backfilled: isBackfill = false, start = onset, end = start } = failure;
      const view = viewOf(name, { ...failure, start: onset });
      const isSilenced = rules.silences.holds(now, rule, key);
      return {
        rule,
        key,
        isSilenced,
        subject: subjectText(failure),
        claim: claimOn(failure, true),
        slice,
        onset,
        span: start < onset ? end - start : undefined,
        isBackfill,
        view,
      };
    });
}

/** A model's alerts, and what is wrong with its feed or its config. */
export async function healthOf(view: ModelView, status: CheckedStatus): Promise<Health> {
  const { model, rules, sources } = view;
  const { name, now } = model;
  const { lastHeard, quiet, shards, timeZone } = status;
  const isPaged = rules.alerts.some((alert) => alert.metric === QUIET && alert.status === "firing");
  const isDead = isPaged || (quiet && lastHeard !== null);
  const silence =
    lastHeard === null ? "No prediction has ever been counted." : `The last prediction came ${ago(lastHeard, now)}.`;
  const silent = isDead ? [] : shards.filter((shard) => shard.quiet).map((shard) => shard.name);
  const notices: Notice[] = [
    ...rules.alerts.flatMap(({ name: rule, blind, reason = "" }) =>
      blind
        ? { title: `The rule ${nameText(rule, 120)} is blind.`, text: nameText(reason, 600), tone: "grave" as const }
        : [],
    ),
    ...sourceNotices(sources),
    ...rejectedNotice(status, now),
    ...(isDead ? [{ title: "The feed is dead.", text: silence, tone: "grave" as const }] : []),
    ...status.findings.map(({ code, message }) => ({
      title: code === "unpredicted-labels" ? "Labels, but no predictions." : "Check the input.",
      text: nameText(message, 600),
    })),
    ...labelNotices(status),
    ...(silent.length > 0 ? [{ title: "Replicas are quiet.", text: `Nothing comes from ${showList(silent)}.` }] : []),
    ...[...rules.warnings, ...(await model.warnings())].map((text) => ({
      title: "Warning.",
      text: nameText(text, 600),
    })),
    ...correctionNotices(view, status),
  ];
  return { name, now, timeZone, alarms: alarmsOf(view), silences: rules.silences.activeAt(now), isDead, notices };
}
