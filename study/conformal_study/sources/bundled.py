"""The data sets that come with scikit-learn."""

from ..core.features import RawFeatures
from ..core.rows import FEATURES, Rows
from ..core.source import Source


def bundled(name: str) -> Source:
    from sklearn import datasets

    data = getattr(datasets, f"load_{name}")()
    rows, features = data.data.shape
    classes = tuple(map(str, data.get("target_names", ())))
    description = f"{rows:,} rows of scikit-learn's {name.replace('_', ' ')} data; {features} "
    description += "numeric columns" + (f"; {len(classes)} classes" if classes else "")
    return Source.of(
        Rows(RawFeatures(data.data, features), data.target, classes), description, {FEATURES}
    )
