"""A saved model, for scoring notes from Python."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.api.tables import read_notes, read_rows
from clinray.errors import InputError
from clinray.records.categories import listing
from clinray.records.columns import look_up, with_column
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import Reader, refuse_repeats
from clinray.records.schema import UNCATEGORISED
from clinray.risk.cohort.eligibility import with_windows
from clinray.risk.cohort.window import Window
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import DESCRIPTION, Model
from clinray.risk.settings import MODELS


def load_model(path: str | os.PathLike[str]) -> "Predictor":
    """The model in the `model/` folder that `train` wrote, or in that run's own folder. `path` may be a URI."""
    folder = Location.of(path)
    if folder.is_folder() and not (folder / DESCRIPTION).exists() and (folder / "model").is_folder():
        folder /= "model"
    return Predictor(Model.load(folder))


@dataclass(frozen=True)
class Predictor:
    model: Model

    def predict(self, notes: Any, stays: Any = None) -> pa.Table:
        """A row for each stay, with the columns of predictions.parquet.

        `notes` is the texts of one stay, or a `notes` table: Arrow, pandas or a list of dicts, of which only `text` is
        required. `stays`, a table of the same kinds, gives each stay's `start` or `prediction_time`; notes after the
        model's window are then left out, as in the job. Without it, each admission is a stay that began with its
        first note, and all its notes are read. Discharge summaries are left out either way.
        """
        if MODELS[self.model.name].reads == "events":
            raise InputError(f"{self.model.name} reads chart and lab events, not notes; use clinray predict")
        corpus = self.corpus(notes, stays)
        if corpus.notes["category"].unique().to_pylist() != [UNCATEGORISED]:  # Bare texts have no category to map.
            self.check_categories(corpus, "rename each as")
        return self.model.predictions(corpus)

    def corpus(self, notes: Any, stays: Any = None) -> Corpus:
        """What the model reads of `notes`."""
        reader, question = Reader(), self.model.question
        notes = read_notes(notes, reader)
        if stays is None:
            firsts = [("time", "min"), ("patient_id", "min")]
            stays = notes.group_by("admission_id", use_threads=False).aggregate(firsts)
            stays = stays.rename_columns(
                {"admission_id": "stay_id", "time_min": "start", "patient_id_min": "patient_id"}
            )
            question = replace(question, task="label", window_hours="all")
        columns = dict.fromkeys(["stay_id", "admission_id", "patient_id"], values.ids)
        stays = read_rows(stays, "stays", "stay_id", columns | dict.fromkeys(["start", "prediction_time"], reader.time))
        refuse_repeats(stays["stay_id"], "stay_id", "stays")
        stays = with_column(stays, "admission_id", pc.coalesce(stays["admission_id"], stays["stay_id"]))
        stays = with_windows(stays, question)
        window = Window(question, stays.drop_columns("patient_id"))
        notes = notes.sort_by([("admission_id", "ascending"), ("time", "ascending")])
        visible = window.assign(notes, Counter(), timed=notes["time"].null_count < len(notes))
        if unread := len(stays) - len(ids := visible["stay_id"].unique()):
            raise InputError(f"{unread} of the stays have no note that the model may read; check their texts and times")
        return Corpus.from_notes(look_up(ids, stays, "stay_id"), visible, MODELS[self.model.name].reads == "text")

    def check_categories(self, corpus: Corpus, remedy: str) -> None:
        unknown = self.model.unknown_categories(corpus)
        if sum(unknown.values()) > len(corpus.notes) / 2:
            raise InputError(
                f"most notes are of categories that the model does not know ({listing(unknown)}); "
                f"{remedy} one of {', '.join(self.model.categories[:12])}"
            )
