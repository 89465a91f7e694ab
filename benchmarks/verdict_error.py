"""How often each stopping rule gives a wrong verdict, on studies simulated from the exact law."""

import numpy as np
from conformal_study.core.rank_rule import rank
from conformal_study.inference.bounds import least_spread
from conformal_study.inference.evidence.repeated_seeds import judge
from conformal_study.inference.stopping import looks
from conformal_study.inference.verdict import Readings
from conformal_study.store.manifest import ClaimRecord

ALPHA, ERROR = 0.1, 0.001
CLAIM = ClaimRecord(
    grouping="overall",
    quantity="coverage",
    side="at least",
    sense="mean",
    target=0.9,
    tolerance=0.005,
    promised=True,
)
N, M, STUDIES, MOST_SEEDS = 999, 1000, 2000, 20_000
# The method, the share of its seeds that cover nothing, and the verdict that would be wrong.
CASES = [
    ("covers exactly 0.9", 0, "violated"),
    ("covers nothing in 1% of its seeds", 0.01, "holds"),
    ("covers nothing in 0.6% of its seeds", 0.006, "holds"),
]


def fixed(coverage):
    return judge(CLAIM, Readings.of(coverage, floor=least_spread(ALPHA, N, M)), ERROR).verdict


def until_decided(coverage):
    for seeds in looks(len(coverage)):
        verdict = judge(CLAIM, Readings.of(coverage[:seeds]), ERROR).verdict
        if verdict != "inconclusive":
            break
    return verdict, seeds


def main():
    rng, k = np.random.default_rng(0), rank(N, ALPHA)
    print(
        "| The method | Wrong verdict | 200 seeds | 1,000 seeds | `auto` | Median seeds of `auto` |"
    )
    print("|---" * 6 + "|")
    for name, failing, wrong in CASES:
        verdicts, stops = [], []
        for _ in range(STUDIES):
            coverage = rng.binomial(M, rng.beta(k, N + 1 - k, MOST_SEEDS)) / M
            coverage *= rng.random(MOST_SEEDS) >= failing
            verdict, seeds = until_decided(coverage)
            verdicts.append([fixed(coverage[:200]), fixed(coverage[:1000]), verdict])
            stops.append(seeds)
        rates = " | ".join(f"{rate:.2%}" for rate in np.mean(np.equal(verdicts, wrong), axis=0))
        print(f"| {name} | {wrong} | {rates} | {np.median(stops):,.0f} |", flush=True)


if __name__ == "__main__":
    main()
