"""Against other implementations, through the adapters in examples/.

TorchCP and puncc are no part of `make test`, so their tests run only where they are installed.
"""

from importlib.util import find_spec

import adapters
import audit_libraries
import conformal_study as cs
import numpy as np
import pytest
from conformal_study.auditing import pools, situations
from conformal_study.core.streams import globals_restored, seed_globals
from conformal_study.design.studyfile import read_settings
from risks import steps, study
from support import ROOT, pool

# (n+1)α is never whole here: there crepes keeps a label whose p-value equals α.
SPLITS = [(500, 4, 0.1), (137, 10, 0.05), (60, 2, 0.2)]
FEW = {"calibration": 37}

needs_torchcp = pytest.mark.skipif(not find_spec("torchcp"), reason="TorchCP is not installed")
needs_puncc = pytest.mark.skipif(not find_spec("deel"), reason="puncc is not installed")


def refuses(p_cal, y_cal, p_test, alpha):
    raise ValueError("no")


def split(n, classes):
    p, y = pool(n + 300, classes, scale=1.0)
    assert len(set(y[:n])) == classes
    return p[:n], y[:n], p[n:]


@pytest.mark.parametrize(("n", "classes", "alpha"), SPLITS)
def test_lac_sets_equal_those_of_all_three(n, classes, alpha):
    rows = split(n, classes)
    ours = cs.predict_sets("lac", *rows, alpha)
    assert np.array_equal(ours, adapters.mapie_lac(*rows, alpha, np.random.default_rng(0)))
    assert np.array_equal(ours, adapters.crepes_lac(*rows, alpha))
    assert np.array_equal(ours, adapters.nonconformist_lac(*rows, alpha))


@pytest.mark.parametrize(("n", "classes", "alpha"), SPLITS)
def test_p_values_equal_those_of_crepes_and_nonconformist(n, classes, alpha):
    p_cal, y_cal, p_test = split(n, classes)
    ours = cs.p_values("lac", p_cal, y_cal, p_test)
    theirs = adapters.crepes_classifier(p_cal, y_cal).predict_p(1 - p_test, smoothing=False)
    assert np.array_equal(ours, theirs)
    # Its float32 scores can tie where ours do not, which moves a p-value by one step.
    steps = (adapters.nonconformist_p_values(p_cal, y_cal, p_test) - ours) * (n + 1)
    assert np.abs(steps).max() < 1.001
    assert np.mean(np.abs(steps) < 1e-9) > 0.998


@pytest.fixture
def all_but_ordinary(monkeypatch):
    """Situations to skip, since a whole audit of MAPIE is slow. audit_libraries.py runs one."""
    monkeypatch.setattr(pools, "CALLS", 30)
    names = [finding.situation for finding in cs.audit(refuses).findings]
    return [name for name in names if name != situations.ORDINARY]


def test_mapie_lac_passes_on_ordinary_input(all_but_ordinary):
    cs.assert_covers(adapters.mapie_lac, skip=all_but_ordinary)


def test_mapie_aps_without_the_last_label_fails(all_but_ordinary):
    result = cs.audit(adapters.mapie_aps_without_last, skip=all_but_ordinary)
    assert not result.passed
    assert result.findings[0].status == "violated"


def assert_same_on_average(name, adapter):
    """Randomised sets cannot be equal, but each label must be kept equally often."""
    rows, rng = split(500, 4), np.random.default_rng(0)
    ours = np.mean([cs.predict_sets(name, *rows, 0.1, rng=rng) for _ in range(400)], axis=0)
    theirs = np.mean([adapter(*rows, 0.1, rng) for _ in range(400)], axis=0)
    # The standard error of one difference is at most 0.036.
    assert np.abs(ours - theirs).max() < 0.16
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.003)


@needs_torchcp
@pytest.mark.parametrize(("n", "classes", "alpha"), SPLITS)
def test_classwise_sets_equal_those_of_torchcp(n, classes, alpha):
    rows = split(n, classes)
    theirs = adapters.torchcp_classwise(*rows, alpha, np.random.default_rng(0))
    assert np.array_equal(cs.predict_sets("lac-classwise", *rows, alpha), theirs)


@needs_torchcp
def test_saps_keeps_each_label_as_often_as_torchcp():
    assert_same_on_average("saps", adapters.torchcp_saps)


@needs_torchcp
def test_torchcp_takes_its_randomness_from_rng():
    first, again, other = (
        adapters.torchcp_saps(*split(500, 4), 0.1, np.random.default_rng(seed))
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@needs_puncc
@pytest.mark.parametrize(("n", "classes", "alpha"), SPLITS)
def test_lac_sets_equal_those_of_puncc(n, classes, alpha):
    rows = split(n, classes)
    assert np.array_equal(cs.predict_sets("lac", *rows, alpha), adapters.puncc_lac(*rows, alpha))


@needs_puncc
@pytest.mark.parametrize(("n", "classes", "alpha"), SPLITS)
def test_inclusive_aps_sets_equal_those_of_puncc_without_randomness(n, classes, alpha):
    rows = split(n, classes)
    theirs = adapters.puncc_aps_deterministic(*rows, alpha)
    assert np.array_equal(cs.predict_sets("aps-inclusive", *rows, alpha), theirs)


@needs_puncc
def test_aps_keeps_each_label_as_often_as_puncc():
    def seeded(p_cal, y_cal, p_test, alpha, rng):
        seed_globals(int(rng.integers(2**31)))
        return adapters.puncc_aps(p_cal, y_cal, p_test, alpha)

    with globals_restored():
        assert_same_on_average("aps", seeded)


def test_the_table_has_rows_only_for_installed_libraries(monkeypatch, capsys):
    settings = [("an-absent-library", "first", refuses), ("numpy", "second", refuses)]
    monkeypatch.setattr(audit_libraries, "SETTINGS", settings)
    audit_libraries.main([])
    printed = capsys.readouterr()
    assert printed.out.splitlines()[2:] == [
        f"| numpy {np.__version__} | second | fails |  | every situation |  |"
    ]
    assert "an-absent-library is not installed" in printed.err


def test_the_table_refuses_a_library_without_an_adapter(capsys):
    with pytest.raises(SystemExit):
        audit_libraries.main(["mappie"])
    assert "no adapter for mappie; choose from mapie" in capsys.readouterr().err


def test_crc_chooses_the_column_that_mapie_does():
    """With 37 rows no bound equals α, where MAPIE asks for less and we for at most."""
    theirs = study({"losses": steps()}, seeds=4, methods=adapters.mapie_column, split=FEW)
    ours = study({"losses": steps()}, seeds=4, methods="crc", split=FEW)
    assert ours.replications.column.tolist() == theirs.replications.column.tolist()


def test_mapies_binary_controller_runs_as_the_example_says():
    settings = read_settings(ROOT / "examples/mapie-decisions.toml")
    summary = cs.run(
        cs.Study(**settings | {"seeds": 2, "grid": {"data.share": [0.3]}}), jobs=1
    ).summary
    assert summary.failed.sum() == 0 and (summary.beyond == 0).all()
    assert summary.flagged.between(0.2, 0.4).all()
