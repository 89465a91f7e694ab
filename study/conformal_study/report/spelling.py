"""Text for a console whose encoding, such as cp1252, lacks some of its characters."""

import codecs

SPELL_OUT = "conformal-study-spell-out"  # for the `errors` of a stream or of str.encode
_SPELLINGS = {
    **{"α": "alpha", "σ": "sigma", "−": "-", "×": "x", "±": "+/-", "≥": ">=", "≤": "<="},
    **{"∞": "inf", "…": "...", "“": '"', "”": '"', "–": "-", "─": "-"},
}


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """Other characters become escapes, which keep two labels apart as question marks would not."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_SPELLINGS.get(c) or ascii(c)[1:-1] for c in lacking), error.end


codecs.register_error(SPELL_OUT, _spell_out)
