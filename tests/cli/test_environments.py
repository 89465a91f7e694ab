"""The consoles, notebooks, folders and interpreters in which people run the product."""

import io
import os
import shutil
import subprocess
import sys
import tomllib
import warnings

import conformal_study as cs
import pytest
from support import ROOT, run

QUICK = "run --seeds 3 --jobs 1 --model oracle --out out --no-report"


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done


NOTEBOOK = """
import os, sys, conformal_study as cs
study = cs.Study(seeds=2, methods="lac", models="oracle", data={"rows": 300})
results = cs.run(study, out="out", jobs=1, report=False)
repr(results), results.table().to_latex()
assert "seaborn" not in sys.modules
results.figure("law").savefig("law.png")
assert "seaborn" in sys.modules
import matplotlib
print(os.environ["MPLBACKEND"], matplotlib.get_backend(auto_select=False))
"""


@pytest.mark.parametrize(
    ("backend", "kept"), [("module://matplotlib_inline.backend_inline", False), ("svg", True)]
)
def test_a_figure_loads_seaborn_whatever_backend_a_notebook_hands_down(here, backend, kept):
    variable, chosen = python("-c", NOTEBOOK, MPLBACKEND=backend).stdout.decode().split()
    assert (here / "law.png").read_bytes().startswith(b"\x89PNG")
    assert variable == backend
    assert chosen == backend or not kept


@pytest.mark.parametrize(("kind", "type_3"), [("pdf", b"/Type3"), ("eps", b"/FontType 3")])
def test_a_figure_that_the_user_saves_has_no_type_3_font(here, kind, type_3):
    run().figure("law").savefig(f"law.{kind}")
    content = (here / f"law.{kind}").read_bytes()
    assert b"DejaVuSans" in content
    assert type_3 not in content


def test_characters_that_the_font_lacks_get_one_notice(here, only_figures):
    only_figures("verdicts", "sizes")
    results = run(methods={"name": "lac", "label": "方法"})
    with pytest.warns(UserWarning, match=r"\(方, 法\) and draws them as boxes") as caught:
        page = results.report("out").read_text(encoding="utf-8")
    assert len(caught) == 1
    assert "draws them as boxes" in page
    with pytest.warns(UserWarning, match="boxes"):
        results.figure("verdicts")
    with warnings.catch_warnings(action="error"):
        run(methods={"name": "lac", "label": "é α ж"}).figure("verdicts")


def console(monkeypatch, name, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, write_through=True)
    monkeypatch.setattr(sys, name, stream)
    return lambda: stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
@pytest.mark.parametrize(
    ("command", "status", "expected"),
    [
        ("--help", 0, "Usage"),
        ("run --help", 0, "Usage"),
        ("plan --alpha 0.1", 0, "calibration"),
        (QUICK, 0, " = 0.05, 3 seeds"),
        ("run --method 方", 2, "Unknown method '\\u65b9'"),
    ],
)
def test_a_narrow_console_gets_readable_text(cli, monkeypatch, encoding, command, status, expected):
    with monkeypatch.context() as patch:
        out, err = (console(patch, name, encoding) for name in ("stdout", "stderr"))
        assert cli(command).status == status
        assert expected in out() + err()


def test_results_can_be_printed_to_a_narrow_console(monkeypatch):
    results, out = run(), console(monkeypatch, "stdout", "cp1252")
    print(results)
    assert "alpha = 0.1" in out()


def test_no_escape_sequence_reaches_the_terminal_in_an_error_or_a_warning(cli, here):
    title = "\x1b]0;title\x07"
    (here / "mine.py").write_text(
        f"import warnings; warnings.warn({title!r})\nraise ValueError({title!r})"
    )
    with warnings.catch_warnings(action="always"):
        refused = cli(f"{QUICK} --method mine:f")
        (here / "mine.py").write_text(
            f"import warnings; warnings.warn({title!r})\ndef f(a, b, p, alpha): return p > 0"
        )
        warned = cli(f"{QUICK} --method mine:f")
    for done, start in ((refused, "Error: "), (warned, "Warning: ")):
        assert any(line.startswith(start) and "title" in line for line in done.err.splitlines())
        assert not {"\x1b", "\x07"} & set(done.err)


def test_what_a_file_manager_leaves_does_not_make_a_folder_a_strangers(here):
    litter = [here / "out" / name for name in (".DS_Store", "._x", "Thumbs.db", "desktop.ini")]
    (here / "out/.ipynb_checkpoints").mkdir(parents=True)
    for path in litter:
        path.touch()
    (here / "out/.env").touch()
    with pytest.raises(ValueError, match=r"other files \(.env\)"):
        run("out")
    (here / "out/.env").unlink()
    run("out")
    (here / "out/results/.DS_Store").touch()
    run("out", seeds=14)
    assert set(cs.load("out").summary.seeds) == {14}
    assert all(path.exists() for path in litter)


# Stands in for an interpreter. Like venv, it leaves an environment's own in place unless cleared.
INTERPRETER = """#!/bin/sh
case "$1 $2" in
  "-m venv") [ "$3" = --clear ] && rm -r .venv
    mkdir -p .venv/bin; touch .venv/pyvenv.cfg
    [ -e .venv/bin/python ] || cp "$0" .venv/bin/python ;;
  "-m pip") [ "$3" = --version ] || exit {status} ;;
  *) exit {status} ;;
esac
"""


@pytest.mark.skipif(not shutil.which("make") or os.name == "nt", reason="needs make and sh")
def test_make_names_too_old_a_python_and_recovers_from_it(here):
    def make(interpreter):
        command = ["make", "-f", ROOT / "Makefile", ".venv/.installed", f"PYTHON=./{interpreter}"]
        clean = {"PATH": os.environ["PATH"]}
        return subprocess.run(command, env=clean, capture_output=True, text=True)

    (here / "pyproject.toml").touch()
    for name, status in (("old", 1), ("new", 0)):
        (here / name).write_text(INTERPRETER.format(status=status))
        (here / name).chmod(0o755)
    assert "Python 3.11 or newer is needed" in make("old").stderr
    assert not (here / ".venv").exists()
    subprocess.run(["./old", "-m", "venv", ".venv"], check=True)
    assert make("new").returncode == 0


def test_pip_and_conda_install_the_same_packages_and_what_joblib_needs_to_end_a_process():
    needed = set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    listed = (ROOT / "environment.yml").read_text().replace("matplotlib-base", "matplotlib")
    assert needed <= set(listed.split())
    assert any(package.startswith("psutil") for package in needed)
