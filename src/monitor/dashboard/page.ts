import { readFile } from "node:fs/promises";
import { html, Markup } from "../../render/markup.js";
import { STYLES } from "../../render/styles.js";

/** The page may load its own script and styles and talk to its own monitor, and nothing else. */
export const PAGE_POLICY =
  "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

function page(head: Markup, body: Markup): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>metricfold</title><link rel="icon" href="data:,"><style>${new Markup(STYLES)}</style>${head}</head>
<body>${body}</body></html>`.text;
}

/** The dashboard before its script has filled it. Its URLs are relative, so it works under a proxy's prefix. */
export const PAGE = page(
  html`<link rel="stylesheet" href="dashboard.css"><script defer src="dashboard.js"></script>`,
  html`<div id="app"></div><noscript>The dashboard needs JavaScript.</noscript>`,
);

/** What a browser is shown in its place. */
export function refusalPage(title: string, advice: string): string {
  return page(
    html``,
    html`<main><h1>${title}</h1><p class="caution">${advice}</p><p><a href="">Try again</a></p></main>`,
  );
}

/** The page's script or styles, as the build bundled them. */
export function bundled(extension: "js" | "css"): Promise<string> {
  return readFile(new URL(`./browser/main.${extension}`, import.meta.url), "utf8");
}
