"""Print, as Markdown, what the audit finds in the installed libraries of adapters.py.

python examples/audit_libraries.py [LIBRARY ...]
"""

import argparse
import sys
from importlib.metadata import PackageNotFoundError, version

import adapters
import conformal_study as cs

SETTINGS = [
    ("mapie", "`lac`", adapters.mapie_lac),
    ("mapie", "`top_k`", adapters.mapie_top_k),
    ("mapie", "`aps`, `include_last_label=True`", adapters.mapie_aps),
    ("mapie", '`aps`, `include_last_label="randomized"`', adapters.mapie_aps_randomized),
    ("mapie", "`aps`, `include_last_label=False`", adapters.mapie_aps_without_last),
    ("mapie", "`absolute` intervals", adapters.mapie_intervals),
    ("crepes", "`smoothing=False`", adapters.crepes_lac),
    ("crepes", "`smoothing=True`", adapters.crepes_smoothed),
    ("crepes", "intervals", adapters.crepes_intervals),
    ("nonconformist", "`smoothing=False`", adapters.nonconformist_lac),
    ("nonconformist", "`smoothing=True`", adapters.nonconformist_smoothed),
    ("torchcp", "`SAPS`", adapters.torchcp_saps),
    ("torchcp", "`SAPS`, `randomized=False`", adapters.torchcp_saps_deterministic),
    ("torchcp", "classwise `LAC`, for each class", adapters.torchcp_classwise),
    ("puncc", "`LAC`", adapters.puncc_lac),
    ("puncc", "`APS`", adapters.puncc_aps),
    ("puncc", "`APS`, `rand=False`", adapters.puncc_aps_deterministic),
]
MOST_NAMES = 5  # in one cell


def situations(result, status):
    names = [finding.situation for finding in result.findings if finding.status == status]
    if len(names) == len(result.findings):
        return "every situation"
    if len(names) > MOST_NAMES:
        names = [*names[:3], f"and {len(names) - 3} more"]
    return "; ".join(names)


def row(release, setting, method):
    promise = "each class" if "each class" in setting else "at least"
    result = cs.audit(method, regression="interval" in setting, promise=promise)
    found = result.counterexample
    cells = [release, setting, "passes" if result.passed else "fails"]
    cells += [situations(result, "violated"), situations(result, "refused")]
    cells.append(f"{found.situation}: {found.description}" if found else "")
    return f"| {' | '.join(cells)} |"


def main(arguments=None):
    known = list(dict.fromkeys(library for library, _, _ in SETTINGS))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("libraries", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    libraries = parser.parse_args(arguments).libraries or known
    if unknown := [library for library in libraries if library not in known]:
        parser.error(f"there is no adapter for {unknown[0]}; choose from {', '.join(known)}")
    print("| Library | Setting | Audit | Violated | Refused | Smallest counterexample |")
    print("|---|---|---|---|---|---|")
    for library in libraries:
        try:
            release = f"{library} {version(library)}"
        except PackageNotFoundError:
            print(f"{library} is not installed, so it has no rows.", file=sys.stderr)
            continue
        for owner, setting, method in SETTINGS:
            if owner == library:
                print(row(release, setting, method), flush=True)


if __name__ == "__main__":
    main()
