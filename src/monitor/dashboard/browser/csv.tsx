import Papa from "papaparse";
import type { VNode } from "preact";
import { parameter } from "./address.js";

export type Cell = string | number | boolean | undefined;

/** What a spreadsheet would run, however many lines it has. */
const FORMULA = /^[=+\-@\t\r]/;

/** A button that saves a table. An undefined figure is an empty cell, and a name that looks like a formula is quoted. */
export function SaveCsv({ title, table }: { title: string; table: () => Cell[][] }): VNode {
  const save = (): void => {
    const rows = table().map((row) => row.map((cell) => (Number.isNaN(cell) ? undefined : cell)));
    // Without the byte-order mark, Excel does not read it as UTF-8.
    const blob = new Blob(["\ufeff", Papa.unparse(rows, { escapeFormulae: FORMULA })], { type: "text/csv" });
    const link = Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(blob),
      download: `${parameter("model")} ${title}.csv`,
    });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };
  return (
    <button type="button" onClick={save} aria-label={`Save as CSV: ${title}`}>
      Save as CSV
    </button>
  );
}
