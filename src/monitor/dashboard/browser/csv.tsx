import Papa from "papaparse";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.js";
import { parameter } from "./address.js";
import { Fault } from "./parts.js";

export type Cell = string | number | boolean | undefined;

/** What a spreadsheet would run, however many lines it has. */
const FORMULA = /^[=+\-@\t\r]/;

function download(name: string, table: Cell[][]): void {
  const rows = table.map((row) => row.map((cell) => (Number.isNaN(cell) ? undefined : cell)));
  // Without the byte-order mark, Excel does not read it as UTF-8.
  const blob = new Blob(["\ufeff", Papa.unparse(rows, { escapeFormulae: FORMULA })], { type: "text/csv" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** A button that saves a table. An undefined figure is an empty cell, and a name that looks like a formula is quoted. */
export function SaveCsv({ title, table }: { title: string; table: () => Cell[][] | Promise<Cell[][]> }): VNode {
  const [state, setState] = useState<{ isSaving?: boolean; fault?: string }>({});
  const save = async (): Promise<void> => {
    setState({ isSaving: true });
    try {
      download(`${parameter("model")} ${title}.csv`, await table());
      setState({});
    } catch (error) {
      setState({ fault: messageOf(error) });
    }
  };
  return (
    <>
      <button type="button" disabled={state.isSaving} onClick={save} aria-label={`Save as CSV: ${title}`}>
        Save as CSV
      </button>
      <Fault text={state.fault} />
    </>
  );
}
