// Which figures some labelled events support, given all the predictions that they are among.

import { show } from "../../base/errors.js";
import { sum } from "../../metrics/arithmetic.js";
import { wilsonUpper } from "../../metrics/binomial.js";
import { dropAtThreshold, type LabelledShare, type ThresholdDrop, unevenlyLabelled } from "../../metrics/label-bias.js";
import { DECISIONS } from "../shared/binary-classes.js";
import type { Labelling, Matrix, Predictions, Support, Withheld } from "../shared/labelling.js";
import type { Labelled, OfOneClass } from "./labelled-events.js";

/** A class's precision needs no weighting once this share of its predictions have real labels. */
const NEARLY_ALL = 0.9;

interface PredictedClass extends LabelledShare {
  name: string;
  /** The weight of its predictions with a label that was sent. */
  reported: number;
}

/** What one assessment goes by. */
interface Evidence extends Labelling {
  labelled: OfOneClass;
  predictions: Predictions;
  classes: PredictedClass[];
}

const percent = (share: number): string => `${+(100 * share).toPrecision(3)}%`;

/** While default labels are still to come, every prediction that is not unobserved counts as labelled. */
function classesOf({ names, cells }: Matrix, predictions: Predictions, labelling: Labelling): PredictedClass[] {
  const sums = new Map(names.map((name) => [name, { weight: 0, squares: 0 }]));
  for (const { predicted, weight, squares } of cells) {
    const own = sums.get(names[predicted]) as { weight: number; squares: number };
    own.weight += weight;
    own.squares += squares;
  }
  const predictedUnit = predictions.squares / sum([...predictions.weights.values()], (weight) => weight);
  return [...predictions.weights]
    .filter(([, predicted]) => predicted > 0)
    .map(([name, predicted]) => {
      const { weight = 0, squares = 0 } = sums.get(name) ?? {};
      const reported = labelling.defaults ? (predictions.reported?.get(name) ?? 0) : weight;
      const own = { name, predicted, predictedUnit, reported };
      if (!labelling.isProvisional) return { ...own, labelled: weight, labelledUnit: squares / weight };
      const observed = predicted - (predictions.unobserved?.get(name) ?? 0);
      return { ...own, labelled: observed > 1e-9 * predicted ? observed : 0, labelledUnit: predictedUnit };
    });
}

/** The class that the figure at a path is of, if it is that figure. */
function classOfFigure(path: readonly string[], figure: string): string | undefined {
  if (path.at(-1) !== figure) return undefined;
  return path.length === 1 ? DECISIONS[1] : path[0] === "perClass" ? path[1] : undefined;
}

function precisionOf(classes: readonly PredictedClass[]): NonNullable<Support["kept"]> {
  const names = new Set<string | undefined>(classes.map(({ name }) => name));
  return (path) => names.has(classOfFigure(path, "precision"));
}

const reviewed = ({ classes, isProvisional }: Evidence): PredictedClass[] =>
  classes.filter(({ reported, predicted }) => !isProvisional && reported >= NEARLY_ALL * predicted);

function predictionsOf({ labelled }: Evidence, name: string): string {
  if (labelled.kind !== "binary") return `predictions of ${show(name)}`;
  return name === DECISIONS[1] ? "flagged predictions" : "unflagged predictions";
}

function notSettled({ kind }: Labelled, defaults: readonly string[] = []): Support {
  const message =
    "The default label is still to come for these predictions. Until then only recall can be told, and precision would look better than it is.";
  const isOfNegatives = (path: readonly string[]): boolean => ["specificity", "falsePositiveRate"].includes(path[0]);
  const kept = (path: readonly string[]): boolean => {
    const name = classOfFigure(path, "recall");
    if (name !== undefined) return !defaults.includes(name);
    return kind === "binary" && defaults.includes(DECISIONS[1]) && isOfNegatives(path);
  };
  return { withheld: { code: "not-settled", message }, kept };
}

/** How the rate of positives falls at the threshold, if it does as it would with flagged events blocked. */
export function dropIn(
  labelled: OfOneClass,
  predictions: Predictions,
  labelling: Labelling,
): ThresholdDrop | undefined {
  const { scores } = labelled.outcomes();
  const [, , positives, squares] = scores.pairs();
  if (labelling.defaults?.[0] !== DECISIONS[0] || !predictions.bins || positives === 0) return undefined;
  const classes = classesOf(labelled.matrix(), predictions, labelling);
  const seen = DECISIONS.map((name) => classes.find((each) => each.name === name)).map((each) =>
    each ? each.labelled / each.predicted : 0,
  );
  return dropAtThreshold(scores.bins(), predictions.bins(), seen, squares / positives);
}

