"""Two confidence intervals for a probability, as binomial-intervals.toml compares them."""

import math

from scipy.special import betaincinv, ndtri


def draw(rng, n, p):
    return {"successes": int(rng.binomial(n, p)), "n": n, "p": p}


def wald(data, alpha):
    """The textbook interval: the observed share, plus or minus its normal error."""
    share = data["successes"] / data["n"]
    reach = ndtri(1 - alpha / 2) * math.sqrt(share * (1 - share) / data["n"])
    return measured(share - reach, share + reach, data["p"])


def clopper_pearson(data, alpha):
    """Every probability that neither one-sided binomial test rejects at alpha / 2."""
    k, n = data["successes"], data["n"]
    lower = betaincinv(k, n - k + 1, alpha / 2) if k > 0 else 0
    upper = betaincinv(k + 1, n - k, 1 - alpha / 2) if k < n else 1
    return measured(lower, upper, data["p"])


def measured(lower, upper, p):
    return {"covered": lower <= p <= upper, "width": upper - lower}
