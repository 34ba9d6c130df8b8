// The report of a run that its findings have stopped. It has no figure.

import { printable } from "./format.js";
import { page } from "./html-report.js";
import { bullets, code } from "./markdown.js";
import { html } from "./markup.js";

const HEADING = "FAILED, with no figures: the input looks wrong";

/** That report as a page. `reasons` are sentences. */
export function stoppedPage(title: string, reasons: readonly string[]): string {
  const lines = reasons.map((text) => html`<p>${printable(text)}</p>`);
  return page(title, [], html`<section class="verdicts alarm"><h2>${HEADING}</h2>${lines}</section>`);
}

/** The same in GitHub's Markdown. */
export function stoppedMarkdown(title: string, reasons: readonly string[]): string {
  return `### ${code(title)}\n\n**${HEADING}**\n\n${bullets(reasons)}\n`;
}
