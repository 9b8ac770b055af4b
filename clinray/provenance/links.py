"""Links between stretches of a chart's tokens, and the `matches` table that they become."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clinray.provenance.chart import Chart
from clinray.records.schema import MATCHES

KINDS = ("copied", "edited", "paraphrased")
COPIED, EDITED, PARAPHRASED = range(3)
LEAST_EDIT = 0.75  # Unless this share of two texts' tokens line up, neither is called an edit of the other.
LINKS = MATCHES.append(pa.field("score", pa.float64())).append(pa.field("kind", pa.string()))


class Link(NamedTuple):
    """The summary's tokens `start:end` came from the source's `source_start:source_end`."""

    start: int
    end: int
    source_start: int
    source_end: int
    score: float
    kind: int


def links_table(chart: Chart, links: Sequence[Link]) -> pa.Table:
    if not links:
        return LINKS.empty_table()
    start, end, source_start, source_end, score, kind = map(np.array, zip(*links, strict=True))
    columns = [
        [chart.admission_id] * len(links),
        *chart.locate(start, end),
        *chart.locate(source_start, source_end),
        score,
        [KINDS[index] for index in kind],
    ]
    return pa.table(columns, schema=LINKS)