function blocked(evidence: Evidence): Support | undefined {
  const { labelled, predictions, classes, precedent } = evidence;
  const flagged = classes.find(({ name }) => name === DECISIONS[1]);
  if (labelled.kind !== "binary" || !flagged) return undefined;
  // A span or a slice is as the model's latest weeks are, unless its own flagged events surely show otherwise.
  const rate = Math.min(1, labelled.matrix().cells[3].weight / flagged.labelled);
  const least = 1 - wilsonUpper(1 - rate, flagged.labelled / flagged.labelledUnit, 2);
  const usual = precedent?.drop && least < precedent.drop.under / 2 ? precedent.drop : undefined;
  const drop = dropIn(labelled, predictions, evidence) ?? usual;
  if (!drop) return undefined;
  const message = `${percent(drop.over)} of the scores just over the threshold are positive, and ${percent(drop.under)} of those just under it. That is how it looks when flagged events are blocked, and so take the default label. Mark those "unobserved", let a random few through, and set the labelSampling option to by-prediction. To take the labels as they are, set it to ignore.`;
  return { withheld: { code: "blocked-predictions", message }, kept: precisionOf(reviewed(evidence)) };
}

function unlabelledClass(evidence: Evidence, { name }: PredictedClass): Withheld {
  const message = `None of the ${predictionsOf(evidence, name)} has a label, so no figure that needs them can be told. A hold-out would show it: let a random few of them through, or have those reviewed.`;
  return { code: "unlabelled-class", message };
}

function weighted(evidence: Evidence): Support {
  const { classes, isProvisional } = evidence;
  const seen = classes.filter(({ labelled }) => labelled > 0);
  const unseen = classes.find(({ labelled }) => labelled === 0);
  if (unseen) return { withheld: unlabelledClass(evidence, unseen), kept: precisionOf(isProvisional ? [] : seen) };
  return { weights: new Map(seen.map(({ name, predicted, labelled }) => [name, predicted / labelled])) };
}

function uneven(evidence: Evidence): Support {
  const { labelled, predictions, classes, defaults, isWeighted } = evidence;
  const [most, least] = unevenlyLabelled(classes) ?? [];
  if (!most || !least) return {};
  const hasUnobserved = [...(predictions.unobserved?.values() ?? [])].some((weight) => weight > 0);
  const hasOnlyPositives =
    labelled.kind === "binary" && !defaults && !hasUnobserved && labelled.outcomes().weights[0] === 0;
  const [first, second] = [most, least].map(
    ({ name, labelled, predicted }) => `${percent(labelled / predicted)} of the ${predictionsOf(evidence, name)}`,
  );
  const waysOut = isWeighted
    ? ["That is after the weights of the whole, so this part was sampled at other rates. Evaluate it by itself."]
    : [
        hasOnlyPositives && "Every label is positive. If an event with none is negative, set the defaultLabel option.",
        least.labelled === 0 &&
          "A hold-out would show the rest: let a random few of those through, or have them reviewed.",
        "If labels are a random sample within each predicted class, set the labelSampling option to by-prediction. To take them as they are, set it to ignore.",
      ];
  const message = [`Labels cover ${first}, and ${second}, so they are no fair sample.`, ...waysOut]
    .filter(Boolean)
    .join(" ");
  const isKnownPrecision = precisionOf(reviewed(evidence));
  return {
    withheld: { code: "uneven-labels", message },
    kept: (path) => isKnownPrecision(path) || (hasOnlyPositives && path[0] === "recall"),
  };
}

/** What some labelled events support. With no `predictions`, nothing speaks against taking them as they are. */
export function supportOf(labelled: Labelled, predictions: Predictions | undefined, labelling: Labelling): Support {
  const { sampling, defaults, isProvisional, isWeighted } = labelling;
  const settling = isProvisional ? notSettled(labelled, defaults) : {};
  if (!predictions || sampling === "ignore" || labelled.kind === "multilabel" || labelled.count === 0) return settling;
  const evidence = {
    ...labelling,
    labelled,
    predictions,
    classes: classesOf(labelled.matrix(), predictions, labelling),
  };
  const isWhole = labelled.count >= predictions.count;
  const sampled = (): Support => (sampling === "by-prediction" && !isWeighted ? weighted(evidence) : uneven(evidence));
  return { ...settling, ...((defaults && blocked(evidence)) ?? (isWhole ? {} : sampled())), predictions };
}
