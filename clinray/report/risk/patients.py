"""The private page: stays ranked by risk or by error, each with its notes and evidence, and what drives the model."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.report.page import render
from clinray.report.shelf import shelved
from clinray.risk.evidence import copies_in, risk_after_each_note
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import Model
from clinray.risk.outcomes.classes import Classes
from clinray.risk.outcomes.number import Number
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.tasks.question import Question

_MOST_READABLE, _MOST_ERRORS, _MOST_CHARACTERS = 100, 20, 10_000_000


def worst_errors(outcome: Outcome, predictions: pa.Table) -> pa.Table:
    """Of two classes, as many false alarms as misses: the rarer outcome would otherwise fill the list."""
    known = predictions.filter(predictions["label" if "label" in predictions.column_names else "event"].is_valid())
    if not len(known):
        return known
    order = np.argsort(-outcome.misses(known), kind="stable")
    if outcome.positives(known) is not None and (chances := outcome.chances(known)):
        had = chances.happened[order, 0]
        order = order[np.argsort(np.where(had, had.cumsum(), (~had).cumsum()), kind="stable")]
    return known.take(order[:_MOST_ERRORS])


def readable(outcome: Outcome, predictions: pa.Table) -> pa.Array:
    """The ids of the stays that are in the page itself, with their course and their copied text."""
    highest = predictions["stay_id"].take(np.argsort(-outcome.ranking(predictions), kind="stable")[:_MOST_READABLE])
    return pa.chunked_array([*highest.chunks, *worst_errors(outcome, _unseen(predictions))["stay_id"].chunks]).unique()


def _unseen(predictions: pa.Table) -> pa.Table:
    return (
        predictions.filter(~pc.field("seen_in_training"))
        if "seen_in_training" in predictions.column_names
        else predictions
    )


def shelved_stays(corpus: Corpus, evidence: pa.Table) -> pa.Table:
    """Every stay's notes and evidence, for the files beside the page."""
    notes, spans = _plain_notes(corpus), _by_stay(evidence)
    bounds = zip(corpus.stays["stay_id"].to_pylist(), corpus.stay_offsets[:-1], corpus.stay_offsets[1:], strict=True)
    return shelved({stay: {"notes": notes[first:end], "evidence": spans[stay]} for stay, first, end in bounds})


def write_patient_page(
    file: Path,
    model: Model,
    predictions: pa.Table,
    corpus: Corpus,
    evidence: pa.Table,
    drivers: list[dict[str, Any]],
    facts: Mapping[str, Any],
) -> None:
    """`corpus` holds the `readable` stays with their text.

    `facts` has `source`, `notes_read` and `synthetic`, and the job's others that `patients.html` shows.
    """
    outcome, spans, room, whole = model.outcome, _by_stay(evidence), _MOST_CHARACTERS, {}
    question = Question.restore({"task": "label", "window_hours": "all"} | model.about | dict(facts))
    ranked = predictions.take(np.argsort(-outcome.ranking(predictions), kind="stable"))
    rows = pc.index_in(ranked["stay_id"], corpus.stays["stay_id"]).drop_null().to_pylist()
    for stay in (corpus.take([row]).without_unused_words() for row in rows):
        if room > 0:
            room -= pc.sum(pc.utf8_length(stay.notes["text"])).as_py()
            name = stay.stays["stay_id"][0].as_py()
            whole[name] = {
                "notes": _notes(stay),
                "evidence": spans[name],
                "steps": [] if facts.get("learnt_from_all") else _steps(model, stay),
            }
    stays = [
        [
            row["stay_id"],
            row["patient_id"],
            *outcome.told(row, question.event),
            row.get("seen_in_training", False),
            facts.get("shelf", {}).get(row["stay_id"]),
        ]
        for batch in ranked.to_batches(1000)
        for row in batch.to_pylist()
    ]
    is_binary, is_number = isinstance(outcome, Classes) and len(outcome) == 2, isinstance(outcome, Number)
    threshold = outcome.describe()["threshold"] if is_binary else None
    errors = worst_errors(outcome, _unseen(predictions))["stay_id"].to_pylist()
    data = {"stays": stays, "whole": whole, "errors": errors, "threshold": threshold, "isNumber": is_number}
    page = render(
        "patients.html",
        title="What drives the model, and its worst errors" if facts.get("only_errors") else _title(outcome, question),
        synthetic=facts["synthetic"],
        scripts=("notes.js", "shelf.js", "patients.js"),
        facts=facts,
        model=model,
        drivers=drivers,
        above=int((outcome.ranking(predictions) >= threshold).sum()) if is_binary else None,
        data=data | {"factor": facts.get("factor", 1)},
    )
    file.write_text(page, encoding="utf-8")


def _title(outcome: Outcome, question: Question) -> str:
    facts = outcome.facts()
    if isinstance(outcome, Number):
        return f"Stays by predicted {question.event or 'value'}"
    if "horizon" in facts:
        return f"Stays by risk of {question.event or 'the event'} by {facts['horizon']:g}"
    if outcome.outputs == 1:
        return f"Stays by risk of {question.event or 'label ' + str(facts['classes'][-1])}"
    return f"Predicted {question.event or 'classes'}"


def _by_stay(evidence: pa.Table) -> dict[str, list[dict[str, Any]]]:
    spans = defaultdict(list)
    for row in evidence.drop_columns(["time", "first_time", "first_hours", "value"]).to_pylist():
        spans[row.pop("stay_id")].append({name: value for name, value in row.items() if value is not None})
    return spans


def _plain_notes(corpus: Corpus) -> list[dict[str, Any]]:
    """As `NotePane` takes them."""
    return [
        {
            "id": row["note_id"],
            "category": row["category"],
            "time": _when(row),
            "hours": row["hours"],
            "text": row["text"],
            "copies": [],
        }
        for row in corpus.notes.select(["note_id", "category", "time", "hours", "text"]).to_pylist()
    ]


def _notes(stay: Corpus) -> list[dict[str, Any]]:
    """With what each copied from an earlier one."""
    notes = _plain_notes(stay)
    copies = copies_in([note["text"] for note in notes])
    prose, (firsts, lasts) = copies.prose, copies.stretches()
    origins = copies.origins[firsts]
    spans = np.stack([*prose.span(firsts, lasts), *prose.span(origins, origins + lasts - firsts)], axis=1)
    for first, origin, (start, end, *source) in zip(firsts, origins, spans.tolist(), strict=True):
        notes[prose.note_of(first)]["copies"].append(
            [start, end, "copied", notes[prose.note_of(origin)]["id"], *source]
        )
    return notes


def _when(note: dict[str, Any]) -> str | None:
    if note["hours"] is not None:
        return f"hour {note['hours']:.1f}"
    return note["time"] and f"{note['time']:%Y-%m-%d %H:%M}"


def _steps(model: Model, stay: Corpus) -> list[tuple[int, float]]:
    """A number of notes, and the risk from those alone. Too slow for an encoder, and meaningless for events alone."""
    if model.reads != "tokens" or len(stay.notes) < 2:
        return []
    counts, shown = risk_after_each_note(model, stay)
    return list(zip(counts.tolist(), shown.tolist(), strict=True))
