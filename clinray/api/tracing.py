"""Trace or audit one admission's summary from Python. No Ray is started."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.api.tables import read_notes, read_rows
from clinray.auditing.admission import Traced, trace_admission
from clinray.errors import InputError
from clinray.provenance.settings import DEFAULT_METHOD, NO_ENCODER, WORD2VEC, encoder_name, method_settings
from clinray.records.columns import with_column
from clinray.records.files import values
from clinray.records.files.tables import Reader, filled
from clinray.records.schema import EVENTS, NOTES, SUMMARY, conform, is_summary
from clinray.text.vectors.encoders import Embeddings
from clinray.text.vectors.loading import load_encoder


def trace(
    summary: Any,
    notes: Any,
    *,
    events: Any = None,
    method: str = DEFAULT_METHOD,
    encoder: str | Path | None = None,
    headings: str = "",
    **settings: Any,
) -> pa.Table:
    """Where each part of `summary` came from: the rows of matches.parquet, with `summary_text` and `source_text`.

    `summary` is a text, or a note as a dict. `notes` is a list of texts, oldest first, whose ids are their places from
    "0"; or a `notes` table (Arrow, pandas or a list of dicts), of which only `text` is required. Notes later than the
    summary, and other summaries, are not sources. `events` is an `events` table. `headings` is YAML, as in the file
    that the job takes.

    >>> notes = ["Slept well.", "Plan: started on IV vancomycin for\\ncellulitis."]
    >>> links = trace("Started on IV vancomycin for cellulitis.", notes)
    >>> links.select(["source_note_id", "source_start", "kind"]).to_pylist()
    [{'source_note_id': '1', 'source_start': 6, 'kind': 'copied'}]
    """
    traced = _run(summary, notes, events, method, encoder, headings, settings, flags=False)
    return _with_text(traced.matches, traced)


def audit(
    summary: Any,
    notes: Any,
    *,
    events: Any = None,
    encoder: str | Path | None = None,
    headings: str = "",
    **settings: Any,
) -> pa.Table:
    """What `summary` says that the chart does not: the rows of flags.parquet, with the text on both sides.

    >>> audit("Lasix 40 mg daily.", ["Furosemide 20 mg daily."]).select(["reason", "source_text"]).to_pylist()
    [{'reason': 'number', 'source_text': 'Furosemide 20 mg daily.'}]
    """
    traced = _run(summary, notes, events, DEFAULT_METHOD, encoder, headings, settings, flags=True)
    return _with_text(traced.flags, traced)


def _run(
    summary: Any,
    notes: Any,
    events: Any,
    method: str,
    encoder: Any,
    headings: str,
    settings: dict[str, Any],
    flags: bool,
) -> Traced:
    chosen, name = method_settings(method, settings), encoder_name(method, encoder and str(encoder))
    reader = Reader()
    table = _admission(summary, notes, reader)
    embeddings = None
    if name == WORD2VEC:
        from clinray.text.vectors.word_vectors import train_word2vec

        embeddings = Embeddings(train_word2vec(table["text"], seed=0))
    elif name != NO_ENCODER:
        embeddings = Embeddings(load_encoder(name))
    listed = _events(events, table["admission_id"][0], reader) if events is not None and len(events) else None
    return trace_admission(
        table, method, chosen, events=listed, embeddings=embeddings, added_headings=headings, flags=flags
    )


def _admission(summary: Any, notes: Any, reader: Reader) -> pa.Table:
    if getattr(summary, "ndim", 0) == 1 and hasattr(summary, "to_dict"):  # a row of a pandas table
        summary = summary.to_dict()
    if not isinstance(summary, str | Mapping):
        raise InputError("summary should be a text, or a dict with a text and perhaps a note_id and time")
    row = {"note_id": "summary", **({"text": summary} if isinstance(summary, str) else summary), "category": SUMMARY}
    own = conform(read_notes([row], reader), NOTES)
    sources = conform(read_notes(notes, reader), NOTES) if notes is None or len(notes) else NOTES.empty_table()
    if len(admissions := sources["admission_id"].unique()) > 1:
        raise InputError("the notes are of several admissions; trace one at a time, or use clinray provenance")
    if len(admissions) and "admission_id" not in row:
        own = with_column(own, "admission_id", admissions)
    table = pa.concat_tables([sources.filter(pc.invert(is_summary(sources["category"]))), own])
    return with_column(table, "admission_id", pa.repeat(own["admission_id"][0], len(table)))


def _events(events: Any, admission: pa.Scalar, reader: Reader) -> pa.Table:
    columns = {"admission_id": values.ids, "time": filled(reader.readable_time), "variable": filled(values.strings)}
    table = read_rows(events, "events", "variable", columns | dict.fromkeys(["value", "unit"], values.strings))
    if len(table["admission_id"].unique()) > 1:
        raise InputError("the events are of several admissions; give only this admission's")
    return conform(with_column(table, "admission_id", pa.repeat(admission, len(table))), EVENTS)


def _with_text(table: pa.Table, traced: Traced) -> pa.Table:
    (chart,) = traced.charts
    texts = dict(zip(chart.note_ids, chart.prose.texts, strict=True))
    texts |= zip(*(traced.event_notes[name].to_pylist() for name in ("note_id", "text")), strict=True)
    for side in ("summary", "source"):
        spans = zip(*(table[f"{side}_{name}"].to_pylist() for name in ("note_id", "start", "end")), strict=True)
        column = [None if note is None else texts[note][start:end] for note, start, end in spans]
        table = table.append_column(f"{side}_text", pa.array(column, pa.string()))
    return table
