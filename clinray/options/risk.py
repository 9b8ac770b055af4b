"""The options of the jobs that predict outcomes."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from clinray.errors import InputError
from clinray.options.job import Input, JobOptions
from clinray.risk.settings import BASELINE, DEFAULT_MODEL, MODELS
from clinray.risk.tasks.registry import TASKS
from clinray.settings import Settings

TaskName: Any = Literal[tuple(TASKS)]
Name = Annotated[str, Field(pattern=r"\S")]
_WINDOWS = ", ".join(f"{entry.window_hours:g} for {name}" for name, entry in TASKS.items())


def check_model(name: str) -> str:
    if name not in MODELS:
        raise InputError(f"there is no model called {name}; choose from {', '.join(MODELS)}")
    return name


class LabelledOptions(JobOptions):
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
        None, description=f"hours of notes from the stay's start, or all (default: {_WINDOWS})"
    )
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


class FittingOptions(PrepareOptions):
    lexicon: Input | None = Field(None, description="a folder of your own abbreviations, synonyms and cues")
    allow: list[Name] = Field([], description="a category or words that may all but give the outcome away; repeatable")
    settings: dict[str, Any] = Field({}, description="NAME=VALUE: change a setting of the model; repeatable")
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="auto uses GPUs if the cluster has any")
    tuned_on: str | None = None  # written by tune: the patients who chose the settings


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
        return self

    def lineup(self) -> dict[str, Settings]:
        """The models to train, with their settings."""
        lineup = {self.model: MODELS[check_model(self.model)].settings.parse(self.settings)}
        return lineup | {BASELINE: lineup.get(BASELINE, MODELS[BASELINE].settings())}

    def config(self) -> dict[str, Any]:
        return super().config() | {"settings": self.lineup()[self.model].model_dump(mode="json")}


class CompareOptions(ScoringOptions):
    """Train several models over several seeds, on the same splits."""

    models: str | None = Field(None, description="names with commas between them; left out, every model of text")
    seeds: int | None = Field(None, ge=1, description="seeds for each model (default: 3, and 10 under the paper's)")
    settings: dict[str, Any] = Field(
        {}, description="NAME=VALUE for every model that has the setting, or MODEL.NAME=VALUE; repeatable"
    )
    model: str | None = None  # named by tune's best.yaml: the model to which unprefixed settings belong

    @field_validator("models", mode="before")
    @classmethod
    def _may_be_a_list(cls, models: Any) -> Any:
        return ",".join(map(str, models)) if isinstance(models, list) else models

    @model_validator(mode="after")
    def _has_valid_settings(self) -> Self:
        self.lineup()
        return self

    def lineup(self) -> dict[str, Settings]:
        names = [name.strip() for name in (self.models or "").split(",") if name.strip()]
        names = names or [name for name, entry in MODELS.items() if entry.reads == "tokens"]
        chosen: dict[str, dict[str, Any]] = {check_model(n): {} for n in [*names, self.model or BASELINE, BASELINE]}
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
        lineup = {name: MODELS[name].settings.parse(values) for name, values in chosen.items()}
        first_names: dict[tuple[str, str], str] = {}  # A model with two names is trained under the first.
        for name, settings in lineup.items():
            first_names.setdefault((MODELS[name].scorer, settings.model_dump_json()), name)
        return {name: lineup[name] for name in first_names.values()}

    def config(self) -> dict[str, Any]:
        lineup = {name: settings.model_dump(mode="json") for name, settings in self.lineup().items()}
        settings = {f"{model}.{name}": value for model, values in lineup.items() for name, value in values.items()}
        return super().config() | {"models": ",".join(lineup), "settings": settings}


class PredictOptions(LabelledOptions):
    """Score new stays with a trained model; where outcomes are known, validate it."""

    model: Input = Field(description="the model/ folder that train wrote")
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="auto uses GPUs if the cluster has any")
    other_hospital: bool = Field(
        False, description="the data is another hospital's, so an id that the model has seen is not the same patient"
    )
