"""The settings of each provenance method. Imports nothing heavy."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, FiniteFloat

from clinray.errors import InputError
from clinray.settings import Settings


class CascadeSettings(Settings):
    """Copied runs, then near copies, then quotations, then the sentences that a learned scorer finds likely."""

    edit_similarity: float = Field(
        0.85,
        ge=0.75,
        le=1,
        description="share of two sentences' tokens that must line up to link them whole, as an edit",
    )
    quoting: float = Field(
        0.5,
        gt=0,
        le=1,
        description="chance from which a sentence is linked as the fragments that it quotes; 1 is never",
    )
    threshold: float = Field(0.42, gt=0, lt=1, description="chance from which a shortlisted sentence is linked")
    encoder_similarity: float = Field(
        0.55, gt=0, le=1, description="with an encoder, the similarity that links a sentence with no likely source"
    )
    weights: dict[str, FiniteFloat] = Field({}, description="the scorer's, as `tune` fits them to your own links")


class DsprovSettings(Settings):
    """The paper's method. The scalers and thresholds default to those of the authors' code."""

    summary_alpha: float = Field(1.8, ge=0, description="α, the weight of position when clustering a summary's words")
    source_alpha: float = Field(1.8, ge=0, description="α for a source's words")
    summary_threshold: float = Field(1.3, gt=0, description="Ward distance at which a summary's clusters are cut")
    source_threshold: float = Field(1.3, gt=0, description="Ward distance at which a source's clusters are cut")
    keep: int = Field(10, ge=1, description="how many matches each summary keeps, by flow")


METHODS: dict[str, type[Settings]] = {"cascade": CascadeSettings, "dsprov": DsprovSettings}
DEFAULT_METHOD = "cascade"

# What `--encoder` takes besides a file, folder or model name.
WORD2VEC, NO_ENCODER = "word2vec", "none"
DEFAULT_ENCODERS = {"cascade": NO_ENCODER, "dsprov": WORD2VEC}


def method_settings(method: str, values: Mapping[str, Any]) -> Settings:
    if method not in METHODS:
        raise InputError(f"there is no method called {method}; choose from {', '.join(METHODS)}")
    return METHODS[method].parse(values)


def encoder_name(method: str, given: str | None) -> str:
    if method == "dsprov" and given == NO_ENCODER:
        raise InputError(f"dsprov needs an encoder; leave it out for {WORD2VEC}, or name a file or a model")
    return given or DEFAULT_ENCODERS[method]
