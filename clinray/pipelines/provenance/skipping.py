"""`skipped.parquet`: one bad admission must not cost the rest."""

import traceback
from pathlib import Path

import pyarrow as pa

from clinray.errors import InputError

SKIPPED = pa.schema({"admission_id": pa.string(), "reason": pa.string()})


def skipped(admission: str, error: Exception) -> pa.Table:
    """Other errors' messages than ours may quote a note, so only their kind and place are kept."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
    return pa.table([[admission], [str(error) if isinstance(error, InputError) else place]], schema=SKIPPED)
