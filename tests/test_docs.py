import doctest
import importlib
import re

import conformal_study as cs
import pandas as pd
import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_walk_through_runs(cli, here):
    names = {"__name__": "__main__"}
    for language, text in blocks(ROOT / "docs/own-data.md"):
        if file := re.match(r"# (\w+\.\w+)\n", text):
            (here / file[1]).write_text(text)
        elif language == "python":
            exec(text, names)
        else:
            command = text.split()[1:]
            quick = ["--seeds", "3", "--jobs", "1", "--no-report"] * (command[0] == "run")
            assert cli(command + quick).status == 0, text
    for name in ("held-out", "wine", "rings"):
        assert pd.read_csv(f"reports/{name}/summary.csv").failed.sum() == 0
    assert names["results"].summary.avgC[1] == 2
    assert (here / "sizes.pdf").exists()


def test_the_study_file_in_the_reference_is_valid(here):
    (here / "s.toml").write_text(blocks(ROOT / "docs/study-file.md")[0][1], encoding="utf-8")
    assert cs.Study.from_file("s.toml").seeds == 2000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("module", ["design.study", "methods.direct", "inference.planning"])
def test_docstring_examples(module):
    outcome = doctest.testmod(importlib.import_module(f"conformal_study.{module}"))
    assert (outcome.failed, outcome.attempted > 0) == (0, True)
