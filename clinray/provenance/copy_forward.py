"""`copies.parquet`: which text of each note was copied from an earlier one, and which is template. The rest is new."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.provenance.chart import UNDATED, Chart
from clinray.text.copying.copies import find_copies
from clinray.text.segment.sections import Headings
from clinray.text.segment.sentences import read_prose

COPIES = pa.schema(
    {
        "admission_id": pa.string(),
        "note_id": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "kind": pa.string(),
        "source_note_id": pa.string(),
        "source_start": pa.int64(),
        "source_end": pa.int64(),
    }
)
LAST_DAY = 14  # Later days are counted with this one.

_FEWEST_PATIENTS, _LEAST_SHARE = 5, 0.005  # who must have a sentence for it to be template
_SHORTEST_TEMPLATE = 3  # tokens
_MOSTLY = 0.8
_DAY = 86_400_000_000  # microseconds


def find_templates(samples: Iterable[pa.Table], headings: Headings) -> np.ndarray:
    """The digests of the sentences that many patients' notes have, sorted."""
    pairs, patients = [pa.table({"digest": pa.array([], pa.uint64()), "patient": pa.array([], pa.string())})], set()
    for notes in samples:
        prose = read_prose(notes["text"].fill_null("").to_pylist(), headings)
        owners = pc.coalesce(notes["patient_id"], notes["admission_id"])
        long = np.diff(prose.bounds) >= _SHORTEST_TEMPLATE
        pairs.append(pa.table({"digest": prose.digests[long], "patient": owners.take(prose.notes[long])}))
        patients.update(owners.unique().to_pylist())
    counts = pa.concat_tables(pairs).group_by("digest").aggregate([("patient", "count_distinct")])
    common = counts["patient_count_distinct"].to_numpy() >= max(_FEWEST_PATIENTS, _LEAST_SHARE * len(patients))
    return np.sort(counts["digest"].to_numpy()[common])


def trace_copies(chart: Chart, notes: int, templates: np.ndarray) -> tuple[pa.Table, Counter[tuple[str, str, str]]]:
    """The copies among the chart's leading `notes`, and their words counted by table, group and kind."""
    prose, copies = chart.prose, find_copies(chart.prose, notes)
    common = np.append(templates, np.uint64(0))[np.searchsorted(templates, prose.digests)] == prose.digests
    template = common[prose.sentence_of[: len(copies.origins)]]

    # A pasted passage is a copy although a stock phrase stands in it; one that is mostly stock phrases is template.
    starts, ends = copies.stretches()
    running = np.concatenate([[0], np.cumsum(template)])
    pasted = running[ends] - running[starts] < _MOSTLY * (ends - starts)
    starts, ends, places = starts[pasted], ends[pasted], copies.origins[starts[pasted]]
    edges = np.zeros(len(template) + 1, np.int64)
    edges[starts] += 1
    edges[ends] -= 1
    copied = np.cumsum(edges[:-1]) > 0
    template &= ~copied
    note_of = prose.notes[prose.sentence_of[: len(template)]]
    runs = np.concatenate([[0], np.where(template, note_of + 1, 0), [0]])
    changes = np.flatnonzero(np.diff(runs))
    stock = changes[runs[changes + 1] > 0], changes[runs[changes] > 0]

    sources = chart.locate(places, places + ends - starts)
    parts = [_rows(chart, starts, ends, "copied", sources), _rows(chart, *stock, "template", None)]
    table = pa.concat_tables(parts).take(np.argsort(np.concatenate([starts, stock[0]])))
    counts = {
        kind: np.bincount(note_of[mask], minlength=notes) for kind, mask in (("copied", copied), ("template", template))
    }
    return table, _tally(chart, counts | {"words": np.bincount(note_of, minlength=notes)})


def _rows(chart: Chart, starts: np.ndarray, ends: np.ndarray, kind: str, sources: tuple | None) -> pa.Table:
    columns = [[chart.admission_id] * len(starts), *chart.locate(starts, ends), [kind] * len(starts)]
    return pa.table([*columns, *(sources or [[None] * len(starts)] * 3)], schema=COPIES)


def _tally(chart: Chart, counts: dict[str, np.ndarray]) -> Counter[tuple[str, str, str]]:
    tally, began = Counter[tuple[str, str, str]](), chart.times.min() // _DAY
    for measure, words in counts.items():
        for category, time, count in zip(chart.categories, chart.times.tolist(), words.tolist(), strict=False):
            tally["copies_by_category", category, measure] += count
            if time != UNDATED:
                tally["copies_by_day", str(min(time // _DAY - began + 1, LAST_DAY)), measure] += count
    return tally
