/** A cell without its padding. A space before a quote keeps the parser from seeing it, so such quotes go here. */
export function unwrap(cell: string): string {
  const text = cell.trim();
  const quoted = cell[0] !== '"' && text.length > 1 && text[0] === '"' && text.at(-1) === '"';
  return quoted ? text.slice(1, -1).replaceAll('""', '"').trim() : text;
}

/** A column name without what people vary: case, the kind of gap between words, and NumPy's leading "# ". */
export function looseName(name: string): string {
  return name
    .trim()
    .replace(/^#\s+/, "")
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]+/g, " ");
}
