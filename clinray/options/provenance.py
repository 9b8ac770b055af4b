"""The options of the jobs that trace summaries."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from clinray.options.job import Input, JobOptions
from clinray.provenance.settings import DEFAULT_METHOD, METHODS, NO_ENCODER, WORD2VEC, encoder_name, method_settings
from clinray.settings import Settings


def found_anywhere(name: str | None) -> str | None:
    """A path made absolute, so that a saved configuration works from any folder. A name stays as it is."""
    if name in (None, WORD2VEC, NO_ENCODER) or not (path := Path(str(name)).expanduser()).exists():
        return name
    return str(path.resolve())


class ChartOptions(JobOptions):
    """What all the jobs that read whole charts share."""

    headings: Input | None = Field(None, description="a YAML file of your own section headings and boilerplate")
    lexicon: Input | None = Field(None, description="a folder of your own abbreviations, synonyms and cues")
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="auto uses GPUs if the cluster has any")


class SummaryOptions(ChartOptions):
    """What `provenance` shares with `audit`."""

    summaries: Input | None = Field(
        None, description="drafts to check instead of the chart's own summaries: admission_id, text, note_id, group"
    )
    admissions: str | None = Field(
        None, min_length=1, description="ids with commas between them: read only these, and give each a page"
    )

    @field_validator("admissions", mode="before")
    @classmethod
    def _may_be_a_list(cls, ids: Any) -> Any:
        return ",".join(map(str, ids)) if isinstance(ids, list) else ids


class TracingOptions(ChartOptions):
    """What `provenance` shares with `tune`."""

    encoder: str | None = Field(
        None,
        min_length=1,
        description=f"{WORD2VEC} (trained on the notes; dsprov's default), a GloVe or word2vec file, a Hugging Face "
        f"model's name or folder, or {NO_ENCODER} (the cascade's default)",
    )
    gold: Input | None = Field(
        None, description="known links: a matches table or dsprov-annotations.json; left out, the folder's matches"
    )

    _encoder_is_absolute = field_validator("encoder")(found_anywhere)

    def encoder_for(self, method: str) -> str:
        return encoder_name(method, self.encoder)


class ProvenanceOptions(TracingOptions, SummaryOptions):
    """Trace each line of each discharge summary to its source, and flag what differs from the chart."""

    method: str = Field(DEFAULT_METHOD, description=f"one of {', '.join(METHODS)}")
    bertscore: str | None = Field(None, min_length=1, description="a model's name or folder, to add BERTScore")
    no_flags: bool = Field(False, description="only link; leave flags.parquet empty")
    settings: dict[str, Any] = Field({}, description="NAME=VALUE: change a setting of the method; repeatable")
    tuned_on: str | None = None  # written by tune: the admissions that chose the settings

    _bertscore_is_absolute = field_validator("bertscore")(found_anywhere)

    @model_validator(mode="after")
    def _has_valid_settings(self) -> Self:
        self.config()
        return self

    @property
    def synthetic_patients(self) -> int:
        return 60

    def method_settings(self) -> Settings:
        return method_settings(self.method, self.settings)

    def config(self) -> dict[str, Any]:
        settings = self.method_settings().model_dump(mode="json")
        return super().config() | {"encoder": self.encoder_for(self.method), "settings": settings}
