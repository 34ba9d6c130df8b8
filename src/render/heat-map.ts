// A confusion matrix. A cell's shade is its share of its row, so that a rare class shows as well as a common one.

import { svg } from "./chart.js";
import { MISTAKE, NEUTRAL } from "./colours.js";
import { countText, nameText, percentText } from "./format.js";
import { html, type Markup } from "./markup.js";
import { distinctNames } from "./names.js";
import type { Matrix } from "./tables.js";

/** About how wide a character is in a picture. */
const CHARACTER = 7.5;
/** Up to this many classes, a cell has room for its share. */
const MAX_ROOMY = 4;
const MAX_LABEL = 24;

/** The colour of a cell, with its strength. */
function shadeOf({ rows, totals }: Matrix, actual: number, predicted: number): string {
  const share = rows[actual][predicted] / totals[actual] || 0;
  const strength = Math.round(255 * (0.04 + 0.56 * Math.sqrt(share)));
  return (actual === predicted ? NEUTRAL : MISTAKE) + strength.toString(16).padStart(2, "0");
}

/** About how many characters wide the matrix is as a table. */
export function matrixWidth({ classes, rows }: Matrix): number {
  const labels = distinctNames(classes, MAX_LABEL);
  const columns = classes.map((_, p) => Math.max(3, ...rows.map((row) => countText(row[p]).length)) + 1);
  return Math.max(...labels.map(({ length }) => length)) + columns.reduce((a, b) => a + b);
}

/** The matrix as a table, for a page. With `eventsOf`, a cell is a button that has the parameters which list its events. */
export function matrixTable(matrix: Matrix, eventsOf?: (actual: number, predicted: number) => string): Markup {
  const { classes, rows, totals } = matrix;
  const labels = distinctNames(classes, MAX_LABEL);
  const isRoomy = classes.length <= MAX_ROOMY;
  const isTurned = !isRoomy && labels.some(({ length }) => length > 3);
  const whole = classes.map((name) => nameText(name, Infinity));
  const name = (k: number): Markup =>
    html`<span${labels[k] !== whole[k] && html` title="${whole[k]}"`}>${labels[k]}</span>`;
  const cell = (weight: number, a: number, p: number): Markup => {
    const content = html`${(weight > 0 || isRoomy) && countText(weight)}${isRoomy && !matrix.isWithheld && totals[a] > 0 && html`<small>${percentText(weight / totals[a])}</small>`}`;
    const button =
      eventsOf &&
      weight > 0 &&
      html`<button type="button" data-events="${eventsOf(a, p)}" title="List the events of ${whole[a]} that were predicted as ${whole[p]}">${content}</button>`;
    return html`<td style="background:${shadeOf(matrix, a, p)}">${button || content}</td>`;
  };
  return html`<table class="matrix${isRoomy && " roomy"}${isTurned && " turned"}" style="--characters:${matrixWidth(matrix)}"><thead><tr><th scope="col">actual \\ predicted</th>${labels.map((_, p) => html`<th scope="col">${name(p)}</th>`)}</tr></thead>
<tbody>${rows.map((row, a) => html`<tr><th scope="row">${name(a)}</th>${row.map((weight, p) => cell(weight, a, p))}</tr>`)}</tbody></table>`;
}

/** The matrix as a standalone picture, which grows until every count fits. */
export function heatMap(matrix: Matrix): Markup {
  const { classes, rows, totals } = matrix;
  const labels = distinctNames(classes, 14);
  const longest = Math.max(...labels.map((label) => label.length)) * CHARACTER;
  const widest = Math.max(...rows.flat().map((weight) => countText(weight).length)) * CHARACTER;
  const left = 26 + longest;
  const cellWidth = Math.ceil(Math.max((392 - left) / classes.length, widest + 10));
  const cellHeight = Math.max(22, Math.floor(240 / classes.length));
  const turned = longest + 8 > cellWidth;
  const top = 26 + (turned ? longest : 14);
  const cells = rows.flatMap((row, a) =>
    row.map((weight, p) => {
      const [x, y] = [left + p * cellWidth, top + a * cellHeight];
      return html`<g transform="translate(${x} ${y})"><title>${nameText(classes[a])} predicted as ${nameText(classes[p])}: ${countText(weight)}${!matrix.isWithheld && ` (${percentText(weight / totals[a] || 0)})`}</title>
<rect width="${cellWidth - 2}" height="${cellHeight - 2}" rx="3" fill="${shadeOf(matrix, a, p)}"/>${(weight > 0 || classes.length <= MAX_ROOMY) && html`<text x="${cellWidth / 2 - 1}" y="${cellHeight / 2 + 3}" text-anchor="middle">${countText(weight)}</text>`}</g>`;
    }),
  );
  const edges = labels.map((label, k) => {
    const x = left + (k + 0.5) * cellWidth;
    const column = turned
      ? html`<text transform="translate(${x} ${top - 5}) rotate(-90)" y="3">${label}</text>`
      : html`<text x="${x}" y="${top - 6}" text-anchor="middle">${label}</text>`;
    return html`${column}<text x="${left - 6}" y="${top + (k + 0.5) * cellHeight + 3}" text-anchor="end">${label}</text>`;
  });
  const [width, height] = [left + cellWidth * classes.length + 8, top + cellHeight * classes.length + 8];
  return svg(
    "Confusion matrix",
    width,
    height,
    html`<text x="${(left + width) / 2}" y="12" text-anchor="middle" opacity=".75">predicted</text>
<text transform="translate(11 ${(top + height) / 2}) rotate(-90)" text-anchor="middle" opacity=".75">actual</text>${edges}${cells}`,
  );
}
