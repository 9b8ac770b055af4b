"""Conditions that the chart shows by a value, without naming them: a sodium of 128 is hyponatremia."""

import re

import numpy as np

from clinray.auditing.record.history import History
from clinray.text.clinical.concepts import Concept, Concepts
from clinray.text.clinical.lexicon import Lexicon

_RANGE = re.compile(r" ([\d.]+)-([\d.]+)")


def shown_by(history: History, condition: Concept) -> Concept | None:
    """The result of which some value shows the condition."""
    if condition.id not in (listed := history.lexicon.compiled(_ranges)):
        return None
    result, ranges = listed[condition.id]
    readings = history.readings(history.record.measurements.subject_of(result))
    values = readings.quantities["value"][readings.measured, None]
    return result if ((ranges[:, 0] <= values) & (values <= ranges[:, 1])).any() else None


def _ranges(lexicon: Lexicon) -> dict[str, tuple[Concept, np.ndarray]]:
    named, found = lexicon.compiled(Concepts).named, {}
    for name, line in lexicon.lists("audit")["shown_by"].items():
        if (condition := named(name)) and (result := named(_RANGE.sub("", line))):
            found[condition.id] = result, np.array(_RANGE.findall(line), float).reshape(-1, 2)
    return found
