import { InvalidEventError } from "../base/errors.js";
import { isMissing } from "./classes.js";
import { unwrap } from "./names.js";

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** One mark with three digits after it: a thousand and more, or one and a fraction. */
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const GROUPED = /^([+-]?[1-9]\d{0,2}([.,' \u00a0\u202f])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;

function notANumber(field: string, cell: unknown): InvalidEventError {
  const isNested = typeof cell === "object" || /^[[{(]/.test(String(cell));
  const wayOut = isNested
    ? "Name the part of it that is meant, as a.b or a[1] does."
    : "If it stands for no value, name it with the missing option.";
  return new InvalidEventError(field, cell, `is not a finite number. ${wayOut}`);
}

/** The decimal mark that some cells show, else the one that goes with the delimiter. */
export function sniffDecimal(cells: readonly unknown[], delimiter: string | undefined): "." | "," {
  const telling = cells.filter((cell) => typeof cell === "string" && !AMBIGUOUS.test(cell.trim())) as string[];
  if (telling.some((cell) => /^[^.,]*,\d+[^.,]*$/.test(cell))) return ",";
  return delimiter === ";" && !telling.some((cell) => /^[^.,]*\.\d+[^.,]*$/.test(cell)) ? "," : ".";
}

/**
 * Reads a column of numbers; a missing one is undefined. `1,234` and `1.234` are fractions if that mark is `decimal`.
 * Otherwise they are thousands only when the mark was `stated`.
 */
export function numberReader(
  field: string,
  decimal: "." | ",",
  stated: boolean,
): (cell: unknown) => number | undefined {
  const slowly = (cell: string): number | undefined => {
    const trimmed = unwrap(cell);
    if (isMissing(trimmed) && trimmed.toLowerCase() !== "nan") return undefined;
    const percent = trimmed.endsWith("%");
    let text = (percent ? trimmed.slice(0, -1).trimEnd() : trimmed).replace("\u2212", "-");
    const ambiguous = AMBIGUOUS.test(text);
    if (ambiguous && !text.includes(decimal) && !stated) {
      throw new InvalidEventError(
        field,
        trimmed,
        "could have a decimal mark or a thousands mark. Name the decimal mark with the decimal option.",
      );
    }
    const grouped = ambiguous && text.includes(decimal) ? null : GROUPED.exec(text);
    text = grouped ? `${grouped[1].replaceAll(grouped[2], "")}.${grouped[3] ?? 0}` : text.replace(",", ".");
    const [digits, exponent = 0] = text.toLowerCase().split("e");
    // Moving the exponent gives the double nearest to what was written; dividing by 100 would not.
    const value = DECIMAL.test(text) ? Number(`${digits}e${Number(exponent) - (percent ? 2 : 0)}`) : NaN;
    if (!Number.isFinite(value)) throw notANumber(field, trimmed);
    return value;
  };

  return (cell) => {
    if (typeof cell === "string") {
      const value = Number(cell);
      // Number also reads blanks as 0, "0x1f" as 31, and "Infinity". A value with a fraction is none of those.
      if (decimal === "." && value > Math.floor(value)) return value;
      return decimal === "." && DECIMAL.test(cell) && Number.isFinite(value) ? value : slowly(cell);
    }
    if (cell === null || cell === undefined) return undefined;
    if (typeof cell === "bigint" || Number.isFinite(cell)) return Number(cell);
    throw notANumber(field, cell);
  };
}
