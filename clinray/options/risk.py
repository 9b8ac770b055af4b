"""The options of the jobs that predict outcomes."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from clinray.errors import InputError
from clinray.options.job import Input, JobOptions, absolute
from clinray.options.provenance import found_anywhere
from clinray.records.files.options import column_key
from clinray.risk.settings import BASELINE, DEFAULT_MODEL, MODELS
from clinray.risk.tasks.registry import TASKS
from clinray.settings import Settings

OWN_EVENTS = "source"
TaskName: Any = Literal[tuple(TASKS)]
Name = Annotated[str, Field(pattern=r"\S")]
_QUICK_MODELS = (DEFAULT_MODEL, "word2vec-mlp")  # with the baseline; all the models take many minutes on any data
_WINDOWS = ", ".join(f"{entry.window_hours} for {name}" for name, entry in TASKS.items() if entry.window_hours != 48)


def check_model(name: str) -> str:
    if name not in MODELS:
        raise InputError(f"there is no model called {name}; choose from {', '.join(MODELS)}")
    return name


def _with_commas(names: Any) -> Any:
    names = [names] if isinstance(names, int | float) else names
    return ",".join(map(str, names)) if isinstance(names, list | tuple) else names


def _events(where: str) -> str:
    return where if where == OWN_EVENTS else absolute(where)


def _threshold(rule: str) -> str:
    found = re.fullmatch(r"(sensitivity|specificity|precision|alerts)=(\d*\.?\d+)", rule := rule.replace(" ", ""))
    if not found or not 0 < float(found[2]) < (100 if found[1] == "alerts" else 1):
        raise ValueError(
            "write sensitivity=, specificity= or precision= a share such as 0.9, or alerts= so many in 100 stays"
        )
    return rule


def _hours(listed: str) -> str:
    with suppress(ValueError):
        if all(0 < hour <= 1e6 for hour in map(float, listed.split(","))):
            return ",".join(f"{hour:g}" for hour in sorted(set(map(float, listed.split(",")))))
    raise ValueError("give hours above 0 with commas between them, such as 6,12,24")


Listed = Annotated[str, BeforeValidator(_with_commas)]
Column = Annotated[Name, AfterValidator(column_key)]


class LabelledOptions(JobOptions):
    events: Annotated[str, AfterValidator(_events)] | None = Field(
        None, description=f"labs and vital signs as inputs: an events table, or {OWN_EVENTS} for the data's own"
    )
    site: Column | None = Field(None, description="a column of stays, such as eICU's hospital: test on whole sites")
    comparator: Column | None = Field(
        None, description="a column of stays with an existing score, such as eICU's apache"
    )
    outcome_name: Name | None = Field(None, max_length=100, description="what reports call the outcome")
    labels: Input | None = Field(None, description="a table of your own labels and prediction times")
    stays_outlast_window: bool = Field(
        False, description="no stay ended before its prediction time; needed where stays have no end or death_time"
    )


class PrepareOptions(LabelledOptions):
    """Select the cohort and exactly the notes that a model may see."""

    task: TaskName | None = Field(
        None, description="what to predict; left out, mortality, or label where you supply the labels"
    )
    window_hours: Annotated[float, Field(gt=0, le=1e6)] | Literal["all"] | None = Field(
        None, description=f"hours of notes from the stay's start, or all (default: 48, but {_WINDOWS})"
    )
    at_hours: Annotated[Listed, AfterValidator(_hours)] | None = Field(
        None, description="predict at each of these hours, such as 6,12,24"
    )
    horizon: float | None = Field(
        None,
        gt=0,
        le=1e9,
        description="survival's, in the unit of duration; or the days of readmission (30) or long-stay (7)",
    )
    covariates: Listed | None = Field(None, description="columns of stays as inputs, with commas between them")
    threshold: Annotated[str, AfterValidator(_threshold)] | None = Field(
        None, description="sensitivity=0.9, specificity=, precision=, or alerts= in 100 stays; left out, the best F1"
    )
    coverage: float | None = Field(None, gt=0, lt=1, description="of sets of classes, or of a number's intervals (0.9)")
    split_after: date | None = Field(None, description="test on patients first seen after this day, YYYY-MM-DD")
    protocol: Literal["default", "paper"] | None = Field(
        None, description="paper: TM-HGNN's six categories, 30 notes a stay and random validation patients"
    )

    outcome_after_stay: bool = Field(
        False, description="your label is about the time after the stay, so stays that have ended are kept"
    )
    drop: list[Name] = Field([], description="leave out the notes of this category, or with these words; repeatable")

    @field_validator("window_hours", mode="wrap")
    @classmethod
    def _is_a_window(cls, hours: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(hours)
        except ValueError:
            raise ValueError("give a number of hours above 0, or all") from None

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if self.site and self.split_after:
            raise InputError("--site and --split-after each choose the test patients; give one of them")
        if self.at_hours and self.window_hours:
            raise InputError("--at-hours and --window-hours each say when to predict; give one of them")
        return self

    def asked(self) -> dict[str, Any]:
        """The fields of a `Question` that these options give."""
        names = (
            "task",
            "window_hours",
            "protocol",
            "horizon",
            "site",
            "comparator",
            "threshold",
            "coverage",
            "outcome_name",
        )
        given = {name: getattr(self, name) for name in names} | {"events": bool(self.events)}
        given["covariates"] = tuple(
            dict.fromkeys(column_key(name) for name in (self.covariates or "").split(",") if name.strip())
        )
        if self.at_hours:
            given["window_hours"] = max(hours := tuple(map(float, self.at_hours.split(","))))
            given["at_hours"] = hours
        return {name: value for name, value in given.items() if value}


class FittingOptions(PrepareOptions):
    lexicon: Input | None = Field(None, description="a folder of your own abbreviations, synonyms and cues")
    allow: list[Name] = Field([], description="a category or words that may all but give the outcome away; repeatable")
    settings: dict[str, Any] = Field({}, description="NAME=VALUE: change a setting of the model; repeatable")
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="auto uses GPUs if the cluster has any")
    encoder: Annotated[Name, AfterValidator(found_anywhere)] | None = Field(
        None, description=f"a Hugging Face model's name or folder, whose vectors {DEFAULT_MODEL} reads too"
    )
    tuned_on: str | None = None  # written by tune: the patients who chose the settings

    def settings_of(self, model: str, values: dict[str, Any]) -> Settings:
        kind = MODELS[model].settings
        return kind.parse(
            values | {"encoder": self.encoder} if self.encoder and "encoder" in kind.model_fields else values
        )

    def refuse_unread(self, models: Collection[str]) -> None:
        """An option that none of the user's models would heed."""
        if (self.events or self.covariates) and not any(
            MODELS[name].is_linear or (MODELS[name].reads == "events" and not self.covariates) for name in models
        ):
            raise InputError(
                f"{' and '.join(models)} cannot read --events or --covariates; {DEFAULT_MODEL} and {BASELINE} can"
            )
        if self.encoder and not any("encoder" in MODELS[name].settings.model_fields for name in models):
            raise InputError(f"--encoder is for {DEFAULT_MODEL} and transformer; leave it out, or choose one of those")


