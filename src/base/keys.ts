// A slice, or the figure of an alert, is known by one text, however many values name it.

/** The key of some values: "" for none, the text of one, and the JSON array of several. */
export const keyOfValues = (values: readonly string[]): string =>
  values.length > 1 ? JSON.stringify(values) : (values[0] ?? "");

/** A key's value for each of the fields that name it. */
export const valuesOfKey = (key: string, fields: readonly string[]): string[] =>
  fields.length > 1 ? JSON.parse(key) : [key];
