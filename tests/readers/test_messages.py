"""What users wrote stays text wherever it is shown, and hints are to the point."""

import csv

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from scipy.stats import expon
from support import pool

LABELS = np.array(["\x1b[2Jcat", "\r=2+2", "dog\x9b\x07"])


def test_control_characters_reach_neither_terminal_nor_spreadsheet(cli, here):
    p, y = pool(300, 3)
    frame = pd.DataFrame(p, columns=LABELS).assign(y=pd.Categorical(LABELS[y]))
    frame.assign(**{"\x1b]0;note": "a"}).to_parquet("p.parquet")
    (here / "s.toml").write_text(
        'question = "Why\\u001b[31m?"\nseeds = 5\nalpha = 0.1\n'
        'methods = [{name = "lac", label = "\\r=2+2\\u001b[0m"}]\n'
        '[data]\nprobabilities = "p.parquet"\nlabel = "y"\n'
    )
    finished = cli("run s.toml --out out --jobs 1 --no-report")
    assert finished.status == 0
    assert not set(finished.out + finished.err) & set("\x1b\r\x9b\x07")
    assert "Why\\x1b[31m?" in finished.err
    for name, count in (("summary.csv", 1), ("classes.csv", 3)):
        with (here / "out" / name).open(newline="") as file:
            header, *rows = csv.reader(file)
        assert [len(row) for row in rows] == [len(header)] * count
        assert not any(cell.lstrip().startswith("=") for row in rows for cell in row)


@pytest.mark.parametrize(
    ("label", "hint"), [("prise", "Price"), ("PRICES", "Price"), ("colour", None), ("13", None)]
)
def test_only_a_close_name_is_suggested(label, hint):
    frame = pd.DataFrame({"Price": [1, 2], "size": [3, 4], "3": [5, 6]})
    with pytest.raises(ValueError, match="Choices: Price, size, 3") as refused:
        cs.run(cs.Study(data={"table": frame, "label": label}), out=None)
    assert (f"Did you mean '{hint}'?" if hint else f"'{label}'. Choices") in str(refused.value)


def test_a_plan_for_a_tiny_alpha_comes_to_an_end(cli):
    # At rank n, n times the miscoverage is nearly exponential.
    n = cs.calibration_size(1e-8, 1e-8, 0.95)
    assert n == pytest.approx(expon.ppf(0.95) / 2e-8, rel=1e-6)
    assert "of 0.99999999 " in cli("plan --alpha 1e-8").out
    assert "more than 1,000,000,000" in cli("plan --alpha 1e-8 --slack 1e-9").err
