"""Tables for people to open in a spreadsheet, where text that looks like a formula would be run."""

import re
from typing import Any

_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+@＝＋＠－-])")


def inert(value: Any) -> Any:
    """Text that could start a formula gets an apostrophe, also after the semicolons at which some locales split cells.

    >>> [inert(value) for value in ("=1+1", " @cmd", "a;=1", "BP 120/80", -1)]
    ["'=1+1", "' @cmd", "a;'=1", 'BP 120/80', -1]
    """
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
