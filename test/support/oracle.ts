// Slow, obvious versions of the figures, from raw events. They share no code with src/.

const total = (items, term) => items.reduce((sum, item) => sum + (item.weight ?? 1) * term(item), 0);
const clip = (p) => Math.min(1 - 2 ** -52, Math.max(2 ** -52, p));

/** Exact AUC and average precision, by sorting. */
export function exactRanking(events) {
  const sorted = events.filter((e) => e.score !== undefined && e.weight !== 0).sort((a, b) => b.score - a.score);
  let [tp, fp, area, precisions] = [0, 0, 0, 0];
  for (let i = 0; i < sorted.length; ) {
    const [tpBefore, fpBefore, { score }] = [tp, fp, sorted[i]];
    for (; sorted[i]?.score === score; i++) {
      if (sorted[i].label) tp += sorted[i].weight ?? 1;
      else fp += sorted[i].weight ?? 1;
    }
    area += ((fp - fpBefore) * (tp + tpBefore)) / 2;
    precisions += ((tp - tpBefore) * tp) / (tp + fp);
  }
  return { auc: area / (tp * fp), averagePrecision: precisions / tp };
}

/** DeLong's standard error from every pair. */
export function exactDeLong(events) {
  const [negatives, positives] = [0, 1].map((label) => events.filter((e) => e.label === label).map((e) => e.score));
  const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
  const ofMean = (values) => mean(values.map((x) => (x - mean(values)) ** 2)) / (values.length - 1);
  const wins = (p, n) => (Math.sign(p - n) + 1) / 2;
  return Math.sqrt(
    ofMean(positives.map((p) => mean(negatives.map((n) => wins(p, n))))) +
      ofMean(negatives.map((n) => mean(positives.map((p) => wins(p, n))))),
  );
}

export function exactBinary(events, threshold = 0.5) {
  const cell = (label, predicted) =>
    total(events, (e) => +(e.label === label && (e.prediction ?? +(e.score >= threshold)) === predicted));
  const [tp, fp, fn, tn] = [cell(1, 1), cell(0, 1), cell(1, 0), cell(0, 0)];
  const all = tp + fp + fn + tn;
  const scored = events.filter((e) => e.score !== undefined && e.weight !== 0);
  const mean = (term) =>
    scored.every((e) => e.score >= 0 && e.score <= 1) ? total(scored, term) / total(scored, () => 1) : NaN;
  return {
    count: events.length,
    weight: all,
    confusion: { tp, fp, fn, tn },
    accuracy: (tp + tn) / all,
    baselineAccuracy: Math.max(tp + fn, tn + fp) / all,
    balancedAccuracy: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    precision: tp / (tp + fp),
    recall: tp / (tp + fn),
    f1: (2 * tp) / (2 * tp + fp + fn),
    specificity: tn / (tn + fp),
    falsePositiveRate: fp / (tn + fp),
    mcc: (tp * tn - fp * fn) / Math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
    kappa: (2 * (tp * tn - fp * fn)) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
    logLoss: mean((e) => -Math.log(e.label ? clip(e.score) : 1 - clip(e.score))),
    brier: mean((e) => (e.label - e.score) ** 2),
  };
}

/** Per-class figures and their averages, for events whose label and prediction are lists of class names. */
export function exactClasses(events) {
  const seen = [...new Set(events.flatMap((e) => [...e.label, ...e.prediction]))];
  const against = (name) =>
    events.map((e) => ({ label: +e.label.includes(name), prediction: +e.prediction.includes(name), weight: e.weight }));
  const ratios = ({ precision, recall, f1 }) => ({ precision, recall, f1 });
  const each = seen.map((name) => {
    const figures = exactBinary(against(name));
    return { ...ratios(figures), support: figures.confusion.tp + figures.confusion.fn };
  });
  const averaged = (weightOf) => {
    const weighted = each.map((figures) => ({ ...figures, weight: weightOf(figures) }));
    const mean = (name) => total(weighted, (figures) => figures[name] || 0) / total(weighted, () => 1);
    return { precision: mean("precision"), recall: mean("recall"), f1: mean("f1") };
  };
  return {
    perClass: Object.fromEntries(seen.map((name, k) => [name, each[k]])),
    macro: averaged(() => 1),
    weighted: averaged((figures) => figures.support),
    micro: ratios(exactBinary(seen.flatMap(against))),
  };
}

/** The bins as docs/reference/auc.md defines them: by range and leading bits, at the least shift that leaves few enough. */
export function exactBins(events, maxBins) {
  const sorted = events.filter((e) => e.weight !== 0).sort((a, b) => a.score - b.score);
  const keyed = sorted.map(({ label, score, weight = 1 }) => {
    const range = [score >= 0, score > 0.5, score > 1].filter(Boolean).length;
    const [bits] = new BigUint64Array(Float64Array.of(Math.abs(range === 2 ? 1 - score : score)).buffer);
    return { label, score: score + 0, weight, key: (BigInt(range) << 64n) | bits };
  });
  let shift = 0n;
  while (new Set(keyed.map(({ key }) => key >> shift)).size > maxBins) shift++;
  const bins = new Map();
  for (const { label, score, weight, key } of keyed) {
    const bin = bins.get(key >> shift) ?? { least: score, negative: 0, positive: 0 };
    bin[label ? "positive" : "negative"] += weight;
    bins.set(key >> shift, { ...bin, greatest: score });
  }
  return [...bins.values()];
}
