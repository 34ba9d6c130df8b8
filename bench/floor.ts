/** The floor: confusion counts, 4,096 evenly spaced bins, log loss and Brier score, with nothing checked. */
export function floor({ label, score }) {
  const cells = new Float64Array(4);
  const bins = new Float64Array(2 * 4096);
  let logLoss = 0;
  let brier = 0;
  for (let i = 0; i < label.length; i++) {
    const y = label[i];
    const s = score[i];
    cells[2 * y + +(s >= 0.5)]++;
    bins[2 * ((s * 4095) | 0) + y]++;
    logLoss -= Math.log(y === 1 ? s : 1 - s);
    brier += (y - s) * (y - s);
  }
  return { cells, bins, logLoss, brier };
}

/** AUC and average precision from bins of negative and positive weight, with no bounds and no standard error. */
export function barePass(bins) {
  let [tp, fp, area, precisions] = [0, 0, 0, 0];
  for (let at = bins.length - 2; at >= 0; at -= 2) {
    const negative = bins[at];
    const positive = bins[at + 1];
    area += negative * (tp + positive / 2);
    tp += positive;
    fp += negative;
    if (positive > 0) precisions += (positive * tp) / (tp + fp);
  }
  return { auc: area / (tp * fp), averagePrecision: precisions / tp };
}
