"""A table's rows for one seed, imputed, scaled and encoded as its training rows dictate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..arrays import Array, Floats
from ..errors import InputError
from ..streams import Streams
from .source import Draw, in_order, shuffled
from .split import Sizes

MAX_CATEGORIES = 50  # of one text column; the rarest share a feature
MAX_INDICATORS = 1000  # of all text columns, unless the rows are few:
MAX_INDICATOR_VALUES = 20_000_000


def check_indicators(rows: int, indicators: int, name: str) -> None:
    """A small file can become a huge matrix, since every category gets a column."""
    limit = max(MAX_INDICATORS, MAX_INDICATOR_VALUES // rows)
    if indicators > limit:
        raise InputError(
            f"The text columns of {name} would become more than {limit:,} indicator columns, the "
            f"limit for {rows:,} rows. Leave some out with --drop, or use fewer rows."
        )


@dataclass(frozen=True, eq=False)
class Table:
    x: Floats  # numeric columns first, then text columns as category numbers
    y: Array
    classes: tuple[str, ...]
    numeric: int

    def __call__(self, sizes: Sizes, seeds: Sequence[Streams]) -> Draw:
        order = shuffled(len(self.y), seeds[0])
        draw = in_order(self.x[order], self.y[order], sizes, classes=self.classes)
        pipeline = self._pipeline()
        x_train = pipeline.fit_transform(draw.x_train)
        return replace(draw, x_train=x_train, x=pipeline.transform(draw.x))

    def _pipeline(self) -> Any:
        from sklearn.compose import ColumnTransformer
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        encoder = OneHotEncoder(
            handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES, sparse_output=False
        )
        columns = list(range(self.x.shape[1]))
        return ColumnTransformer(
            [
                ("numeric", make_pipeline(imputer, StandardScaler()), columns[: self.numeric]),
                ("text", encoder, columns[self.numeric :]),
            ]
        )
