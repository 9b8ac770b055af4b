"""Whether a sentence is a string of quotations, or one that rewords its sources and keeps some of their phrases."""

import math

import numpy as np

from clinray.provenance.cascade.wording import Wording
from clinray.provenance.chart import Chart

_OWN = ("quoted", "new_words", "fragments", "repeats", "notes", "surely_spliced", "near_copy", "length")
FEATURES = (*_OWN, *(f"{name}_nearby" for name in _OWN))  # Writers keep to a habit, so the neighbours count too.


def describe_quoting(chart: Chart, wordings: list[Wording]) -> np.ndarray:
    """float64[statements, FEATURES]."""
    prose, first = chart.prose, chart.first_statement
    lengths = np.diff(prose.bounds[first:])
    own = np.array([_own(chart, *both) for both in zip(wordings, lengths.tolist(), strict=True)]).reshape(-1, len(_OWN))
    sums = np.column_stack([own, np.ones(len(own))]) * lengths[:, None]
    together, nearby = (np.diff(prose.notes[first:]) == 0)[:, None], sums.copy()
    nearby[1:] += sums[:-1] * together
    nearby[:-1] += sums[1:] * together
    return np.column_stack([own, nearby[:, :-1] / nearby[:, -1:]])


def _own(chart: Chart, wording: Wording, length: int) -> tuple[float, ...]:
    """Fragments from several notes are the mark of pasting, and several from one sentence of rewording."""
    fragments, quoted = ([wording.copy], 1.0) if wording.copy else (wording.fragments, wording.quoted)
    sentences = {chart.prose.sentence_of[link.source_start] for link in fragments}
    return (
        quoted,
        math.log1p(wording.new_words),
        math.log1p(len(fragments)),
        math.log1p(len(fragments) - len(sentences)),
        math.log1p(len({chart.prose.notes[sentence] for sentence in sentences})),
        len(wording.surely_quoted) > 1,
        wording.near_copy.score if wording.near_copy else quoted,
        math.log1p(length),
    )
