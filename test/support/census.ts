import { sharedRows } from "./check.js";

/** The census model's 40,000 events, in order. */
export function censusEvents() {
  const labels = sharedRows("census_labels.csv");
  return sharedRows("census_predictions.csv").map((row, i) => ({
    label: +labels[i].employed,
    prediction: +row.prediction,
    score: +row.predicted_probability,
    sex: row.SEX,
  }));
}

/** With the first 15,000 as reference, what an independent implementation gives for each 5,000 after them. */
export const CENSUS = {
  auc: [0.901, 0.901, 0.839, 0.874, 0.899],
  recall: [0.872, 0.8, 0.407, 0.611, 0.873],
  distance: [0.017, 0.131, 0.47, 0.359, 0.018],
};

export const unlabelled = (events) => events.map(({ label: _, ...event }) => event);
