"""The options of `audit`."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from clinray.errors import InputError
from clinray.options.job import Input
from clinray.options.provenance import SummaryOptions, found_anywhere

_PACE = ("checker_requests", "checker_timeout")


class AuditOptions(SummaryOptions):
    """Find what discharge summaries get wrong or leave out, and rank them by the harm that they may do."""

    checker: str | None = Field(
        None,
        min_length=1,
        description="an entailment model's name or folder, the URL of your own OpenAI-compatible server, or none for "
        "the rules alone; left out, a DeBERTa model that is downloaded once",
    )
    checker_model: str | None = Field(None, min_length=1, description="with a URL: the model, if it serves several")
    checker_requests: int = Field(8, ge=1, le=1024, description="with a URL: the most requests at once, in all")
    checker_timeout: float = Field(120, gt=0, description="with a URL: the seconds to wait for one answer")
    threshold: float | None = Field(None, ge=0, le=1, description="flag a claim from this score on; --gold refits it")
    gold: Input | None = Field(
        None,
        description="the review page's verdicts, a folder of several reviewers', or known errors with admission_id, "
        "summary_note_id, summary_start and summary_end",
    )
    gold_omissions: Input | None = Field(
        None, description="known omissions; left out, a file called omissions beside --gold, with the same ending"
    )

    _checker_is_absolute = field_validator("checker")(found_anywhere)

    @model_validator(mode="after")
    def _has_a_server_to_apply_to(self) -> Self:
        """Or a user who meant their own server would get the default model, and its download."""
        if self.checker is None and (given := self.model_fields_set & {"checker_model", *_PACE}):
            raise InputError(f"--{min(given).replace('_', '-')} is for your own server; add --checker URL")
        return self

    @property
    def synthetic_patients(self) -> int:
        return 10

    def config(self) -> dict[str, Any]:
        """A job that a busy server stopped must resume with fewer requests or more patience."""
        return {name: value for name, value in super().config().items() if name not in _PACE}
