"""Outcome prediction and discharge-summary provenance from clinical notes."""

from importlib import import_module
from typing import Any

from clinray.compiled import ensure_cache

ensure_cache()

__all__ = ["InputError", "NotesClassifier", "audit", "load_model", "omissions", "plain_text", "trace", "train"]
_HOMES = {
    "InputError": "errors",
    "load_model": "api.prediction",
    "train": "api.training",
    "NotesClassifier": "api.estimator",
}
_HOMES["plain_text"] = "records.markup.plain_text"
_HOMES |= dict.fromkeys(["audit", "omissions", "trace"], "api.tracing")


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line starts without the numerical libraries."""
    if name not in _HOMES:
        raise AttributeError(f"module 'clinray' has no attribute {name!r}")
    return getattr(import_module(f"clinray.{_HOMES[name]}"), name)
