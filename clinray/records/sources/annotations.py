"""The DSProv authors' `dsprov-annotations.json`: physicians' links between MIMIC-III notes (Landes et al. 2023)."""

import pyarrow as pa

from clinray.errors import InputError
from clinray.records.files.storage import Location
from clinray.records.schema import MATCHES

ANNOTATIONS = pa.schema(
    [*MATCHES, *((name, pa.string()) for name in ("category", "summary_section", "source_section"))]
)


def read_annotations(file: Location) -> pa.Table:
    """One row for each source span and each section that it touches, which is how the paper counts its matches.

    So a link can stand in several rows. Each has the first of the summary's sections, as in the paper's Table 3.
    """
    try:
        rows = [
            (
                *(
                    admission_id,
                    str(admission["ds_row_id"]),
                    *_span(match["ds"]),
                    str(source["row_id"]),
                    *_span(source),
                ),
                *(source["note_category"].strip(), _name(match["ds"]["sections"][0]), _name(section)),
            )
            for admission_id, admission in file.read_json().items()
            for match in admission["matches"].values()
            for source in match["ant"]
            for section in source["sections"]
        ]
        return pa.Table.from_pylist([dict(zip(ANNOTATIONS.names, row, strict=True)) for row in rows], ANNOTATIONS)
    except OSError:
        raise InputError(f"cannot read {file}; check the path") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{file.name} is not laid out as dsprov-annotations.json; save other links as .jsonl"
        ) from None


def _span(side: dict) -> tuple[int, int]:
    return int(side["note_span"]["begin"]), int(side["note_span"]["end"])


def _name(section: dict) -> str:
    return section["id"].replace("-", " ").capitalize()
