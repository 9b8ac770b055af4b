"""The cells of an Excel workbook, as a CSV file would hold them."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

import pyarrow as pa

from clinray.errors import InputError
from clinray.records.files.archives import check_archive
from clinray.records.files.options import column_key
from clinray.records.files.storage import Location

WORKBOOK_BYTES = 512 << 20  # unpacked
_TITLE_LINES, _ROWS, _FULL_CELL = 30, 8192, 32_767


@dataclass(frozen=True)
class Workbook:
    file: Location
    header: list[str]
    sheets: dict[str, int]  # those that have the header, with its row

    @classmethod
    def open(cls, file: Location, encoding: str, expected: Collection[str]) -> "Workbook":
        """The header is the row near the top of a sheet that names most expected columns. A table may go on in further
        sheets that have the same."""
        check_archive(file, WORKBOOK_BYTES)
        with _opened(file) as book:
            tops = {
                sheet.title: [[cell or "" for cell in row] for row in islice(_rows(sheet), _TITLE_LINES)]
                for sheet in book.worksheets
            }

        def named(row: list[str]) -> int:
            return len({*map(column_key, row)}.intersection(expected))

        headers = {title: max(rows, key=named) for title, rows in tops.items() if rows}
        header = max(headers.values(), key=named, default=[])
        if any(named(other) == named(header) > 0 and other != header for other in headers.values()):
            raise InputError(
                f"{file.name} has several sheets that could be the table, with different columns; keep one"
            )
        if len(header) > 2 and any(not named(own) and len(own) == len(header) for own in headers.values()):
            raise InputError(
                f"{file.name} seems to go on in a sheet with no header; add the header, or drop that sheet"
            )
        return cls(file, header, {title: tops[title].index(own) + 1 for title, own in headers.items() if own == header})

    @property
    def lines_before(self) -> int:
        return next(iter(self.sheets.values()), 0)

    def blocks(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        with _opened(self.file) as book:
            for title, first in self.sheets.items():
                rows = islice(_rows(book[title]), first, None)
                while block := list(islice(rows, _ROWS)):
                    cells = [[row[n] if n < len(row) else None for row in block] for n in columns]
                    if any(len(cell or "") == _FULL_CELL for column in cells for cell in column):
                        raise InputError(
                            f"Excel has cut a cell of {self.file.name} at {_FULL_CELL:,} characters; export it as CSV"
                        )
                    yield [pa.array(column, pa.string()) for column in cells]

    def pieces(self, size: int) -> list["Workbook"]:
        return [self]


@contextmanager
def _opened(file: Location) -> Iterator[Any]:
    import openpyxl

    with file.open_seekable() as stream, warnings.catch_warnings(action="ignore"):  # of styles that it does not know
        try:
            yield openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except (KeyError, SyntaxError) as error:  # a missing part, or broken XML
            raise OSError from error


def _rows(sheet: Any) -> Iterator[list[str | None]]:
    sheet.reset_dimensions()  # Some programs write a wrong size, by which rows would be lost.
    return (list(map(_written, row)) for row in sheet.iter_rows())


def _written(cell: Any) -> str | None:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, datetime):
        is_date = value.time() == datetime.min.time() and "h" not in cell.number_format.lower()
        return value.date().isoformat() if is_date else value.isoformat(" ")
    if isinstance(value, int | float) and abs(value) >= 1e15:  # Excel keeps 15 digits, so an id is then refused.
        return f"{value:E}"
    return unescape(value) if isinstance(value, str) else None if value is None else str(value)
