"""The options of `audit`."""

from typing import Any

from pydantic import Field, field_validator

from clinray.options.job import Input
from clinray.options.provenance import SummaryOptions, found_anywhere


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
    threshold: float | None = Field(None, ge=0, le=1, description="flag a claim from this score on")
    gold: Input | None = Field(
        None,
        description="known errors, to score the flags and refit the threshold: admission_id, summary_note_id, "
        "summary_start, summary_end",
    )
    gold_omissions: Input | None = Field(
        None, description="known omissions; left out, a file called omissions beside --gold, with the same ending"
    )

    _checker_is_absolute = field_validator("checker")(found_anywhere)

    def config(self) -> dict[str, Any]:
        """A job that a busy server stopped must resume with fewer requests or more patience."""
        return {name: value for name, value in super().config().items() if name not in _PACE}


_PACE = ("checker_requests", "checker_timeout")
