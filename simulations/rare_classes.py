"""Equally common classes of unequal difficulty, as rare-classes.toml studies them."""

import numpy as np
from scipy.special import softmax


def signals(classes):
    """How far each class stands out from the noise, from the hardest to the easiest."""
    return np.linspace(1.5, 4.5, classes)


def draw(rng, rows, classes):
    """One standard normal feature per class. That of the true class is raised by its signal."""
    x, y = rng.standard_normal((rows, classes)), rng.integers(classes, size=rows)
    x[np.arange(rows), y] += signals(classes)[y]
    return x, y


def probabilities(x, classes):
    signal = signals(classes)
    return softmax(signal * x - signal**2 / 2, axis=1)
