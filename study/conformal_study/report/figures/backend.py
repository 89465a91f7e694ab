"""Import matplotlib whatever MPLBACKEND says. Figures are only saved, so no backend is needed.

A notebook hands its inline backend down to the programs that it starts, and matplotlib refuses
to be imported where that backend is not installed.
"""

import os
import sys
from contextlib import suppress

if "matplotlib" not in sys.modules and (_asked := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _asked
    with suppress(ValueError):  # a backend that exists stays, for the user's own plots
        matplotlib.rcParams["backend"] = _asked  # type: ignore[typeddict-item, unused-ignore]
