"""The same work done four ways: per seed a random split, LAC, randomised APS and four metrics.

Each side returns an array (seeds, 2 methods, 4 metrics). All use the product's splits, so that
their results can be compared seed by seed.
"""

import sys
from pathlib import Path

import conformal_study as cs
import numpy as np
from conformal_study.core.rank_rule import rank
from conformal_study.core.streams import Streams
from conformal_study.splits.dealing import shuffled

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))

ALPHA = 0.1
METRICS = ["coverage", "oneC", "avgC", "SSC"]


def product(p, y, n, seeds):
    study = cs.Study(
        seeds=seeds,
        alpha=ALPHA,
        methods=["lac", "aps"],
        data={"probabilities": p, "label": y},
        split={"calibration": n},
    )
    return cs.run(study, jobs=1)


def per_seed(results):
    return results.replications[METRICS].to_numpy().reshape(2, -1, 4).swapaxes(0, 1)


def metrics(sets, y):
    covered, size = sets[np.arange(len(y)), y], sets.sum(axis=1)
    rows, hits = np.bincount(size)[1:], np.bincount(size, covered)[1:]
    return covered.mean(), np.mean(size == 1), size.mean(), (hits[rows > 0] / rows[rows > 0]).min()


def over_seeds(both_sets, y, n, seeds):
    found = []
    for seed in range(seeds):
        streams = Streams(0, seed)
        cal, test = np.split(shuffled(len(y), streams), [n])
        sets = both_sets(cal, test, streams("uniforms"))
        found.append([metrics(one, y[test]) for one in sets])
    return np.array(found)


def numpy_loop(p, y, n):
    """Caches its scores once, outside the timing, and returns the loop."""
    order = np.argsort(-p, axis=1, kind="stable")
    above = np.empty_like(p)
    np.put_along_axis(above, order, np.take_along_axis(p, order, axis=1).cumsum(axis=1), axis=1)
    above -= p
    true_p, true_above = p[np.arange(len(y)), y], above[np.arange(len(y)), y]
    k = rank(n, ALPHA) - 1

    def both_sets(cal, test, rng):
        u_test, u_cal = np.split(rng.random(len(y)), [len(test)])
        p_test = p[test]
        yield p_test >= -np.partition(-true_p[cal], k)[k]
        q = np.partition(true_above[cal] + u_cal * true_p[cal], k)[k]
        yield above[test] + u_test[:, None] * p_test <= q

    return lambda seeds: over_seeds(both_sets, y, n, seeds)


def mapie(p, y, n):
    import adapters

    def both_sets(cal, test, rng):
        for method in (adapters.mapie_lac, adapters.mapie_aps_randomized):
            yield method(p[cal], y[cal], p[test], ALPHA, rng)

    return lambda seeds: over_seeds(both_sets, y, n, seeds)


def torchcp(p, y, n):
    import torch
    from torchcp.classification.predictor import SplitPredictor
    from torchcp.classification.score import APS, LAC

    torch.set_num_threads(1)
    tensor, labels = torch.from_numpy(p), torch.from_numpy(y)

    def both_sets(cal, test, rng):
        for score in (LAC(score_type="identity"), APS(score_type="identity", randomized=True)):
            predictor = SplitPredictor(score)
            predictor.calculate_threshold(tensor[cal], labels[cal], ALPHA)
            yield predictor.predict_with_logits(tensor[test]).numpy().astype(bool)

    return lambda seeds: over_seeds(both_sets, y, n, seeds)


def make_pool(rows, classes):
    """Calibrated probabilities softmax(2·N(0,1))."""
    rng = np.random.default_rng(0)
    p = np.exp(2 * rng.standard_normal((rows, classes)))
    p /= p.sum(axis=1, keepdims=True)
    return p, np.array([rng.choice(classes, p=row) for row in p])


def network_pool(rows, classes):
    """As peaked and as over-confident as a network's probabilities, built in place.

    The likeliest label is right in 92% of the rows with 10 classes, and in about 74% with more.
    """
    rng = np.random.default_rng(0)
    y, p = rng.integers(classes, size=rows), rng.standard_normal((rows, classes))
    p[np.arange(rows), y] += rng.normal({10: 4.0, 100: 3.6, 1000: 4.3}[classes], 1.3, rows)
    p *= 4
    np.exp(p, out=p)
    p /= p.sum(axis=1, keepdims=True)
    return p, y


def gigabytes(usage):
    """The peak memory in a resource usage, which macOS gives in bytes and Linux in KiB."""
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
