"""The table of sources, and the one way to open whatever `--data` names."""

from collections.abc import Mapping

from clinray.errors import InputError
from clinray.records.files.archives import unzipped
from clinray.records.files.options import ReadOptions
from clinray.records.files.storage import Location
from clinray.records.files.tables import Reader
from clinray.records.sources.eicu import Eicu
from clinray.records.sources.export import matching
from clinray.records.sources.fhir.source import Fhir
from clinray.records.sources.meds import Meds
from clinray.records.sources.mimic3 import Mimic3
from clinray.records.sources.mimic4 import Mimic4
from clinray.records.sources.omop import Omop
from clinray.records.sources.plain import PlainTables
from clinray.records.sources.single_file import SingleFile
from clinray.records.sources.source import Source

# The first that recognises a folder reads it.
SOURCES: tuple[type[Source], ...] = (SingleFile, Fhir, Mimic4, Mimic3, Eicu, Omop, Meds, PlainTables)


def open_source(
    where: Location, options: ReadOptions | None = None, earlier: Mapping[str, list[str]] | None = None
) -> Source:
    """Recognise the source from its files, and check their headers. `earlier` is a model's mappings."""
    if not where.exists():
        raise InputError(f"{where} does not exist; check --data")
    where, earlier = unzipped(where), dict(earlier or {})
    earlier["table"] = [pair for pair in earlier.get("table", []) if matching(where, pair.split("=", 1)[1].strip())]
    reader = Reader(options or ReadOptions(), earlier)
    if reader.options.table:
        return PlainTables(where, reader)
    for kind in SOURCES:
        if kind.recognises(where):
            return kind(where, reader)
    raise InputError(
        f"{where} holds no data that clinray knows; give a folder of {', '.join(k.name for k in SOURCES[1:])} "
        "(notes.csv and stays.csv, or yours with --table notes=FILE --table stays=FILE), "
        "or one file with text and label columns"
    )
