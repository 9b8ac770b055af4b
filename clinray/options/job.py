"""The options that all jobs take."""

from pathlib import Path
from typing import Annotated, Any, ClassVar

import yaml
from pydantic import AfterValidator, Field

from clinray.errors import InputError
from clinray.records.files.options import ReadOptions
from clinray.settings import Settings

SYNTHETIC_PATIENTS = 600


def absolute(path: str) -> str:
    if not path.strip():
        raise ValueError("the path is empty")
    return path if "://" in path else str(Path(path).expanduser().resolve())


# A path or a URI to read. It is made absolute, so that a saved configuration works from any folder.
Input = Annotated[str, AfterValidator(absolute)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class JobOptions(ReadOptions):
    data: Input | None = Field(None, description="folder, file or URI of the data; left out, a synthetic hospital")
    out: str | None = Field(None, min_length=1, description="folder or URI for the results; left out, one under runs/")
    seed: Seed = Field(0, description="fixes everything that is random")

    @property
    def synthetic_patients(self) -> int:
        """The size of the hospital that is made up without --data: what the job can finish in about a minute."""
        return SYNTHETIC_PATIENTS

    def config(self) -> dict[str, Any]:
        """All that decides the results, with defaults spelled out: the content of config.yaml."""
        return self.model_dump(mode="json", exclude={"out"}, exclude_none=True)


class SynthesizeOptions(Settings):
    """Write a synthetic hospital of any size as MIMIC-III files."""

    out: str = Field(min_length=1, description="a new folder or URI")
    patients: int = Field(SYNTHETIC_PATIENTS, ge=1, description="MIMIC-III has 46520")
    seed: Seed = Field(0, description="another seed gives other patients")


class _AsTyped(yaml.SafeLoader):
    """Values stay text, as on the command line. YAML itself would read the id 00123 as 83, and `no` as false."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_yaml(file: str | Path) -> dict[str, Any]:
    try:
        values = yaml.load(Path(file).expanduser().read_bytes(), _AsTyped)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError) as error:
        line = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise InputError(f"{file} is not valid YAML{line}") from None
    if not isinstance(values or {}, dict):
        raise InputError(f"{file} should hold lines of name: value")
    return {str(name).replace("-", "_"): value for name, value in (values or {}).items()}
