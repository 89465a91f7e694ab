"""Random streams, found by seed and purpose."""

import numpy as np
import pytest
from conformal_study.core import streams


@pytest.mark.parametrize("root", [0, 7, 2**32, 2**63 - 1])
def test_a_stream_is_numpys_spawned_sequence(root):
    sequence = np.random.SeedSequence(root, spawn_key=(12, *streams._words("split")))
    assert streams.Streams(root, 12)("split").random() == np.random.default_rng(sequence).random()
