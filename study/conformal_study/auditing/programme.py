"""All the situations of one audit."""

import numpy as np

from ..core.errors import InputError
from . import inputs, pivots
from .situation import TOO_SMALL, WHOLE, Scale, Situation
from .subject import Subject
from .terms import Terms, typeable


def programme(subject: Subject, terms: Terms, rng: np.random.Generator) -> list[Situation]:
    """Ordinary input comes first. The skipped situations are included."""
    plain = list(subject.kind.situations(Scale(subject.alpha), rng))
    situations = [inputs.furnished(situation, subject.asks, rng) for situation in plain]
    situations += inputs.situations(situations[0].splits[0], subject.asks, rng)
    situations += pivots.situations(subject, terms)
    # Two situations do not exist at every alpha, but one `skip` must serve a list of alphas.
    names = dict.fromkeys([*(situation.name for situation in situations[1:]), WHOLE, TOO_SMALL])
    for name in terms.skip:
        if typeable(name) not in map(typeable, names):
            choices = ", ".join(f"'{choice}'" for choice in names)
            raise InputError(f"Unknown situation {name!r} to skip. Choices: {choices}.")
    return situations
