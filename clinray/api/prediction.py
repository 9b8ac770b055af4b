"""A saved model, for scoring notes from Python."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.api.tables import read_notes, read_stays
from clinray.errors import InputError
from clinray.records.categories import listing, safe_counts, tally_categories
from clinray.records.columns import has_any, look_up, with_column
from clinray.records.files.storage import Location
from clinray.records.files.tables import Reader, refuse_repeats
from clinray.records.placing import is_anothers
from clinray.records.schema import UNCATEGORISED, oldest_first
from clinray.records.spellings import spelled_as
from clinray.risk.cohort.eligibility import over_by_then, with_windows
from clinray.risk.cohort.timing import refuse_unmapped_ends
from clinray.risk.cohort.window import Window
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus, owners_of
from clinray.risk.features.vocabulary import category_key
from clinray.risk.model import DESCRIPTION, Model
from clinray.risk.seen import was_seen
from clinray.risk.settings import MODELS

_READ = ["stay_id", "admission_id", "patient_id", "start", "end", "prediction_time", "reads_summaries"]


def load_model(path: str | os.PathLike[str]) -> "Predictor":
    """The model in the `model/` folder that `train` wrote, or in that run's own folder. `path` may be a URI."""
    folder = Location.of(path)
    if folder.is_folder() and not (folder / DESCRIPTION).exists() and (folder / "model").is_folder():
        folder /= "model"
    return Predictor(Model.load(folder))


@dataclass(frozen=True)
class Predictor:
    model: Model

    def predict(self, notes: Any, stays: Any = None, *, other_hospital: bool = False) -> pa.Table:
        """A row for each stay, with the columns of predictions.parquet.

        `notes` is the texts of one stay, or a `notes` table: Arrow, pandas or a list of dicts, of which only `text` is
        required. `stays`, a table of the same kinds, gives each stay's `start` or `prediction_time`; notes after the
        model's window are then left out, as in the job. Without it, each admission is a stay that began with its
        first note, and all its notes are read. Summaries and records of death are left out either way. Columns and
        categories are mapped as they were in training. With `other_hospital`, no id is taken for a training patient's.
        """
        if MODELS[self.model.name].reads == "events":
            raise InputError(f"{self.model.name} reads chart and lab events, not notes; use clinray predict")
        corpus = self.corpus(notes, stays)
        if corpus.notes["category"].unique().to_pylist() != [UNCATEGORISED]:  # Bare texts have no category to map.
            patients = pc.coalesce(corpus.stays["patient_id"], corpus.stays["stay_id"]).take(
                owners_of(corpus.stay_offsets)
            )
            self.check_categories([tally_categories(corpus.notes["category"], patients)], "rename each as")
        seen = was_seen(
            self.model.about, corpus.stays.append_column("digest", [corpus.digests()]), by_id=not other_hospital
        )
        return self.model.predictions(corpus).append_column("seen_in_training", pa.array(seen))

    def corpus(self, notes: Any, stays: Any = None) -> Corpus:
        """What the model reads of `notes`."""
        reader, question = Reader(earlier=self.model.about.get("mappings", {})), self.model.question
        notes = read_notes(notes, reader)
        if windowless := stays is None:
            firsts = [("time", "min"), ("patient_id", "min")]
            stays = notes.group_by("admission_id", use_threads=False).aggregate(firsts)
            stays = stays.rename_columns(
                {"admission_id": "stay_id", "time_min": "start", "patient_id_min": "patient_id"}
            )
        stays = read_stays(stays, reader, mapped=not windowless)
        refuse_repeats(stays["stay_id"], "stay_id", "stays")
        stays = with_column(stays, "admission_id", pc.coalesce(stays["admission_id"], stays["stay_id"]))
        notes = with_column(notes, "admission_id", spelled_as(notes["admission_id"], stays["admission_id"]))
        if count := is_anothers(notes, stays).sum():
            raise InputError(
                f"{count:,} notes name another patient than their admission's; give each its own admission_id"
            )
        if windowless:
            documents = question.definition.own_question if question.documents is None else question.documents
            question = replace(question, task="label", window_hours="all", documents=documents)
        elif (self.model.about["own_times"] or has_any(stays, "prediction_time")) and stays[
            "prediction_time"
        ].null_count:
            raise InputError(
                f"{stays['prediction_time'].null_count:,} stays have no prediction_time; give each its own"
            )
        refuse_unmapped_ends(stays, question := question.settled(stays), "rename it to {ours}")
        stays = with_windows(stays, question)
        for rule, is_over in over_by_then(question).items():
            if count := pc.sum(is_over(stays)).as_py():
                raise InputError(
                    f"{count:,} stays leave nothing to predict ({rule.lower()}), and the job would drop them; "
                    "leave them out"
                )
        visible = Window.of(question, stays).assign(oldest_first(notes), Counter(), timed=has_any(notes, "time"))
        if unread := len(stays) - len(ids := visible["stay_id"].unique()):
            raise InputError(f"{unread} of the stays have no note that the model may read; check their texts and times")
        return ReadNotes(visible, self.model.lexicon).corpus(
            look_up(ids, stays.select(_READ), "stay_id"), MODELS[self.model.name].reads == "text"
        )

    def check_categories(self, tallies: list[pa.Table], remedy: str) -> None:
        """Refuse notes, as `tally_categories` counts them, most of which are of kinds that the model does not know."""
        known, tally = set(map(category_key, self.model.categories)), pa.concat_tables(tallies)
        unknown = tally.filter([category_key(name) not in known for name in tally["category"].to_pylist()])
        if sum(unknown["notes"].to_pylist()) > sum(tally["notes"].to_pylist()) / 2:
            ours = self.model.about.get("common_categories") or self.model.categories[:3]
            raise InputError(
                f"most notes are of categories that the model does not know ({listing(safe_counts([unknown]))}); "
                f"{remedy} one of {', '.join(ours)}"
            )
