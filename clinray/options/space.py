"""A search space: one model or method, and the values that each of its settings may take."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from clinray.errors import InputError
from clinray.options.job import read_yaml
from clinray.options.risk import check_model
from clinray.provenance.settings import METHODS
from clinray.risk.settings import MODELS
from clinray.settings import Settings


def shipped_spaces() -> dict[str, Path]:
    package = Path(str(files("clinray")))
    folder = package / "tune_spaces" if (package / "tune_spaces").is_dir() else package.parent / "tune_spaces"
    return {file.stem: file for file in sorted(folder.glob("*.yaml"))}


class Range(Settings):
    low: Any
    high: Any
    log: bool = False
    step: float | None = Field(None, gt=0)


class _SpaceFile(Settings):
    model: str | None = None
    method: str | None = None
    search: dict[str, Any] = Field(min_length=1)


@dataclass(frozen=True)
class Space:
    name: str  # of the model or method
    settings: type[Settings]
    search: dict[str, Range | list[Any]]

    @property
    def kind(self) -> str:
        """The option that names it in a job."""
        return "method" if self.name in METHODS else "model"

    def as_saved(self) -> dict[str, Any]:
        search = {k: v if isinstance(v, list) else v.model_dump(exclude_defaults=True) for k, v in self.search.items()}
        return {self.kind: self.name, "search": search}

    @classmethod
    def load(cls, space: str | dict[str, Any]) -> Self:
        """From a shipped space's name, a file, or a file's content. Every bound and choice is checked against the
        setting's own type and limits."""
        where = "space"
        if isinstance(space, str):
            file = shipped_spaces().get(space, Path(space).expanduser())
            if not file.is_file():
                raise InputError(
                    f"there is no space {space}; give a YAML file, or one of {', '.join(shipped_spaces())}"
                )
            where, space = file.name, read_yaml(file)
        try:
            given = _SpaceFile.parse(space)
            if (given.model is None) == (given.method is None) or given.method not in (None, *METHODS):
                raise InputError(f"it needs either a model, or a method out of {', '.join(METHODS)}")
            name = given.method or check_model(str(given.model))
            settings = METHODS.get(name) or MODELS[name].settings
            return cls(name, settings, {key: _checked(settings, key, value) for key, value in given.search.items()})
        except InputError as error:
            raise InputError(f"{where}: {error}") from None


def _checked(settings: type[Settings], name: str, values: Any) -> Range | list[Any]:
    def typed(value: Any) -> Any:
        return getattr(settings.parse({name: value}), name)

    if not isinstance(values, dict):
        if values == []:
            raise InputError(f"{name} has no values to choose from")
        return list(dict.fromkeys(map(typed, values if isinstance(values, list) else [values])))
    given = Range.parse(values)
    low, high = typed(given.low), typed(given.high)
    if type(low) not in (int, float) or type(high) is not type(low) or low >= high:
        raise InputError(f"{name} needs a list of choices, or numbers with low under high")
    if given.log and (low <= 0 or given.step):
        raise InputError(f"{name} cannot have a log scale with a step, or with a low of 0")
    if given.step or isinstance(low, int):
        typed(min(low + (given.step or 1), high))
    return given.model_copy(update={"low": low, "high": high})
