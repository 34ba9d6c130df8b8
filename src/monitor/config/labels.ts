// Labels that a rule or a receiver adds to its alerts, for Alertmanager to route by.

import * as v from "valibot";

const MAX_LABELS = 50;

const LabelName = v.pipe(
  v.string(),
  v.regex(/^(?!__)[a-zA-Z_]\w{0,255}$/, "expected a label's name: letters, digits and _"),
  v.regex(/^(?!(alertname|model|metric|notice|slice|slice_.*)$)/, "the monitor sets this label itself"),
);

export const Labels = v.pipe(
  v.record(LabelName, v.pipe(v.string("expected text"), v.maxLength(1000)), "expected an object of names and texts"),
  v.maxEntries(MAX_LABELS),
);

export type Labels = v.InferOutput<typeof Labels>;
