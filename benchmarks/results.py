"""Time and memory for a finished simulation of 1,000,000 rows, of which one in 500 has failed."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import answer_of

ROWS = 1_000_000


def simulation(sizes, effects, methods):
    """Each method shrinks the mean a little more than the one before."""
    rng = np.random.default_rng(0)
    shape = ROWS // (sizes * effects * methods), sizes, effects, methods
    repetition, size, effect, method = np.indices(shape).reshape(4, -1)
    se, kept = 1 / np.sqrt(20 * (1 + size)), 1 - 0.02 * method
    mean = effect / 10 + se * rng.standard_normal(shape[:3]).repeat(methods)
    columns = {
        "rep": repetition + 1,
        "n": 20 * (1 + size),
        "effect": effect / 10,
        "method": np.char.add("method-", method.astype(str)),
        "estimate": np.where(rng.random(ROWS) < 0.002, np.nan, kept * mean).round(6),
        "se": (kept * se * rng.uniform(0.95, 1.05, ROWS)).round(6),
    }
    return pd.DataFrame(columns)


def main():
    print("| Scenarios | Methods | The answer | With the page | Memory |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "results.csv")
        for sizes, effects, methods in ((1, 1, 2), (5, 4, 5), (10, 10, 10), (25, 20, 2)):
            simulation(sizes, effects, methods).to_csv(file, index=False, na_rep="NA")
            flags = "--truth", "effect", "--by", "n", "--by", "effect"
            first, whole, memory = answer_of(file, *flags, kind="--results")
            figures = f"{first:.0f} s | {whole:.0f} s | {memory / 1e9:.2f} GB"
            print(f"| {sizes * effects} | {methods} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
