"""What each metric means to a reader, and which way is better."""

from dataclasses import dataclass

LOWER, HIGHER = -1, 1


@dataclass(frozen=True)
class Meaning:
    words: str
    better: int = 0  # neither way, as for coverage, of which more can be a waste


MEANINGS = {
    "coverage": Meaning("the share of test rows whose set or interval holds the truth"),
    "avgC": Meaning("the mean number of labels in a set", LOWER),
    "oneC": Meaning("the share of sets with exactly one label", HIGHER),
    "SSC": Meaning("the lowest coverage among sets or intervals of one size", HIGHER),
    "covgap": Meaning("the mean distance of a class's coverage from the target", LOWER),
    "empty": Meaning("the share of empty sets or intervals", LOWER),
    "shortfall": Meaning("the mean amount by which a row's true coverage is too low", LOWER),
    "relative_avgC": Meaning("avgC divided by the least that is possible", LOWER),
    "width": Meaning("the mean width of an interval", LOWER),
    "interval_score": Meaning("the width plus a penalty for each miss", LOWER),
    "infinite": Meaning("the share of steps that rule nothing out", LOWER),
    "worst_window": Meaning("the lowest coverage in 100 steps in a row", HIGHER),
    "long_run_bound": Meaning("the coverage that a long-run method guarantees"),
    "worst_slab": Meaning("the coverage in the worst slice of the features that was found", HIGHER),
    "ERT_under": Meaning("a cautious estimate of how far rows are covered too little", LOWER),
}
