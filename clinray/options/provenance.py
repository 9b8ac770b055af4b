"""The options of the jobs that trace summaries."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from clinray.options.job import Input, JobOptions
from clinray.provenance.settings import DEFAULT_METHOD, METHODS, NO_ENCODER, WORD2VEC, encoder_name, method_settings
from clinray.settings import Settings


def _found_anywhere(name: str | None) -> str | None:
    """A path made absolute, so that a saved configuration works from any folder. A name stays as it is."""
    if name in (None, WORD2VEC, NO_ENCODER) or not (path := Path(str(name)).expanduser()).exists():
        return name
    return str(path.resolve())


class TracingOptions(JobOptions):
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
    headings: Input | None = Field(None, description="a YAML file of your own section headings and boilerplate")
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="auto uses GPUs if the cluster has any")

    _encoder_is_absolute = field_validator("encoder")(_found_anywhere)

    def encoder_for(self, method: str) -> str:
        return encoder_name(method, self.encoder)


class ProvenanceOptions(TracingOptions):
    """Trace each line of each discharge summary to its source, and flag what differs from the chart."""

    method: str = Field(DEFAULT_METHOD, description=f"one of {', '.join(METHODS)}")
    summaries: Input | None = Field(
        None, description="drafts to check instead of the chart's own summaries: admission_id, text, note_id, group"
    )
    admissions: str | None = Field(
        None, min_length=1, description="ids with commas between them: trace only these, and give each a page"
    )
    bertscore: str | None = Field(None, min_length=1, description="a model's name or folder, to add BERTScore")
    no_flags: bool = Field(False, description="only link; leave flags.parquet empty")
    settings: dict[str, Any] = Field({}, description="NAME=VALUE: change a setting of the method; repeatable")
    tuned_on: str | None = None  # written by tune: the admissions that chose the settings

    _bertscore_is_absolute = field_validator("bertscore")(_found_anywhere)

    @field_validator("admissions", mode="before")
    @classmethod
    def _may_be_a_list(cls, ids: Any) -> Any:
        return ",".join(map(str, ids)) if isinstance(ids, list) else ids

    @model_validator(mode="after")
    def _has_valid_settings(self) -> Self:
        self.config()
        return self

    def method_settings(self) -> Settings:
        return method_settings(self.method, self.settings)

    def config(self) -> dict[str, Any]:
        settings = self.method_settings().model_dump(mode="json")
        return super().config() | {"encoder": self.encoder_for(self.method), "settings": settings}
