"""Which code is recorded by its text, and which by the version of its library."""

import pytest
from conformal_study.usercode.snapshot import take_snapshot


@pytest.mark.parametrize("place", ["vendor", "."])
def test_a_library_installed_into_any_folder_is_not_the_users_code(tmp_path, monkeypatch, place):
    target = tmp_path / place
    for folder in ("booster", "booster-1.2.dist-info"):
        (target / folder).mkdir(parents=True)
    (target / "booster/__init__.py").write_text("")
    (target / "booster-1.2.dist-info/METADATA").write_text("Name: booster\nVersion: 1.2\n")
    (target / "booster-1.2.dist-info/top_level.txt").write_text("booster\n")
    (target / "booster-1.2.dist-info/RECORD").write_text("booster/__init__.py,,\n")
    (target / "boost.py").write_text("")  # the user's, though it lies beside the library
    (tmp_path / "mine.py").write_text("import boost, booster")
    monkeypatch.syspath_prepend(target)

    digests = take_snapshot(["mine"], tmp_path).digests()
    assert set(digests) == {"module mine", "module boost", "library booster"}
    assert digests["library booster"] == "1.2"
