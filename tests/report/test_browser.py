"""The page in a real browser, where one is installed."""

import json
import os
import re
import shutil
import subprocess

import pytest
from events import PATIENCE
from support import run

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
# The frame gives the page a phone's width, which a headless window cannot have.
FRAME = """<iframe width="360" src="out/index.html" onload="
const page = this.contentDocument, wide = () => page.documentElement.scrollWidth;
const sign = cell => getComputedStyle(cell, '::before').content;
const seen = {width: page.documentElement.clientWidth, folded: wide()};
seen.figures = [...page.images].filter(image => !image.closest('details')).length;
page.querySelectorAll('details').forEach(part => part.open = true);
seen.open = wide();
seen.signs = [...page.querySelectorAll('.status')].map(sign);
document.title = JSON.stringify(seen)"></iframe>"""


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome")
def test_the_page_fits_a_phone_and_reads_without_colour(here, only_figures):
    only_figures("law", "verdicts")

    def empty(p_cal, y_cal, p_test, alpha):
        return p_test < 0

    methods = ["naive", {"name": "aps-inclusive", "label": "long-name-" * 9}, empty]
    run(seeds=40, tolerance=0.05, methods=methods).report("out")
    (here / "frame.html").write_text(FRAME)
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += ["--disable-component-update", "--disable-sync", "--allow-file-access-from-files"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={here / 'profile'}", "--dump-dom", (here / "frame.html").as_uri()]
    shown = subprocess.run(
        [BROWSER, *flags], capture_output=True, text=True, timeout=PATIENCE
    ).stdout
    seen = json.loads(re.search("<title>(.*)</title>", shown)[1])
    assert seen["folded"] == seen["open"] == seen["width"] <= 360
    assert (seen["figures"], len(set(seen["signs"]))) == (1, 3)
