"""Measures the Python peers on events that compare.ts wrote, and prints JSON. Usage: peers.py speed|error FILE..."""

import json
import sys
import time

import numpy as np
import river
import sklearn
import torch
import torchmetrics
from river.metrics import RollingROCAUC
from sklearn.metrics import roc_auc_score
from torchmetrics.classification import BinaryAUROC

torch.set_num_threads(1)

ROLLING_EVENTS = 30_000


def load(path):
    """The scores as doubles, then the labels as bytes."""
    with open(path, "rb") as file:
        data = file.read()
    count = len(data) // 9
    return np.frombuffer(data, np.uint8, count, 8 * count).astype(np.int64), np.frombuffer(
        data, np.float64, count
    ).copy()


def fold(label, score, thresholds, batch):
    # Its docs advise turning the checks off for speed.
    metric = BinaryAUROC(thresholds=thresholds, validate_args=False)
    for labels, scores in zip(label.split(batch), score.split(batch)):
        metric.update(scores, labels)
    return metric


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def speed(label, score):
    """Answers each line of standard input, which names a peer, with the seconds that it takes."""
    labels, scores = torch.from_numpy(label), torch.from_numpy(score).float()

    def at_best(thresholds):
        works = [
            lambda batch=batch: fold(labels, scores, thresholds, batch).compute()
            for batch in (1_000, 10_000, 100_000, len(label))
        ]
        return min(works, key=lambda work: min(seconds(work) for _ in range(3)))

    pairs = list(zip(label[:ROLLING_EVENTS].astype(bool).tolist(), score[:ROLLING_EVENTS].tolist()))

    def rolling():
        metric = RollingROCAUC(window_size=10_000)
        for pair in pairs:
            metric.update(*pair)
            metric.get()

    works = {"binned": at_best(200), "exact": at_best(None), "scikit": lambda: roc_auc_score(label, score)}
    works["rolling"] = rolling
    versions = ", ".join(f"{each.__name__} {each.__version__}" for each in (torchmetrics, torch, sklearn, river))
    for name in map(str.strip, sys.stdin):
        print(json.dumps(versions if name == "versions" else seconds(works[name])), flush=True)


def error(label, score):
    # Its thresholds span [0, 1], and it squashes any other scores with a sigmoid. Rescaling them first is kinder.
    unit = score if score.min() >= 0 and score.max() <= 1 else (score - score.min()) / (score.max() - score.min())
    result = {"exact": roc_auc_score(label, score)}
    for thresholds in (200, 10_000):
        metric = fold(torch.from_numpy(label), torch.from_numpy(unit), thresholds, 100_000)
        result[thresholds] = {"auc": metric.compute().item(), "bytes": metric.confmat.nbytes}
    return result


if sys.argv[1] == "speed":
    speed(*load(sys.argv[2]))
else:
    print(json.dumps([error(*load(path)) for path in sys.argv[2:]]))
