"""Finished simulations whose faults are known."""

import conformal_study as cs
import numpy as np
import pandas as pd


def simulated(repetitions=1000, seed=0, **methods):
    """Each method is a function from standard normal errors to its columns. The truth is 1."""
    errors = np.random.default_rng(seed).standard_normal(repetitions)
    parts = (
        pd.DataFrame({"rep": np.arange(1, repetitions + 1), "method": name, **columns(errors)})
        for name, columns in (methods or {"sound": estimator()}).items()
    )
    return pd.concat(parts, ignore_index=True)


def estimator(bias=0.0, spread=1.0, se=None, fails=lambda errors: False):
    return lambda errors: {
        "estimate": np.where(fails(errors), np.nan, 1 + bias + spread * errors),
        "se": spread if se is None else se,
    }


def judged(table, truth=1, data=(), **settings):
    study = cs.Study(data={"results": table, "truth": truth, **dict(data)}, **settings)
    return cs.run(study, jobs=1)
