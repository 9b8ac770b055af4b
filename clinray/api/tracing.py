"""Trace or audit one admission's summary from Python. No Ray is started."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.api.tables import read_notes, read_rows
from clinray.auditing.admission import Traced, link_charts, linked_sentences, trace_admission
from clinray.auditing.audit import flag_summaries, histories, read_record
from clinray.auditing.checkers import DEFAULT_CHECKER, Checker, load_checker
from clinray.auditing.flags import FLAGS
from clinray.auditing.omissions import OMISSIONS, omission_rows
from clinray.errors import InputError
from clinray.provenance.settings import DEFAULT_METHOD, NO_ENCODER, WORD2VEC, encoder_name, method_settings
from clinray.records.closing_notes.summaries import with_summaries_named
from clinray.records.columns import with_column
from clinray.records.files import values
from clinray.records.files.tables import Reader, filled
from clinray.records.schema import EVENTS, NOTES, SUMMARY, conform, is_summary
from clinray.text.clinical.lexicon import Lexicon, load_lexicon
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
    lexicon: str | Path | Lexicon | None = None,
    **settings: Any,
) -> pa.Table:
    """Where each part of `summary` came from: the rows of matches.parquet, with `summary_text` and `source_text`.

    `summary` is a text, or a note as a dict. `notes` is a list of texts, oldest first, whose ids are their places from
    "0"; or a `notes` table (Arrow, pandas or a list of dicts), of which only `text` is required. Notes later than the
    summary, and other summaries, are not sources. `events` is an `events` table. `headings` is YAML, as in the file
    that the job takes. `lexicon` is a folder of a hospital's own word lists.

    >>> notes = ["Slept well.", "Plan: started on IV vancomycin for\\ncellulitis."]
    >>> links = trace("Started on IV vancomycin for cellulitis.", notes)
    >>> links.select(["source_note_id", "source_start", "kind"]).to_pylist()
    [{'source_note_id': '1', 'source_start': 6, 'kind': 'copied'}]
    """
    chosen, name = method_settings(method, settings), encoder_name(method, str(encoder) if encoder else None)
    table, listed = _inputs(summary, notes, events)
    options: dict[str, Any] = {"events": listed, "added_headings": headings, "lexicon": _lexicon(lexicon)}
    traced = trace_admission(table, method, chosen, embeddings=_embeddings(name, table), flags=False, **options)
    return _with_text(traced.matches, traced)


def audit(
    summary: Any,
    notes: Any,
    *,
    events: Any = None,
    checker: str | Path | Checker | None = DEFAULT_CHECKER,
    lexicon: str | Path | Lexicon | None = None,
    threshold: float | None = None,
    encoder: str | Path | None = None,
    headings: str = "",
    **settings: Any,
) -> pa.Table:
    """What `summary` says that the chart does not: the rows of flags.parquet. The inputs are those of `trace`.

    `checker` is an entailment model's name or folder, a server's URL, or "none" for the rules alone. The default is
    downloaded the first time. A claim is flagged if its score is `threshold` or more.

    >>> flags = audit("Lasix 40 mg daily.", ["Furosemide 20 mg daily."], checker="none")
    >>> flags.select(["reason", "severity", "source_text"]).to_pylist()
    [{'reason': 'number', 'severity': 'high', 'source_text': 'Furosemide 20 mg daily.'}]
    """
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise InputError("threshold is a chance; give a number from 0 to 1, or leave it out")
    chosen, name = (
        method_settings(DEFAULT_METHOD, settings),
        encoder_name(DEFAULT_METHOD, str(encoder) if encoder else None),
    )
    table, listed = _inputs(summary, notes, events)
    record = read_record(table, listed, _lexicon(lexicon), headings)
    loaded = load_checker(str(checker)) if isinstance(checker, str | Path) else checker
    embeddings = _embeddings(name, table)
    linked = (
        linked_sentences(record.chart, link_charts(record.chart, DEFAULT_METHOD, chosen, embeddings))
        if embeddings
        else {}
    )
    return pa.Table.from_pylist(
        [row for rows in flag_summaries(record, loaded, threshold, linked).values() for row in rows], FLAGS
    )


def omissions(
    summary: Any, notes: Any, *, events: Any = None, lexicon: str | Path | Lexicon | None = None, headings: str = ""
) -> pa.Table:
    """What the chart has that `summary` should have carried: the rows of omissions.parquet. It needs no download.

    >>> omissions("Treated for cellulitis.", ["Allergies: penicillin"]).select(["kind", "source_text"]).to_pylist()
    [{'kind': 'allergy', 'source_text': 'penicillin'}]
    """
    record = read_record(*_inputs(summary, notes, events), _lexicon(lexicon), headings)
    ((history, (own,)),) = histories(record)
    return pa.Table.from_pylist(omission_rows(history, own), OMISSIONS)


def _inputs(summary: Any, notes: Any, events: Any) -> tuple[pa.Table, pa.Table | None]:
    reader = Reader()
    table = _admission(summary, notes, reader)
    return table, _events(events, table["admission_id"][0], reader) if events is not None and len(events) else None


def _lexicon(lexicon: str | Path | Lexicon | None) -> Lexicon:
    return lexicon if isinstance(lexicon, Lexicon) else load_lexicon(lexicon)


def _embeddings(name: str, table: pa.Table) -> Embeddings | None:
    if name == WORD2VEC:
        from clinray.text.vectors.word_vectors import train_word2vec

        return Embeddings(train_word2vec(table["text"], seed=0))
    return None if name == NO_ENCODER else Embeddings(load_encoder(name))


def _admission(summary: Any, notes: Any, reader: Reader) -> pa.Table:
    if getattr(summary, "ndim", 0) == 1 and hasattr(summary, "to_dict"):  # a row of a pandas table
        summary = summary.to_dict()
    if not isinstance(summary, str | Mapping):
        raise InputError("summary should be a text, or a dict with a text and perhaps a note_id and time")
    row = {"note_id": "summary", **({"text": summary} if isinstance(summary, str) else summary), "category": SUMMARY}
    own = conform(read_notes([row], reader, "summary"), NOTES)
    sources = conform(read_notes(notes, reader), NOTES) if notes is None or len(notes) else NOTES.empty_table()
    if len(admissions := sources["admission_id"].unique()) > 1:
        raise InputError("the notes are of several admissions; trace one at a time, or use clinray provenance")
    if len(admissions) and "admission_id" not in row:
        own = with_column(own, "admission_id", admissions)
    sources = with_summaries_named(sources)
    table = pa.concat_tables([sources.filter(pc.invert(is_summary(sources["category"]))), own])
    return with_column(table, "admission_id", pa.repeat(own["admission_id"][0], len(table)))


def _events(events: Any, admission: pa.Scalar, reader: Reader) -> pa.Table:
    columns = {"admission_id": values.ids, "time": filled(reader.readable_time), "variable": filled(values.strings)}
    table = read_rows(events, "events", "variable", columns | dict.fromkeys(["value", "unit"], values.strings))
    if len(table["admission_id"].unique()) > 1:
        raise InputError("the events are of several admissions; give only this admission's")
    return conform(with_column(table, "admission_id", pa.repeat(admission, len(table))), EVENTS)


def _with_text(table: pa.Table, traced: Traced) -> pa.Table:
    chart = traced.chart
    texts = dict(zip(chart.note_ids, chart.prose.texts, strict=True))
    texts |= zip(*(traced.event_notes[name].to_pylist() for name in ("note_id", "text")), strict=True)
    for side in ("summary", "source"):
        spans = zip(*(table[f"{side}_{name}"].to_pylist() for name in ("note_id", "start", "end")), strict=True)
        column = [None if note is None else texts[note][start:end] for note, start, end in spans]
        table = table.append_column(f"{side}_text", pa.array(column, pa.string()))
    return table
