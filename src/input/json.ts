/** The object or array that some text is as JSON, if it is one. */
export function jsonIn(text: string): object | undefined {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** For text that is not JSON: a sentence on the usual cause, after a space, if it has that. */
export function whyNotJson(text: string): string {
  return /[:,[]\s*(NaN|-?Infinity)\s*[,}\]]/.test(text)
    ? " JSON has no NaN or Infinity. Write null in their place; in Python, allow_nan=False finds them."
    : "";
}
