"""A saved model, for scoring notes from Python."""

import os
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.api.tables import in_memory, read_notes, read_stays, stays_in
from clinray.errors import InputError
from clinray.records.categories import listing, safe_counts, tally_categories
from clinray.records.columns import has_any, look_up, with_column, without
from clinray.records.files.storage import Location
from clinray.records.files.tables import Reader, refuse_repeats
from clinray.records.measurements import plain_measurements
from clinray.records.placing import is_anothers
from clinray.records.schema import AT_HOURS, LEFT_OUT, UNCATEGORISED, oldest_first
from clinray.records.spellings import spelled_as
from clinray.risk.cohort.covariates import with_covariates
from clinray.risk.cohort.eligibility import at_each_hour, over_by_then, with_plain_ids, with_windows
from clinray.risk.cohort.measured import OF_NO_STAY, events_in_windows
from clinray.risk.cohort.timing import refuse_unmapped_ends
from clinray.risk.cohort.window import Window
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.features.vocabulary import category_key
from clinray.risk.model import DESCRIPTION, FILES, Model
from clinray.risk.seen import was_seen

_READ = ["stay_id", "admission_id", "patient_id", "start", "end", "prediction_time", "reads_summaries"]


def load_model(path: str | os.PathLike[str]) -> "Predictor":
    """The model in the `model/` folder that `train` wrote, or in that run's own folder. `path` may be a URI."""
    folder = Location.of(path)
    if folder.is_folder() and not (folder / DESCRIPTION).exists() and (folder / "model").is_folder():
        folder /= "model"
    return Predictor(Model.load(folder))


