"""The page of `predict`: stays ranked by risk and, for the first of them, the notes with the evidence marked."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.report.page import render
from clinray.risk.evidence import copies_in, risk_after_each_note
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import Model
from clinray.risk.settings import MODELS

_MOST_LISTED, _MOST_READABLE, _MOST_CHARACTERS = 1000, 100, 10_000_000


def ranked(predictions: pa.Table) -> pa.Table:
    """The stays that the page lists, highest `risk` first: the positive class's probability, or the likeliest's."""
    if "probability" in predictions.column_names:
        risks = predictions["probability"].to_numpy()
    else:
        risks = pc.list_flatten(predictions["probabilities"]).to_numpy().reshape(len(predictions), -1).max(axis=1)
    return predictions.append_column("risk", [risks]).take(np.argsort(-risks, kind="stable")[:_MOST_LISTED])


def readable(predictions: pa.Table) -> pa.Array:
    """The ids of the stays whose notes the page shows."""
    return ranked(predictions)["stay_id"][:_MOST_READABLE].combine_chunks()


def write_patient_page(
    file: Path, model: Model, predictions: pa.Table, corpus: Corpus, evidence: pa.Table, facts: Mapping[str, Any]
) -> None:
    """`corpus` holds the `readable` stays with their text.

    `facts` has `source`, `notes_read`, `synthetic` and `unknown_word_share`, and perhaps `validation`, a page.
    """
    rows = {stay: row for row, stay in enumerate(corpus.stays["stay_id"].to_pylist())}
    evidence, room, stays = evidence.filter(pc.field("stay_id").isin(list(rows))), _MOST_CHARACTERS, []
    for prediction in ranked(predictions).to_pylist():
        entry = {name: prediction[name] for name in ("stay_id", "patient_id", "risk", "predicted", "label")}
        if prediction["stay_id"] in rows and room > 0:
            stay = corpus.take([rows[prediction["stay_id"]]]).without_unused_words()
            room -= pc.sum(pc.utf8_length(stay.notes["text"])).as_py()
            spans = evidence.filter(pc.field("stay_id") == prediction["stay_id"])
            shown = len(model.classes) - 1 if len(model.classes) == 2 else model.classes.index(entry["predicted"])
            entry |= {"notes": _notes(stay), "steps": _steps(model, stay, shown)}
            entry["evidence"] = spans.drop_columns(["stay_id", "time", "first_time"]).to_pylist()
        stays.append(entry)
    binary = len(model.classes) == 2
    page = render(
        "patients.html",
        title=f"Stays by risk of {_outcome(model)}" if binary else "Predicted classes",
        synthetic=facts["synthetic"],
        scripts=("notes.js", "patients.js"),
        facts=facts,
        model=model,
        total=len(predictions),
        above=pc.sum(pc.equal(predictions["predicted"], model.classes[-1])).as_py(),
        data={"stays": stays, "threshold": model.threshold if binary else None},
    )
    file.write_text(page, encoding="utf-8")


def _outcome(model: Model) -> str:
    return model.question.definition.event or f"label {model.classes[-1]}"


def _notes(stay: Corpus) -> list[dict[str, Any]]:
    """As `NotePane` takes them."""
    notes = [
        {"id": row["note_id"], "category": row["category"], "time": _when(row), "text": row["text"], "copies": []}
        for row in stay.notes.to_pylist()
    ]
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


def _steps(model: Model, stay: Corpus, shown: int) -> list[tuple[int, float]]:
    """A number of notes, and the risk from those alone. Too slow for an encoder, and meaningless for events."""
    if MODELS[model.name].reads != "tokens":
        return []
    counts, probabilities = risk_after_each_note(model, stay)
    return list(zip(counts.tolist(), probabilities[:, shown].tolist(), strict=True))
