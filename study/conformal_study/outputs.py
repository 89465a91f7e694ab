"""What follows the seeds of a stored study: its answer, then its tables, and then its page.

Its imports are late, so that the helpers can start before this process has loaded anything large.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from .core.process import Share, collecting_seldom
from .engine.processes import helpers, process_count

if TYPE_CHECKING:
    from .inference.analysis import Analysis

_MOST_HELPERS = 3  # a page has about ten figures
_MOST_RECORDS = 1_200_000  # of arms times seeds, since each helper gets a copy of their numbers


def painters(jobs: int, wanted: bool = True) -> AbstractContextManager[Share | None]:
    """Helpers that load the plotting libraries, which takes about as long as a short study."""
    count = min(process_count(jobs) - 1, _MOST_HELPERS)
    return helpers(count, f"{__package__}.report.figures.saving") if wanted else nullcontext()


@collecting_seldom()
def write_outputs(
    analysis: "Analysis", folder: Path, answer: Callable[["Analysis"], None], share: Share | None
) -> bool:
    """Says whether the page was up to date. If not, it is drawn, or without `share` removed."""
    from .engine.progress import busy
    from .report.tables.frames import write_tables
    from .store import ownership
    from .store.outputs import report_files

    current = ownership.has_report(folder, analysis.stamp)
    ownership.check_report(folder, analysis.manifest, page=bool(share) and not current)
    if not current:
        ownership.remove(folder, report_files())
    answer(analysis)
    write_tables(analysis, folder)
    if share and not current:
        from .report.pages.page import draw_page

        with busy("Drawing the figures"):
            draw_page(analysis, folder, share if analysis.tally.done.size <= _MOST_RECORDS else map)
    return current
