"""`clinray.train`: the job's own reading, guards and fits, in this process and on tables in memory."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from clinray.api.prediction import Predictor
from clinray.api.tables import in_memory
from clinray.errors import InputError
from clinray.options.risk import OWN_EVENTS, TrainOptions
from clinray.records.sources.registry import open_source
from clinray.report.page import render_part
from clinray.report.risk import scores as tables
from clinray.report.risk.read import WhatWasRead
from clinray.report.terminal import score_lines
from clinray.risk.cohort.eligibility import with_plain_ids
from clinray.risk.features.vocabulary import Features
from clinray.risk.model import Model
from clinray.risk.settings import MODELS
from clinray.steps.steps import InProcess
from clinray.studies.design import designed
from clinray.studies.fits import fits_of_train
from clinray.studies.planning import plan_study
from clinray.studies.results import metrics_of
from clinray.text.clinical.lexicon import load_lexicon

_OF_JOBS = ("data", "out", "table", "workers", "log_model")


@dataclass(frozen=True, repr=False)
class Trained(Predictor):
    """A model, with the content of its run's metrics.json and predictions.parquet."""

    metrics: dict[str, Any]
    predictions: pa.Table
    lines: list[str]  # on the cohort and the split

    def __repr__(self) -> str:
        return "\n".join([*self.lines, *score_lines(self.metrics)])

    def _repr_html_(self) -> str:
        shown = [tables.overall(self.metrics), tables.differences(self.metrics)]
        return render_part("trained.html", lines=self.lines, tables=[table for table in shown if table.rows])


def train(notes: Any, stays: Any = None, **options: Any) -> Trained:
    """Train a model and score it beside the baseline, as `clinray train` does, with no Ray started and no file written.

    `notes` and `stays` are the plain tables, as pandas, Arrow or lists of dicts. Without `stays`, `notes` is read as a
    single file is: a row for each note, with its `label`. The options are the job's, with `_` for `-`. `events` and
    `labels` may be tables too, `settings` is a dict, and so may `column` and `category` be: {ours: theirs}.
    """
    if refused := [name for name in _OF_JOBS if name in options]:
        raise InputError(
            f"{refused[0]} is an option of the job, and not of clinray.train; use save() to keep the model"
        )
    further = {
        name: options.pop(name)
        for name in ("events", "labels")
        if hasattr(options.get(name), "__len__") and not isinstance(options[name], str)
    }
    own = {"notes": notes} | ({} if stays is None else {"stays": stays})
    with _in_pythons_words(), in_memory(own) as folder, in_memory(further) as beside:
        parsed = TrainOptions.parse(
            {name: _as_typed(name, value) for name, value in options.items() if value is not None}
            | ({"events": OWN_EVENTS} if "events" in further else {})
        )
        source = open_source(folder / "notes.parquet" if stays is None else folder, parsed)
        study = plan_study(
            source, parsed, {MODELS[parsed.model].reads}, given={name: beside / f"{name}.parquet" for name in further}
        )
        study.outcome.check(study.stays)
        gpus, lexicon = (
            _gpus(parsed.device),
            load_lexicon(parsed.lexicon) if MODELS[parsed.model].reads_context else None,
        )
        design = designed(InProcess(work := beside / "work"), source, study, parsed, parsed.lineup(), lexicon, gpus)
        tested, main = fits_of_train(design, parsed, work)
        features: dict[tuple[str, int], Features] = {}
        for fit in [*tested, main]:
            if not fit.step.done:
                if fit.feature_key not in features:
                    features[fit.feature_key] = fit.features(design.corpus, parsed.seed)
                fit.run(design.corpus, features[fit.feature_key], gpus if fit.neural else 0)
        model, predictions = (
            Model.load(main.saved_model),
            pa.concat_tables(fit.step.table("predictions") for fit in tested),
        )
    study, read = design.study, WhatWasRead.of(design.corpus, {model.name: model})
    metrics = metrics_of(study, study.outcome, predictions, read, parsed.seed) | {"sides": design.sides()}
    return Trained(
        model, metrics, with_plain_ids(predictions, study.stays, study.question.site), design.opening_lines()
    )


def _as_typed(name: str, value: Any) -> Any:
    if name in ("column", "category") and isinstance(value, Mapping):
        return [f"{ours}={theirs}" for ours, theirs in value.items()]
    if name in ("column", "category", "drop", "allow") and isinstance(value, str):
        return [value]
    return value.__fspath__() if hasattr(value, "__fspath__") else value


def _gpus(device: str) -> int:
    import torch

    if device == "gpu" and not torch.cuda.is_available():
        raise InputError("torch finds no GPU here; leave out device")
    return int(device != "cpu" and torch.cuda.is_available())


@contextmanager
def _in_pythons_words() -> Iterator[None]:
    """A refusal names a table and a keyword, and not a file and an option."""
    try:
        yield
    except InputError as error:
        message = re.sub(r"(?:memory:/\S*/)?(notes|stays|events|labels)\.parquet", r"\1", str(error))
        message = re.sub(r"--(column|category) (\w+)=([\w#]+)", r'\1={"\2": "\3"}', message)
        message = re.sub(
            r"--(task|window-hours|later-deaths|date-order) (?!and\b|to\b|or\b|each\b)([\w-]+)", r'--\1="\2"', message
        )
        raise InputError(re.sub(r"--([a-z-]+)", lambda option: option[1].replace("-", "_"), message)) from None
