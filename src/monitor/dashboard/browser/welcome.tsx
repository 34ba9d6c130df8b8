import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Heading } from "../shapes.js";
import { Card } from "./parts.js";
import { modelUrl } from "./remote.js";

const FIELDS = {
  binary: "a label, and a score or a prediction",
  multiclass: "a label, and a prediction or scores by class",
  multilabel: "a list of labels, and a list of predictions or scores by class",
};

/** How to send a first event. The line goes to a model of its own, since a made-up event would spoil a real one. */
export function Welcome({ sample, model }: { sample: string; model?: Heading }): VNode {
  const line = useRef<HTMLPreElement>(null);
  const url = modelUrl(sample, "events").replaceAll("'", "%27");
  const copy = (): void => {
    // A page on plain HTTP has no clipboard unless it is on loopback, so the line is selected as well.
    if (line.current) getSelection()?.selectAllChildren(line.current);
    navigator.clipboard?.writeText(line.current?.textContent ?? "");
  };
  return (
    <Card title={model ? "Nothing has been counted yet" : "No models yet"}>
      {model && (
        <p>
          POST its events to <code>{modelUrl(model.name, "events")}</code>. Each needs {FIELDS[model.task]}. One whose
          label comes later has an id in its place.
        </p>
      )}
      <p>
        To try the monitor, this sends two made-up events to a new model called “{sample}”. If the monitor has a token,
        add <code>-H "Authorization: Bearer $METRICFOLD_TOKEN"</code>.
      </p>
      <pre id="curl" ref={line}>{`curl '${url}' -d '[{"label":1,"score":0.9},{"label":0,"score":0.2}]'`}</pre>
      <button type="button" onClick={copy}>
        Copy
      </button>
    </Card>
  );
}
