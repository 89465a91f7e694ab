"""How much a sentence matters, which decides whether the answer has room for it."""

from enum import IntEnum, auto


class Rank(IntEnum):
    """In the order in which an answer says them."""

    FINDING = auto()  # what the reader came to learn, or must learn before all else
    DECISION = auto()
    BAD_NEWS = auto()  # it is printed even where the first sentences have no room
    VERDICT = auto()
    REMARK = auto()
    LIMIT = auto()  # what the answer takes for granted, which is always printed
    DETAIL = auto()  # for the page alone


Sentence = tuple[Rank, str]  # one thought, without its full stop
