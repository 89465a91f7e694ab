"""Small files with a known story, and a reader of the answer that a command prints."""

import re
import shlex
from dataclasses import dataclass

import conformal_study as cs
import numpy as np
import pandas as pd
from conformal_study.report.tables.screen import of_groups
from conformal_study.report.view import choose_view
from conformal_study.report.words.answer import answer as sentences

LONGEST = 40  # words in a sentence
QUIET = ["--jobs", "1", "--no-report"]


@dataclass
class Answer:
    status: int
    out: str
    err: str
    results: object

    @property
    def sentences(self):
        """Those before the table."""
        return self.out.split("\n\n")[0].splitlines()

    @property
    def text(self):
        """All that is printed but for the table."""
        lead, _, *rest, _ = self.out.split("\n\n")
        return " ".join([lead, *rest]).replace("\n", " ")

    @property
    def told(self):
        return told(self.results)

    @property
    def next_step(self):
        return next_step(self.results)

    @property
    def recommended(self):
        return self.results.summary.query("recommended").method.tolist()

    @property
    def command(self):
        (command,) = re.findall(r"`conformal-study (.*)`", self.text)
        return shlex.split(command)

    def bold(self, metric):
        lines = self.results.table(metric).to_markdown().splitlines()
        return [line.split(" | ")[-2].lstrip("| ").split()[0] for line in lines if "**" in line]

    def claim(self, method, group):
        claims = self.results.claims
        return claims[(claims.method == method) & (claims.group == group)].iloc[0]


def answer(cli, command):
    """Run a study, given as text or as arguments, and check what every answer must satisfy."""
    done = cli([*(shlex.split(command) if isinstance(command, str) else command), *QUIET])
    assert done.status in (0, 1), done.err
    folder = re.findall(r"^Wrote (.*)/summary.csv", done.out, re.MULTILINE)[0]
    found = Answer(done.status, done.out, done.err, cs.load(folder))
    assert done.out.startswith(repr(found.results))
    assert done.out.split("\n\n")[-2].startswith("Next, ")
    assert len(found.sentences) <= 5 and found.results.answer.startswith(found.sentences[0])
    for sentence in found.results.answer.splitlines():
        assert not re.search(r"[.;] |\b(data|split)\.\w+ =", sentence), sentence
        assert len(sentence.split()) <= LONGEST, sentence
    return found


def told(results):
    """All that is printed, with the page's details and its tables of horizons and subgroups."""
    lines = [repr(results), " ".join(sentences(results._analysis).details)]
    for table in of_groups(results._analysis, choose_view(results._analysis).rows, 48):
        rows = [*table.cells[:1], *(cells.values() for cells in table.cells)]
        lines += [table.title, *map("  ".join, rows), table.note]
    return "\n".join(lines)


def next_step(results):
    return repr(results).splitlines()[-1]


def follow(cli, first, most=3):
    """Run each next command in turn. Returns the answers of those that run a study."""
    answers = [first]
    while len(answers) <= most:
        if (command := answers[-1].command)[0] != "run":
            done = cli(command)
            assert done.status == (command[0] in ("audit", "replay")), done.err  # they show a fault
            break
        answers.append(answer(cli, command))
    return answers[1:]


def rare_class(rows=3000, share=0.04, seed=0):
    """Calibrated probabilities of a rare finding, which `lac` mostly leaves out."""
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < share
    odds = share / (1 - share) * np.exp(1.5 * (rng.normal(1.5 * ill) - 0.75))
    p = odds / (1 + odds)
    return pd.DataFrame({"ill": p, "well": 1 - p, "y": np.where(ill, "ill", "well")})


def errors(spread, seed=0, **columns):
    """Saved predictions whose errors have this spread in each row."""
    noise = np.random.default_rng(seed).standard_normal(len(spread))
    return pd.DataFrame({"y": noise * spread, "guess": 0.0, **columns})
