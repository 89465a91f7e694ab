import pytest
from conformal_study.auditing import situation


@pytest.fixture
def few_splits(monkeypatch):
    """All the counts and pivots, but fewer repeated splits."""
    monkeypatch.setattr(situation, "CALLS", 10)
