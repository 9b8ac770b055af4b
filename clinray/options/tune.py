"""The options of `tune`."""

from functools import cached_property
from typing import Any, Self

from pydantic import Field, model_validator

from clinray.errors import InputError
from clinray.options.provenance import ProvenanceOptions, TracingOptions
from clinray.options.risk import FittingOptions, TrainOptions
from clinray.options.space import Space
from clinray.settings import Settings


class TuneOptions(TracingOptions, FittingOptions):
    """Search the settings of a model or method, and score the best on held-out data."""

    space: str | dict[str, Any] = Field(description="tm-hgnn, tm-hgnn-plus, dsprov, cascade, or a YAML file like them")
    trials: int = Field(20, ge=1, description="how many settings to try, the defaults first")
    settings: dict[str, Any] = Field({}, description="NAME=VALUE: change a setting's default; repeatable")

    @cached_property
    def search_space(self) -> Space:
        return Space.load(self.space)

    @cached_property
    def defaults(self) -> Settings:
        """Those of the first trial. A setting that the space fixes has that value in every trial."""
        choices = {name: values for name, values in self.search_space.search.items() if isinstance(values, list)}
        fixed = {name: values[0] for name, values in choices.items() if len(values) == 1}
        if self.search_space.kind == "model":
            return self.settings_of(self.search_space.name, self.settings | fixed)
        return self.search_space.settings.parse(self.settings | fixed)

    @model_validator(mode="after")
    def _fits_the_space(self) -> Self:
        for name in sorted(self.model_fields_set - set(self._its_jobs_options) - {"space", "trials"}):
            raise InputError(f"--{name.replace('_', '-')} does not apply to {self.search_space.name}; leave it out")
        if self.search_space.kind == "model":
            self.refuse_unread([self.search_space.name])
        self.config()
        return self

    @property
    def synthetic_patients(self) -> int:
        return 16 if self.search_space.kind == "method" else 200

    @property
    def _its_jobs_options(self) -> list[str]:
        return list((TrainOptions if self.search_space.kind == "model" else ProvenanceOptions).model_fields)

    def config(self) -> dict[str, Any]:
        """It holds the space itself, so that an edited space is another search."""
        config = super().config() | {"settings": self.defaults.model_dump(mode="json")}
        if self.search_space.kind == "method":
            config["encoder"] = self.encoder_for(self.search_space.name)
        return config | {"space": self.search_space.as_saved()}

    def config_for_its_job(self) -> dict[str, Any]:
        """The same data, split and defaults, as options of `train` or `provenance`."""
        shared = {name: value for name, value in self.config().items() if name in self._its_jobs_options}
        return {self.search_space.kind: self.search_space.name} | shared
