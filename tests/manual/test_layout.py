"""What the page on development says of the code's order."""

import ast
from collections import Counter

from support import ROOT

PACKAGE = ROOT / "study/conformal_study"


def test_tests_lie_in_the_folders_of_the_source():
    layers = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    homes = {path.parent.name for path in ROOT.glob("tests/**/test_*.py")}
    assert homes == layers | {"manual", "pinned"}


def test_no_two_classes_have_one_name():
    modules = (ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py"))
    names = Counter(n.name for m in modules for n in m.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
