"""What evenface is timed against. speed.py runs each as a whole process, in an environment of its own."""

import sys

import numpy as np

SYSTEMS, TARGETS = ("vgg16", "resnet50", "senet50"), [0.3, 0.1, 1e-2, 1e-3, 1e-4]


def by_group(path):
    """For each system: the scores of the pairs inside a group, pooled and group by group."""
    import pandas as pd
    from score_analysis import Scores

    table = pd.read_csv(path)
    table = table[table.a1 == table.a2]
    parts = [table, *(part for _, part in table.groupby("a1"))]
    for system in SYSTEMS:
        yield [Scores.from_labels(part.label.to_numpy(), part[system].to_numpy()) for part in parts]


def points(path):
    for scopes in by_group(path):
        thresholds = scopes[0].threshold_at_fpr(np.array(TARGETS))
        print([(scores.fpr(thresholds), scores.fnr(thresholds), scores.eer()) for scores in scopes])


def bootstrap(path, picture):
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot
    from score_analysis import BootstrapConfig, roc

    config = BootstrapConfig(nb_samples=200, bootstrap_method="quantile")
    for scopes in by_group(path):
        thresholds = scopes[0].threshold_at_fpr(np.array(TARGETS))
        for scores in scopes:
            print(scores.bootstrap_ci(lambda s, t=thresholds: np.stack([s.fpr(t), s.fnr(t)]), config=config))
            curve = roc(scores, nb_points=200)
            pyplot.loglog(curve.fpr, curve.fnr)
    pyplot.savefig(picture)


def product(path, side=2048):
    """The float32 product of the upper triangle, and nothing done with it. Prints its own time."""
    import time

    x, out = np.load(path).astype(np.float32, copy=False), np.empty((side, side), np.float32)
    start = time.perf_counter()
    for top in range(0, len(x), side):
        for left in range(top, len(x), side):
            a, b = x[top : top + side], x[left : left + side]
            np.matmul(a, b.T, out=out[: len(a), : len(b)])
    print(time.perf_counter() - start)


if __name__ == "__main__":
    {"points": points, "bootstrap": bootstrap, "product": product}[sys.argv[1]](*sys.argv[2:])
