"""The table of sources, and the one way to open whatever `--data` names."""

from clinray.errors import InputError
from clinray.records.eicu import Eicu
from clinray.records.meds import Meds
from clinray.records.mimic3 import Mimic3
from clinray.records.mimic4 import Mimic4
from clinray.records.omop import Omop
from clinray.records.plain import PlainTables
from clinray.records.reading import Reading
from clinray.records.single_file import SingleFile
from clinray.records.source import Source
from clinray.records.storage import Location
from clinray.records.tables import Reader

# The first that recognises a folder reads it.
SOURCES: tuple[type[Source], ...] = (SingleFile, Mimic4, Mimic3, Eicu, Omop, Meds, PlainTables)


def open_source(where: Location, reading: Reading | None = None) -> Source:
    """Recognise the source from its files, and check their headers."""
    if not where.exists():
        raise InputError(f"{where} does not exist; check --data")
    reader = Reader(reading or Reading())
    if reader.reading.table:
        return PlainTables(where, reader)
    for kind in SOURCES:
        if kind.recognises(where):
            return kind(where, reader)
    raise InputError(
        f"{where} holds no data that clinray knows; give a folder of {', '.join(k.name for k in SOURCES[1:])} "
        "(notes.csv and stays.csv, or yours with --table notes=FILE --table stays=FILE), "
        "or one file with text and label columns"
    )