class ScoringOptions(FittingOptions):
    folds: int | None = Field(None, ge=2, description="cross-validate by patient, and so test on every stay")
    workers: int = Field(1, ge=1, description="data-parallel Ray Train workers for each main fit")

    @model_validator(mode="after")
    def _has_one_way_to_test(self) -> Self:
        if self.folds and self.split_after:
            raise InputError("--folds and --split-after each choose the test patients; give one of them")
        return self


class TrainOptions(ScoringOptions):
    """Train a model, and score it on held-out patients beside TF-IDF."""

    model: str = Field(DEFAULT_MODEL, description=f"one of {', '.join(MODELS)}")
    log_model: bool = Field(False, description="also send the model, whose vocabulary comes from notes, to MLflow")

    @model_validator(mode="after")
    def _has_valid_settings(self) -> Self:
        self.lineup()
        self.refuse_unread([self.model])
        return self

    def lineup(self) -> dict[str, Settings]:
        """The models to train, with their settings."""
        lineup = {self.model: self.settings_of(check_model(self.model), self.settings)}
        return lineup | {BASELINE: lineup.get(BASELINE, MODELS[BASELINE].settings())}

    def config(self) -> dict[str, Any]:
        return super().config() | {"settings": self.lineup()[self.model].model_dump(mode="json")}


class CompareOptions(ScoringOptions):
    """Train several models over several seeds, on the same splits."""

    models: Listed | None = Field(
        None,
        description="names, or your own as module:Class, with commas between them; left out, every model of text, or "
        "a few quick ones without --data",
    )
    seeds: int | None = Field(None, ge=1, description="seeds for each model (default: 3, and 10 under the paper's)")
    settings: dict[str, Any] = Field(
        {}, description="NAME=VALUE for every model that has the setting, or MODEL.NAME=VALUE; repeatable"
    )
    model: str | None = None  # named by tune's best.yaml: the model to which unprefixed settings belong

    @model_validator(mode="after")
    def _has_valid_settings(self) -> Self:
        self.refuse_unread(self.lineup())
        return self

    @property
    def synthetic_patients(self) -> int:
        return 300

    def lineup(self) -> dict[str, Settings]:
        names = [name.strip() for name in (self.models or "").split(",") if name.strip()]
        every = [name for name, entry in MODELS.items() if entry.reads == "tokens"]
        names = names or (every if self.data else [*_QUICK_MODELS])
        chosen: dict[str, dict[str, Any]] = {
            n if ":" in n else check_model(n): {} for n in [*names, self.model or BASELINE, BASELINE]
        }
        for key, value in sorted(self.settings.items(), key=lambda setting: "." in setting[0]):
            owner, _, name = key.rpartition(".")
            owners = (
                [owner or self.model]
                if owner or self.model
                else [model for model in chosen if name in MODELS[model].settings.model_fields]
            )
            if not owners or not set(owners) <= set(chosen):
                raise InputError(f"none of the models to compare has the setting {key}; check --set and --models")
            for model in owners:
                chosen[str(model)][name] = value
        lineup = {name: self.settings_of(name, values) for name, values in chosen.items()}
        first_names: dict[tuple[str, str], str] = {}  # A model with two names is trained under the first.
        for name, settings in lineup.items():
            first_names.setdefault((MODELS[name].scorer, settings.model_dump_json()), name)
        return {name: lineup[name] for name in first_names.values()}

    def config(self) -> dict[str, Any]:
        lineup = {name: settings.model_dump(mode="json") for name, settings in self.lineup().items()}
        settings = {
            f"{model}.{name}": value
            for model, values in lineup.items()
            if model in MODELS
            for name, value in values.items()
        }
        return super().config() | {"models": ",".join(lineup), "settings": settings}


class PredictOptions(LabelledOptions):
    """Score new stays with a trained model; where outcomes are known, validate it."""

    model: Input = Field(description="the model/ folder that train wrote")
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="auto uses GPUs if the cluster has any")
    other_hospital: bool = Field(
        False, description="the data is another hospital's, so an id that the model has seen is not the same patient"
    )
    recalibrate: bool = Field(
        False, description="refit the calibration to this data's outcomes, and write a new model/"
    )
