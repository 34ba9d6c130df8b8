import { COLOURS, svg } from "./chart.js";
import { countText, nameText } from "./format.js";
import { html, type Markup } from "./markup.js";

/** The most classes that a heat map shows. */
export const MAX_HEAT_CLASSES = 16;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });

/** A confusion matrix. A cell's shade is its share of its row, so that a rare class shows as well as a common one. */
export function heatMap({ classes, rows, totals }: { classes: string[]; rows: number[][]; totals: number[] }): Markup {
  const labels = classes.map((name) => nameText(name, 14));
  const longest = Math.max(...labels.map((label) => label.length)) * 7;
  const left = 26 + longest;
  const cellWidth = (392 - left) / classes.length;
  const turned = longest + 8 > cellWidth;
  const top = 26 + (turned ? longest : 14);
  const cellHeight = Math.max(20, Math.min(cellWidth, (292 - top) / classes.length));
  const roomy = cellHeight > 44;
  const cells = rows.flatMap((row, a) =>
    row.map((weight, p) => {
      const share = weight / totals[a] || 0;
      const [x, y] = [left + p * cellWidth, top + a * cellHeight].map((at) => Math.round(at * 10) / 10);
      const text = countText(weight).length * 7 > cellWidth ? compact.format(weight) : countText(weight);
      const percent = `${(share * 100).toFixed(1)}%`;
      return html`<g transform="translate(${x} ${y})"><title>${nameText(classes[a])} predicted as ${nameText(classes[p])}: ${countText(weight)} (${percent})</title>
<rect width="${(cellWidth - 2).toFixed(1)}" height="${(cellHeight - 2).toFixed(1)}" rx="3" fill="${COLOURS[a === p ? 0 : 1]}" opacity="${(0.05 + 0.6 * Math.sqrt(share)).toFixed(2)}"/>
<g transform="translate(${(cellWidth / 2 - 1).toFixed(1)} ${(cellHeight / 2 + (roomy ? 0 : 3)).toFixed(1)})" text-anchor="middle">${(weight > 0 || roomy) && html`<text font-size="${roomy ? 16 : 10}">${text}</text>`}${roomy && html`<text y="16" font-size="11" opacity=".8">${percent}</text>`}</g></g>`;
    }),
  );
  const edges = labels.map((label, k) => {
    const x = (left + (k + 0.5) * cellWidth).toFixed(1);
    const column = turned
      ? html`<text transform="translate(${x} ${top - 5}) rotate(-90)" y="3">${label}</text>`
      : html`<text x="${x}" y="${top - 6}" text-anchor="middle">${label}</text>`;
    return html`${column}<text x="${left - 6}" y="${(top + (k + 0.5) * cellHeight + 3).toFixed(1)}" text-anchor="end">${label}</text>`;
  });
  const height = Math.ceil(top + cellHeight * classes.length + 8);
  return svg(
    "Confusion matrix",
    400,
    height,
    html`<text x="${(left + 392) / 2}" y="12" text-anchor="middle" opacity=".75">predicted</text>
<text transform="translate(11 ${(top + height) / 2}) rotate(-90)" text-anchor="middle" opacity=".75">actual</text>${edges}${cells}`,
  );
}
