"""A regression model's predictions."""

from typing import Protocol

from .arrays import Floats


class Forecast(Protocol):
    """Each has one number for each held-out row, and is made when a method first asks."""

    @property
    def point(self) -> Floats: ...

    @property
    def spread(self) -> Floats: ...

    @property
    def residual_sd(self) -> float:
        """The standard deviation of the residuals on the training rows."""

    def quantile(self, level: float) -> Floats: ...
