"""One way into both methods. `prepare` does all that no setting can change, so a search repeats only `link`."""

from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType
from typing import Any

import pyarrow as pa

from clinray.provenance.chart import Chart, read_charts
from clinray.provenance.links import LINKS, links_table
from clinray.settings import Settings
from clinray.text.clinical.lexicon import Lexicon, load_lexicon
from clinray.text.vectors.encoders import Embeddings, Encoder


@dataclass(frozen=True)
class Prepared:
    """One admission, ready to link. It can be pickled, and holds the notes' text."""

    method: str
    evidence: list[Any]  # the method's own `Evidence`, for each chart


def prepare(
    notes: pa.Table,
    method: str,
    encoder: Encoder | Embeddings | None = None,
    added_headings: str = "",
    lexicon: Lexicon | None = None,
) -> Prepared:
    """Read one admission's `notes`. `added_headings` is the text of a file of headings."""
    embeddings = encoder if encoder is None or isinstance(encoder, Embeddings) else Embeddings(encoder)
    lexicon = lexicon or load_lexicon()
    charts = [replace(chart, lexicon=lexicon) for chart in read_charts(notes, lexicon.headings(added_headings))]
    return Prepared(method, [_module(method).prepare(chart, embeddings) for chart in charts])


def link(prepared: Prepared, settings: Settings) -> pa.Table:
    """The admission's `matches`, with their `score` and `kind`."""
    method = _module(prepared.method)
    tables = [links_table(evidence.chart, method.link(evidence, settings)) for evidence in prepared.evidence]
    return pa.concat_tables(tables) if tables else LINKS.empty_table()


def link_chart(chart: Chart, method: str, settings: Settings, embeddings: Embeddings | None) -> pa.Table:
    """One chart's `matches`, keeping nothing of what they were found by."""
    return links_table(chart, _module(method).link(_module(method).prepare(chart, embeddings), settings))


def _module(method: str) -> ModuleType:
    return import_module(f"clinray.provenance.{method}.linking")
