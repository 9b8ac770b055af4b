"""Settings that check themselves when built. Imports nothing heavy, so a refused option is refused at once."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from clinray.errors import InputError


class Settings(BaseModel):
    """Immutable, keyword-only settings. Fields state their default, bounds and description with `pydantic.Field`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Build from what a user typed, or raise an `InputError` about the first value that is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
            raise cause
        name = str(fault["loc"][0]) if fault["loc"] else "settings"
        if fault["type"] != "extra_forbidden":
            raise InputError(f"{name}: {fault['msg'].removeprefix('Value error, ')}")
        close = get_close_matches(name, cls.model_fields, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the settings are {', '.join(cls.model_fields) or 'none'}"
        raise InputError(f"there is no setting called {name}; {hint}")
