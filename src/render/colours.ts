// What each colour means, in the report and the dashboard alike. All show on light and on dark.

/** An alert, or a condition that has failed. Nothing else is red. */
export const ALERT = "#d93636";
export const MISTAKE = "#a9744f";
export const POSITIVE = "#b5a300";
/** For what has no meaning of its own, such as all events. */
export const NEUTRAL = "#8a94a6";
/** The colour of the text around it. */
export const INK = "currentColor";

/** For the largest classes, in order. */
export const CLASS_COLOURS = ["#5c6bc0", "#7cb342", "#00bcd4", "#f0c419", "#ab47bc", "#546e7a", "#f48fb1", "#2e7d32"];

const FIGURE_COLOURS: Record<string, string> = {
  accuracy: "#3b7dd8",
  subsetAccuracy: "#3b7dd8",
  precision: "#e08a1e",
  recall: "#1fa187",
  f1: "#c65fa5",
  "micro.f1": "#56b4e9",
  auc: "#9673d9",
  hammingLoss: MISTAKE,
  "predicted.positive": POSITIVE,
  "drift.distance": "#5c6bc0",
};

/** The colour of the figure at a path. Its estimate, and its mean over classes, have the same. */
export function figureColour(path: string): string {
  const name = [path.replace(/^difference\./, ""), path.slice(path.lastIndexOf(".") + 1)].find((each) =>
    Object.hasOwn(FIGURE_COLOURS, each),
  );
  return name === undefined ? NEUTRAL : FIGURE_COLOURS[name];
}
