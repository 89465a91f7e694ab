"""Time this checkout beside another installation: python benchmarks/beside.py OTHER/bin/python"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from timing import in_turns, processor_seconds, show_ratio, use_one_core

BASELINE = Path(__file__).parent.parent / "simulations/baseline.toml"
REPORTED_SEEDS = 40
FURTHER_SEED = """
import dataclasses, sys, tempfile, time
import conformal_study as cs
study = cs.Study.from_file(sys.argv[1])
cs.run(dataclasses.replace(study, seeds=1), jobs=1)
with tempfile.TemporaryDirectory() as out:
    start = time.process_time()
    cs.run(dataclasses.replace(study, seeds=20), out=out, jobs=1, report=False)
    print((time.process_time() - start) / 20)
"""
MANY_METHODS = 'seeds = 100\nmodels = "oracle"\ndata.rows = 1000\nmethods = [{}]'.format(
    ", ".join(f'{{ name = "raps", penalty = {number / 1000} }}' for number in range(100))
)


def python(interpreter, *arguments):
    call = [interpreter, *map(str, arguments)]
    return subprocess.run(call, check=True, capture_output=True, text=True).stdout


def further_seed(interpreter):
    return float(python(interpreter, "-c", FURTHER_SEED, BASELINE))


def reports(interpreters, study, seeds, folder):
    """For each side, a function that times `report` on that side's own folder of the study."""

    def report(interpreter, out):
        (out / "index.html").unlink(missing_ok=True)  # or an unchanged page would not be drawn
        return processor_seconds(
            partial(python, interpreter, "-m", "conformal_study", "report", out)
        )

    outs = [folder / f"{study.stem}-{side}" for side in range(len(interpreters))]
    for interpreter, out in zip(interpreters, outs, strict=True):
        flags = "--seeds", seeds, "--jobs", 1, "--no-report", "--out", out
        python(interpreter, "-m", "conformal_study", "run", study, *flags)
    ours, theirs = (pd.read_csv(out / "summary.csv")[["coverage", "avgC"]] for out in outs)
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-3)  # the SVM's solver may stop elsewhere
    return [partial(report, *side) for side in zip(interpreters, outs, strict=True)]


def main(other):
    def show(work, rounds, sides):
        show_ratio(work, *in_turns(rounds, *sides))

    both = sys.executable, other
    print("| Work | This checkout | The other | Ratio |\n|---|---|---|---|")
    show("a further seed of the baseline", 3, [partial(further_seed, side) for side in both])
    with tempfile.TemporaryDirectory() as name:
        show("`report` on the baseline", 3, reports(both, BASELINE, REPORTED_SEEDS, Path(name)))
        (many := Path(name, "many.toml")).write_text(MANY_METHODS)
        show("`report` on 100 methods", 1, reports(both, many, 100, Path(name)))


if __name__ == "__main__":
    use_one_core()
    main(sys.argv[1])
