"""Print, as Markdown, what the audit finds in each library and setting of adapters.py."""

from importlib.metadata import version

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
]


def situations(result, status):
    names = [finding.situation for finding in result.findings if finding.status == status]
    return "; ".join(names) if 0 < len(names) <= 4 else f"{len(names)} of {len(result.findings)}"


def main():
    print("| Library | Setting | Audit | Violated | Refused | Smallest counterexample |")
    print("|---|---|---|---|---|---|")
    for library, setting, method in SETTINGS:
        result = cs.audit(method, regression="interval" in setting)
        found = result.counterexample
        cells = [f"{library} {version(library)}", setting, "passes" if result.passed else "fails"]
        cells += [situations(result, "violated"), situations(result, "refused")]
        print(
            "|",
            " | ".join([*cells, f"{found.situation}: {found.description}" if found else ""]),
            "|",
        )


if __name__ == "__main__":
    main()
