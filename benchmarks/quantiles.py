"""Time and memory for a forecast hub's file in long form, with the default methods and seeds."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from timing import answer_of

LEVELS = np.r_[0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99]
WEEKS, HORIZONS = 100, 4
IN_TIME = ["--time", "target_end_date", "--cutoff", "reference_date"]
DESIGNS = {"in time order": IN_TIME, "dealt at random": ["--no-time"]}


def hub(rows, models):
    """Weekly counts. Each model is a little too sure of itself, and in its own way."""
    places = -(-rows // (models * WEEKS * HORIZONS * len(LEVELS)))
    rng, days = np.random.default_rng(0), pd.date_range("2022-01-01", periods=200, freq="7D")
    model, place, week, ahead, level = np.indices(
        (models, places, WEEKS, HORIZONS, len(LEVELS))
    ).reshape(5, -1)
    walks = 5 + 0.2 * rng.standard_normal((places, WEEKS + HORIZONS)).cumsum(axis=1)
    spread = 0.2 * np.sqrt(1 + ahead) * np.linspace(0.9, 0.6, models)[model]
    dates = np.array(days.strftime("%Y-%m-%d"))
    columns = {
        "model_id": np.char.add("model-", model.astype(str)),
        "reference_date": dates[week],
        "location": place,
        "horizon": ahead + 1,
        "target_end_date": dates[week + ahead + 1],
        "output_type": "quantile",
        "output_type_id": LEVELS[level],
        "value": np.exp(walks[place, week] + spread * norm.ppf(LEVELS)[level]).round(1),
        "oracle_value": np.exp(walks[place, week + ahead + 1]).round(),
    }
    return pd.DataFrame(columns)


def main():
    print("| Rows | Models | Design | The answer | With the page | Memory |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "hub.csv")
        for rows, models in ((100_000, 2), (1_000_000, 2), (1_000_000, 10)):
            (frame := hub(rows, models)).to_csv(file, index=False)
            for name, flags in DESIGNS.items():
                first, whole, memory = answer_of(file, "--floor", "0", *flags)
                figures = f"{first:.0f} s | {whole:.0f} s | {memory / 1e9:.2f} GB"
                print(f"| {len(frame):,} | {models} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
