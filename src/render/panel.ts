import { html, Markup } from "./markup.js";
import { type TextTable, VERDICT_HEADER } from "./tables.js";

/** A titled card of the HTML report or the dashboard. It is plain JSON. */
export interface Panel {
  title: string;
  /** HTML in which every name is escaped. */
  body: string;
  /** Whether the body is a table, which scrolls. */
  isTable?: boolean;
  /** Whether it spans the page. */
  isWide?: boolean;
  note?: string;
}

/** About how many characters fit across a card. */
export const CARD_WIDTH = 46;

type Extras = Pick<Panel, "isWide" | "note">;

/** The verdicts that a cell shows in a colour and with a sign. */
const TONES = new Map([
  ["better", "good better"],
  ["worse", "bad worse"],
]);

function cellOf(text: string, isVerdict: boolean): Markup {
  const [first, ...lesser] = text.split("\n");
  const tone = isVerdict ? TONES.get(first) : undefined;
  return html`<td${tone && html` class="${tone}"`}>${first}${lesser.map((line) => html`<small>${line}</small>`)}</td>`;
}

function rowOf([name, ...texts]: string[], header: string[]): Markup {
  const cells = texts.map((text, k) => cellOf(text, header[k + 1] === VERDICT_HEADER));
  return html`<tr><th scope="row"${name.startsWith("  ") && html` class="under"`}>${name}</th>${cells}</tr>`;
}

/** About how many characters wide a table is, so that a print can be made to fit it. */
function widthOf(rows: TextTable): number {
  const widths: number[] = [];
  for (const row of rows)
    for (const [k, cell] of row.entries())
      widths[k] = Math.max(widths[k] ?? 0, ...cell.split("\n").map(({ length }) => length + 2));
  return widths.reduce((a, b) => a + b, 0);
}

/** A table whose first column names its rows. The `leading` rows come first, and stand out. */
export function table([header, ...rows]: TextTable, leading: TextTable = []): Markup {
  const head = header.map((cell) => (cell ? html`<th scope="col">${cell}</th>` : html`<td></td>`));
  const body = (some: TextTable): Markup[] => some.map((row) => rowOf(row, header));
  return html`<table style="--characters:${widthOf([header, ...leading, ...rows])}"><thead><tr>${head}</tr></thead>${leading.length > 0 && html`<tbody class="leading">${body(leading)}</tbody>`}<tbody>${body(rows)}</tbody></table>`;
}

export function picturePanel(title: string, picture: Markup, extras?: Extras): Panel {
  return { title, body: picture.text, ...extras };
}

/** A table that is too wide for a card spans the page. */
export function tablePanel(title: string, content: TextTable | Markup, extras?: Extras): Panel {
  if (content instanceof Markup) return { title, body: content.text, isTable: true, ...extras };
  const isWide = content.some((row) => row.join("  ").length > CARD_WIDTH);
  return tablePanel(title, table(content), { isWide, ...extras });
}

/** A panel in a page with no script. A table scrolls by keyboard too. */
export function panelMarkup({ title, body, isTable, isWide, note }: Panel): Markup {
  const content = new Markup(body);
  return html`<section${isWide && html` class="wide"`}><h2>${title}</h2>${isTable ? html`<div class="scroll" tabindex="0" role="group" aria-label="${title}">${content}</div>` : content}${note && html`<p><small>${note}</small></p>`}</section>
`;
}
