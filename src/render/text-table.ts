import stringWidth from "string-width";
import type { TextTable } from "./tables.js";

const widthOf = (cell: string): number => (/^[ -~]*$/.test(cell) ? cell.length : stringWidth(cell));

/** A row, and under it the second lines of its cells if there are any. */
function linesOf(row: string[]): TextTable {
  const cells = row.map((cell) => cell.split("\n"));
  return cells.some(({ length }) => length > 1) ? [0, 1].map((k) => cells.map((lines) => lines[k] ?? "")) : [row];
}

/** A table with its first `leftColumns` flush left and the rest flush right. No column is narrower than in `least`. */
export function tableText(table: TextTable, leftColumns = 1, least: readonly number[] = []): string {
  const lines = table.flatMap(linesOf);
  const widths = [...least];
  const measured = lines.map((row) => row.map(widthOf));
  for (const row of measured) for (const [k, width] of row.entries()) widths[k] = Math.max(widths[k] ?? 0, width);
  const line = (row: string[], i: number): string =>
    row
      .map((cell, k) => {
        const gap = " ".repeat(widths[k] - measured[i][k]);
        return k < leftColumns ? cell + gap : gap + cell;
      })
      .join("  ")
      .trimEnd();
  return lines.map(line).join("\n");
}
