"""The form `-clustered`, in which classes with similar scores share a threshold."""

from dataclasses import dataclass

import numpy as np

from ..core import rank_rule
from ..core.arrays import Array, Bools, Floats, Ints
from ..core.claims import CLASS, Claim
from ..core.errors import warn
from ..core.method import Fixed
from ..core.rows import CLASSES
from .calibrator import Calibrator, Constant, Context, at_rank

_LEVELS = 0.5, 0.6, 0.7, 0.8, 0.9  # of the quantiles by which classes are compared
_CLASSES_FOR_HALF = 75  # with so many, half of the rows go to find the clusters
_STARTS = 3


def clustered() -> Calibrator:
    """Some of the calibration rows group the classes, and the rest calibrate (Ding et al. 2023).

    >>> from .replay import by_hand
    >>> two_easy_and_two_hard = [1, 1, 9, 9] * 400
    >>> by_hand(clustered(), two_easy_and_two_hard, 0.2, groups=[0, 1, 2, 3] * 400 + [0])
    [1.0, 1.0, 9.0, 9.0]
    """
    return Calibrator(
        at_rank,
        (Claim(),),
        needs=frozenset({CLASSES}),
        per=(CLASS,),
        fixed=Fixed(rank=None),
        scope="in each cluster of classes, on average over rows and calibration sets",
        shared=_of_each_class,
    )


@dataclass(frozen=True)
class OfCluster(Constant):
    cluster: int = 0
    rows: int = 0  # that have calibrated it

    def as_data(self) -> dict[str, int]:
        return {"cluster": self.cluster, "rows": self.rows}


def _of_each_class(scores: Floats, context: Context, alpha: float) -> list[OfCluster]:
    assert context.labels is not None
    cluster_of, spent = _clusters(scores, context.labels, len(context.classes), alpha)
    scores, of_row = scores[~spent], cluster_of[context.labels[~spent]]
    each = [scores[of_row == cluster] for cluster in range(cluster_of.max() + 1)]
    states = [
        OfCluster(at_rank(own, context, alpha).value, cluster, len(own))
        for cluster, own in enumerate(each)
    ]
    return [states[cluster] for cluster in cluster_of]


def share_and_clusters(counts: Array, alpha: float) -> tuple[float, int]:
    """Of the rows that find the clusters, and their number, from the rows of each class.

    The smallest class decides, unless one rare class would leave all the others a single cluster.
    """
    for usual in (counts.min(), np.median(counts)):
        fewest = max(usual, rank_rule.rows_needed(alpha))
        share = (common := int(np.sum(counts >= fewest))) / (_CLASSES_FOR_HALF + common)
        if (clusters := int(share * fewest / 2)) >= 2:
            break
    return share, clusters


def _clusters(scores: Floats, labels: Ints, classes: int, alpha: float) -> tuple[Ints, Bools]:
    """Each class's cluster, and the rows spent on that. Cluster 0 has those too rare to place."""
    from sklearn.cluster import KMeans

    share, wanted = share_and_clusters(np.bincount(labels, minlength=classes), alpha)
    # Any choice that ignores the scores will do, and a fixed one needs no seed.
    spent = np.random.default_rng(0).random(len(scores)) < share
    placed = np.flatnonzero(
        np.bincount(labels[spent], minlength=classes) >= rank_rule.rows_needed(alpha)
    )
    cluster_of = np.zeros(classes, np.intp)
    if wanted < 2 or not len(placed) or not len(finite := scores[spent & np.isfinite(scores)]):
        warn("The classes or their rows are too few for clusters, so all share one threshold.")
        return cluster_of, np.zeros(len(scores), bool)
    seen, of_seen = scores[spent].clip(finite.min(), finite.max()), labels[spent]
    profiles = np.array([np.quantile(seen[of_seen == label], _LEVELS) for label in placed])
    count = min(wanted, len(np.unique(profiles, axis=0)))
    cluster_of[placed] = 1 + KMeans(count, n_init=_STARTS, random_state=0).fit_predict(profiles)
    return cluster_of, spent