@dataclass(frozen=True)
class Predictor:
    """Its methods all take `notes`, and perhaps `stays` and `events`.

    `notes` is the texts of one stay, or a `notes` table: Arrow, pandas or a list of dicts, of which only `text` is
    required. `stays`, a table of the same kinds, gives each stay's `start` or `prediction_time`, and its covariates;
    the notes' own table may hold those instead. Notes and events after the model's window are then left out, as in
    the job. Without a time, all of an admission's notes are read. Summaries and records of death are left out either
    way. Columns and categories are mapped as they were in training.
    """

    model: Model

    def predict(self, notes: Any, stays: Any = None, events: Any = None, *, other_hospital: bool = False) -> pa.Table:
        """A row for each stay in the order given, with the columns of predictions.parquet.

        With `other_hospital`, no id is taken for a training patient's."""
        corpus = self.read(notes, stays, events)[0]
        seen = was_seen(
            self.model.about, corpus.stays.append_column("digest", [corpus.digests()]), by_id=not other_hospital
        )
        return with_plain_ids(
            self.model.predictions(corpus).append_column("seen_in_training", pa.array(seen)), corpus.stays
        )

    def explain(self, notes: Any, stays: Any = None, events: Any = None) -> pa.Table:
        """The words and values behind each prediction, with the columns of evidence.parquet."""
        if not self.model.gives_evidence:
            raise InputError(f"{self.model.name} gives no evidence; tm-hgnn-plus, tm-hgnn and tfidf do")
        from clinray.risk.evidence import explained

        corpus, read = self.read(notes, stays, events)
        return with_plain_ids(explained(self.model, corpus, read).evidence, corpus.stays)

    def embed(self, notes: Any, stays: Any = None, events: Any = None) -> np.ndarray:
        """A vector for each stay, in the order of `predict`'s rows: float32[stays, dimensions]."""
        return self.model.embeddings(self.read(notes, stays, events)[0])

    def save(self, path: str | os.PathLike[str]) -> None:
        """As the `model/` folder of `train`. It replaces a model that is there, and nothing else."""
        folder = Location.of(path)
        if folder.exists() and (not folder.is_folder() or {file.name for file in folder.children()} - set(FILES)):
            raise InputError(f"{folder} already holds other files; choose a new folder")
        self.model.save(folder)

    def read(self, notes: Any, stays: Any = None, events: Any = None) -> tuple[Corpus, ReadNotes]:
        """What the model reads of them. Data that is not like the model's own is refused, or warned of."""
        if self.model.reads == "events":
            raise InputError(f"{self.model.name} reads chart and lab events, not notes; use clinray predict")
        if self.model.question.events != (events is not None):
            raise InputError(
                "the model learnt from events; give a table of them as events="
                if events is None
                else "the model did not learn from events; leave them out"
            )
        corpus, read = self._read(notes, stays, events)
        if corpus.notes["category"].unique().to_pylist() != [UNCATEGORISED]:  # Bare texts have no category to map.
            patients = pc.coalesce(corpus.stays["patient_id"], corpus.stays["stay_id"]).take(
                owners_of(corpus.stay_offsets)
            )
            self.check_categories([tally_categories(corpus.notes["category"], patients)], "rename each as")
        if numbers := self.model.scorer.numbers:
            numbers.check(corpus.stays, corpus.events)
        if (unknown := self.model.unknown_words(corpus) / len(corpus.tokens)) > 0.5:
            warnings.warn(
                f"{unknown:.0%} of these words are unknown to the model, so its predictions rest on little",
                stacklevel=3,
            )
        return corpus, read

    def _read(self, given: Any, stays: Any, events: Any) -> tuple[Corpus, ReadNotes]:
        reader, question = Reader(earlier=self.model.about.get("mappings", {})), self.model.question
        notes = read_notes(given, reader)
        is_mapped = stays is not None
        stays = read_stays(
            stays if is_mapped else stays_in(given, notes, reader, question.covariates), reader, mapped=is_mapped
        )
        windowless = not is_mapped and not (
            has_any(stays, "start") or has_any(stays, "prediction_time") or has_any(stays, "end")
        )
        if windowless:  # Each stay began with its first note.
            firsts = notes.group_by("admission_id").aggregate([("time", "min")])
            stays = with_column(stays, "start", look_up(stays["stay_id"], firsts, "admission_id")["time_min"])
        refuse_repeats(stays["stay_id"], "stay_id", "stays")
        stays = with_column(stays, "admission_id", pc.coalesce(stays["admission_id"], stays["stay_id"]))
        notes = with_column(notes, "admission_id", spelled_as(notes["admission_id"], stays["admission_id"]))
        if count := is_anothers(notes, stays).sum():
            raise InputError(
                f"{count:,} notes name another patient than their admission's; give each its own admission_id"
            )
        if windowless:
            documents = question.definition.own_question if question.documents is None else question.documents
            question = replace(
                question, task="label", window_hours="all", documents=documents, horizon=None, at_hours=()
            )
        elif question.definition.after_stay and not self.model.about["own_times"]:
            stays = question.definition.labelled(stays, question.horizon, training=False).drop_columns(
                ["label", LEFT_OUT]
            )
            if stays["prediction_time"].null_count:
                raise InputError(f"{question.task} is predicted at discharge; give every stay its end")
        elif (self.model.about["own_times"] or has_any(stays, "prediction_time")) and stays[
            "prediction_time"
        ].null_count:
            raise InputError(
                f"{stays['prediction_time'].null_count:,} stays have no prediction_time; give each its own"
            )
        refuse_unmapped_ends(stays, question := question.settled(stays), "rename it to {ours}")
        is_repeated = bool(question.at_hours) and not has_any(stays, "prediction_time")
        stays = with_windows(stays, question)
        stays = with_covariates(
            at_each_hour(stays, question) if is_repeated else stays, question, (), Counter(), training=False
        )
        for rule, is_over in over_by_then(question).items():
            if is_repeated:
                stays = without(stays, is_over(stays))
            elif count := pc.sum(is_over(stays)).as_py():
                raise InputError(
                    f"{count:,} stays leave nothing to predict ({rule.lower()}), and the job would drop them; "
                    "leave them out"
                )
        visible = Window.of(question, stays).assign(oldest_first(notes), Counter(), timed=has_any(notes, "time"))
        visible = visible.take(pc.sort_indices(pc.index_in(visible["stay_id"], stays["stay_id"])))
        if (unread := len(stays) - len(ids := visible["stay_id"].unique())) and not (is_repeated and len(ids)):
            raise InputError(f"{unread} of the stays have no note that the model may read; check their texts and times")
        kept = dict.fromkeys([*_READ, *question.covariates, *([AT_HOURS] if is_repeated else [])])
        corpus = (read := ReadNotes(visible, self.model.lexicon)).corpus(
            look_up(ids, stays.select(list(kept)), "stay_id"), True
        )
        if events is not None:
            with in_memory({"events": events}) as folder:
                measured, left_out = plain_measurements(reader, folder / "events.parquet"), Counter[str]()
                events = events_in_windows([measured], corpus.stays, question, left_out)
            if not len(events.values) and set(+left_out) == {OF_NO_STAY}:
                raise InputError("none of the events is of these stays; check their ids")
        return replace(corpus, events=events, covariates=question.covariates), read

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
