"""A labelled mixture of round Gaussians in the plane, and its exact shifts."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Ints


@dataclass(frozen=True)
class Mixture:
    """G groups of K components each; the component's place in its group is the label."""

    centres: Floats  # (G, K, 2)
    sigmas: Floats  # (G, K)
    shares: Floats  # (G, K), summing to 1

    @property
    def priors(self) -> Floats:
        return self.shares.sum(axis=0)

    def sample(self, rng: np.random.Generator, rows: int) -> tuple[Floats, Ints]:
        uneven = self.shares.ravel() if np.ptp(self.shares) else None  # None draws much faster
        which = rng.choice(self.shares.size, rows, p=uneven)
        x = rng.standard_normal(2 * rows).view(complex)  # a point as one number is faster
        x *= self.sigmas.take(which)
        x += (self.centres @ [1, 1j]).take(which)
        labels = np.tile(np.arange(self.shares.shape[1]), len(self.shares))
        return x.view(float).reshape(rows, 2), labels.take(which)

    def posterior(self, x: Floats) -> Floats:
        """P(y | x): (rows, K)."""
        centres, variances = self.centres[..., None], self.sigmas[..., None] ** 2
        distances = (x[:, 0] - centres[:, :, 0]) ** 2 + (x[:, 1] - centres[:, :, 1]) ** 2
        with np.errstate(divide="ignore"):
            logs = np.log(self.shares[..., None] / variances) - distances / (2 * variances)
        joint = np.exp(logs - logs.max(axis=(0, 1))).sum(axis=0)
        return np.ascontiguousarray((joint / joint.sum(axis=0)).T)

    def with_priors(self, priors: Floats) -> "Mixture":
        """A label shift: other class shares, the same law of x in each class."""
        return replace(self, shares=self.shares * priors / self.priors)

    def pulled_in(self, pull: float) -> "Mixture":
        """A covariate shift: the density times `pull_weights`, which leaves P(y | x) alone."""
        shrink = 1 / (1 + pull * self.sigmas**2)
        logs = -pull * shrink * (self.centres**2).sum(axis=-1) / 2
        shares = self.shares * shrink * np.exp(logs - logs.max())
        centres = self.centres * shrink[..., None]
        return Mixture(centres, self.sigmas * np.sqrt(shrink), shares / shares.sum())


def pull_weights(x: Floats, pull: float) -> Floats:
    return np.exp(-pull * (x**2).sum(axis=1) / 2)


def on_circle(classes: int) -> Floats:
    angles = 2 * np.pi * np.arange(classes) / classes
    return np.column_stack([np.cos(angles), np.sin(angles)])
