import numpy as np
import pytest

import clinray

WARD = "Slept through the night. Family visited in the afternoon. Skin is warm and dry."


def dated(*notes):
    return [{"text": text, "time": f"2100-01-{day:02d} 08:00"} for day, text in enumerate([WARD, *notes], 1)]


@pytest.fixture
def flags():
    """The rules' flags for a summary of some notes, a day apart, that follow one about nothing much."""

    def find(summary, *notes, time=None, checker="none", **options):
        return clinray.audit({"text": summary, "time": time}, dated(*notes), checker=checker, **options).to_pylist()

    return find


@pytest.fixture
def omitted():
    """Likewise, the kind and the cited text of each omission."""

    def find(summary, *notes):
        return [(row["kind"], row["source_text"]) for row in clinray.omissions(summary, dated(*notes)).to_pylist()]

    return find


class Answering:
    """A checker that always gives one answer, and keeps what it was asked."""

    def __init__(self, supported, contradicted):
        self.answer, self.calls = (supported, contradicted), []

    def check(self, pairs):
        self.calls.append(list(pairs))
        return np.tile(self.answer, (len(pairs), 1))


@pytest.fixture
def answering():
    return Answering
