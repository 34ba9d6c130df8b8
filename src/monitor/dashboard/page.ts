import { readFile } from "node:fs/promises";
import { html, Markup } from "../../render/markup.js";
import { STYLES } from "../../render/styles.js";

const MORE_STYLES = `
[hidden] { display: none !important; }
header { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 16px; margin-bottom: 12px; }
select, button { font: inherit; color: inherit; background: var(--card); border: 1px solid var(--rule); border-radius: 6px; padding: 6px 10px; max-width: 70vw; }
#link { margin-left: auto; font-weight: 600; color: var(--good); }
#link.down, .firing b, .dead { color: var(--bad); }
.stale #model-view { opacity: .45; }
.firing, .dead { border-left-color: var(--bad); }
pre { padding: 12px; background: var(--page); border-radius: 6px; white-space: pre-wrap; overflow-wrap: anywhere; }
#slider, #top .panels { margin-bottom: 12px; }
#slider input { width: 100%; height: 28px; margin: 0; accent-color: #3b7dd8; }
#counts { display: grid; grid-template-columns: repeat(auto-fit, minmax(110px, 1fr)); gap: 8px; margin: 8px 0 0; font-variant-numeric: tabular-nums; }
#counts dd { margin: 0; font-size: 20px; }
#counts dt { color: var(--soft); font-size: 13px; }
main h2.part { margin: 20px 0 8px; font-size: 17px; }
`;

const COUNTS = {
  tp: "true positives",
  fp: "false positives",
  fn: "false negatives",
  tn: "true negatives",
  precision: "precision",
  recall: "recall",
  unplaced: "not placed",
};

/** The page may load its own script and talk to its own monitor, and nothing else. */
export const PAGE_POLICY =
  "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

/** The dashboard before its script has filled it. Its URLs are relative, so it works under a proxy's prefix. */
export const PAGE = html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>metricfold</title><link rel="icon" href="data:,"><style>${new Markup(STYLES + MORE_STYLES)}</style><script type="module" src="dashboard.js"></script></head>
<body><header><h1>metricfold</h1><label id="picker" hidden>Model <select id="model"></select></label><span id="link" role="status">Connecting</span></header>
<main>
<section id="welcome" hidden><h2>No events yet</h2><p>Send one, and this page will follow. If the monitor has a token, add <code>-H "Authorization: Bearer $METRICFOLD_TOKEN"</code>.</p><pre id="curl"></pre><button id="copy" type="button">Copy</button></section>
<div id="model-view" hidden><div id="top"></div>
<section id="slider" hidden><h2><label for="threshold">Had the threshold been</label> <output id="threshold-value" for="threshold"></output></h2>
<input id="threshold" type="range"><dl id="counts">${Object.entries(COUNTS).map(([id, name]) => html`<div><dt>${name}</dt><dd id="${id}"></dd></div>`)}</dl></section>
<div id="rest"></div></div>
</main></body></html>`.text;

/** The page's script, as the build made it. */
export function clientScript(): Promise<string> {
  return readFile(new URL("./browser/client.js", import.meta.url), "utf8");
}
