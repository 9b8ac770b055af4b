"""The cells of one CSV, JSON or Parquet file, streamed in blocks and not yet interpreted."""

import codecs
import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise, takewhile
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pacsv
import pyarrow.parquet as pq

from clinray.errors import InputError
from clinray.records.files.options import column_key
from clinray.records.files.storage import Location
from clinray.records.files.workbooks import Workbook

BLOCK_BYTES = 16 << 20  # also the longest row that is sure to be read
BLOCK_ROWS = 8192
_TITLE_LINES = 30
_PROBE_BYTES, _PROBE_ROWS = 1 << 18, 4


def encoding_of(file: Location, named: str) -> str:
    """The one that the user named, unless the file opens with UTF-16's mark, as those of PowerShell and Excel do."""
    with file.open() as stream:
        return "utf-16" if stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else named


def _lines(file: Location, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(file.open(), encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="")


@dataclass(frozen=True)
class Csv:
    """Every cell is read as a string, so that no type is guessed from the first block and no id loses a zero."""

    file: Location
    encoding: str
    header: list[str]
    separator: str
    lines_before: int
    quoted: bool = True  # False where a quotation mark is only ever text
    span: tuple[int, int] | None = None  # the bytes to read, from one row's start to another's; if not all

    @classmethod
    def open(cls, file: Location, encoding: str, expected: Collection[str]) -> "Csv":
        """The header is the line near the top, split at any usual separator, that names most expected columns."""
        with _lines(file, encoding) as lines:
            top = [line[:20_000].replace("\0", "?") for line in islice(lines, _TITLE_LINES)]
        readings = [
            cls(file, encoding, next(csv.reader([line], delimiter=separator, skipinitialspace=True)), separator, n)
            for n, line in enumerate(top or [""], start=1)
            for separator in ",;\t|"
        ]
        return max(readings, key=lambda reading: len({*map(column_key, reading.header)}.intersection(expected)))

    def blocks(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        names, odd_rows = [str(n) for n in range(len(self.header))], list[Any]()
        # Arrow takes an unclosed quote to run to the end of the file. If it has, this row, added last, is never seen.
        last_row = self.separator * len(names) + "end of file"
        ending = iter([f"\n{last_row}\n".encode()])

        def on_odd_row(row: Any) -> str:
            odd_rows[:] = [row]
            return "skip" if row.text == last_row or not row.text.strip(f" \t{self.separator}") else "error"

        read = pacsv.ReadOptions(
            use_threads=False,
            block_size=BLOCK_BYTES,
            skip_rows=0 if self.span and self.span[0] else self.lines_before,
            column_names=names,
        )
        parse = pacsv.ParseOptions(
            delimiter=self.separator,
            quote_char=self.quoted and '"',
            newlines_in_values=self.quoted,
            invalid_row_handler=on_odd_row,
        )
        convert = pacsv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), include_columns=[names[n] for n in columns]
        )
        try:
            with self.file.open_seekable() if self.span else self.file.open() as whole:
                stream = whole.get_stream(self.span[0], self.span[1] - self.span[0]) if self.span else whole
                text = pa.transcoding_input_stream(stream, self.encoding, "utf-8")
                ended = pa.TransformInputStream(text, lambda block: block if len(block) else next(ending, b""))
                yield from (block.columns for block in pacsv.open_csv(ended, read, parse, convert))
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise UnicodeError from None
            if "straddl" in str(error):
                cause = f"has a row of over {BLOCK_BYTES >> 20} MiB; look for a quote that is never closed"
            elif odd_rows and "columns, got" in str(error):
                cause = f"row {odd_rows[0].number} has {odd_rows[0].actual_columns} cells where the header has "
                cause += f"{len(names)}; quote text that holds a separator or line break"
            else:
                raise
            raise InputError(f"{self.file.name} {cause}") from None
        if not odd_rows or odd_rows[0].text != last_row:
            raise InputError(
                f"{self.file.name} ends inside a quoted cell; it was cut short, or a quote is never closed "
                "(if quotes in it are just text, add --no-quoting)"
            )

    def pieces(self, size: int) -> list["Csv"]:
        """The file, which is not packed, cut about every `size` bytes where a row seems to start.

        Only parsing can tell a row's start from a line break within a quote. So a wrong cut shows when the piece before
        it is read: that piece then ends inside a quoted cell.
        """
        cuts, total = [0], self.file.size()
        with self.file.open_seekable() as stream:
            for place in range(size, total - size // 2, size) if "utf-16" not in self.encoding else ():
                start = self._row_start(stream.read_at(min(_PROBE_BYTES, size // 2), place).decode("latin-1"))
                cuts += [place + start] if start else []
        return [replace(self, span=span) for span in pairwise([*cuts, total])]

    def _row_start(self, text: str) -> int | None:
        """The first line from which several rows in a row have the header's width."""
        lines = list(io.StringIO(text, newline="\n"))
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        for first in range(1, len(lines)):
            rows = csv.reader(
                islice(lines, first, len(lines) - 1), delimiter=self.separator, quoting=quoting, strict=True
            )
            with suppress(csv.Error):
                if (
                    len(list(islice(takewhile(lambda row: len(row) == len(self.header), rows), _PROBE_ROWS)))
                    == _PROBE_ROWS
                ):
                    return sum(map(len, lines[:first]))
        return None

    def swallowed_rows(self, block: dict[int, pa.Array], column: int) -> Iterator[int]:
        """The rows whose cell in `column` holds further rows, as when a note of an unquoted file opens with a quote.

        Such a cell's lines have just the cells that they would as rows, and open as the row that holds them does.
        """
        cells, width, others = block[column], len(self.header), [n for n in block if n != column]
        sieve = rf"\n[^\s{self.separator}]*[{self.separator}]"
        for row in np.flatnonzero(pc.match_substring_regex(cells, sieve)).tolist():
            first, *lines = (line.split(self.separator) for line in cells[row].as_py().splitlines() if line)
            if lines and [len(first), *map(len, lines)] == [width - column, *[width] * (len(lines) - 1), column + 1]:
                alike = [_shape(lines[0][n]) == _shape(block[n][row].as_py()) for n in others if n < len(lines[0])]
                if len(alike) > 1 and 2 * sum(alike) > len(alike):
                    yield row


def _shape(cell: str) -> str:
    """
    >>> _shape("2024-03-14 09:00"), _shape("Death Note")
    ('9-9-9 9:9', 'a')
    """
    return re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", re.sub(r"\d+", "9", cell))


@dataclass(frozen=True)
class JsonLines:
    """An object on each line, or one array of them. Parsed by Python,
    since Arrow refuses a key whose values are numbers on some lines and strings on others."""

    file: Location
    encoding: str
    header: list[str]

    @classmethod
    def open(cls, file: Location, encoding: str, expected: Collection[str]) -> "JsonLines":
        keys = {key: None for record in cls(file, encoding, [])._records() for key in record}
        return cls(file, encoding, list(keys))

    def _records(self) -> Iterator[dict[str, Any]]:
        with _lines(self.file, self.encoding) as lines:
            is_array = lines.read(4096).lstrip().startswith("[")
        return self._of_array() if is_array else self._of_lines()

    def _of_array(self) -> Iterator[dict[str, Any]]:
        import ijson

        with _lines(self.file, self.encoding) as lines:
            try:
                for record in ijson.items(SimpleNamespace(read=lambda size: lines.read(size).encode()), "item"):
                    yield {column_key(key): value for key, value in record.items()}
            except (ijson.JSONError, AttributeError):
                raise InputError(f"{self.file.name} is cut short, or is not one JSON array of objects") from None

    def _of_lines(self) -> Iterator[dict[str, Any]]:
        with _lines(self.file, self.encoding) as lines:
            for number, line in enumerate(lines, start=1):
                if line.strip():
                    try:
                        record = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
                        yield {column_key(key): value for key, value in record.items()}
                    except (json.JSONDecodeError, AttributeError):
                        raise InputError(
                            f"{self.file.name} line {number} is not a JSON object on one line, and the file is no array"
                        ) from None

    def blocks(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        records = self._records()
        while block := list(islice(records, BLOCK_ROWS)):
            cells = ([record.get(self.header[n]) for record in block] for n in columns)
            yield [pa.array([c if c is None else str(c) for c in column], pa.string()) for column in cells]

    def pieces(self, size: int) -> list["JsonLines"]:
        return [self]


@dataclass(frozen=True)
class Parquet:
    file: Location
    header: list[str]
    nested: list[str]  # columns of lists or records, which no table has
    groups: list[int] | None = None  # the row groups to read, if not all

    @classmethod
    def open(cls, file: Location, encoding: str, expected: Collection[str]) -> "Parquet":
        with file.open_seekable() as stream:
            schema = pq.read_schema(stream)
        nested = [field.name for field in schema if pa.types.is_nested(field.type)]
        return cls(file, [name for name in schema.names if name not in nested and not name.startswith("__")], nested)

    def with_lists(self, keys: Collection[str]) -> "Parquet":
        """With these nested columns among the others. Their cells are given as JSON."""
        named = [name for name in self.nested if column_key(name) in keys]
        return replace(self, header=[*self.header, *named], nested=[name for name in self.nested if name not in named])

    def blocks(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        names = [self.header[n] for n in columns]
        with self.file.open_seekable() as stream:
            for block in pq.ParquetFile(stream, pre_buffer=False).iter_batches(BLOCK_ROWS, self.groups, columns=names):
                yield [_flat(block[name]) for name in names]

    def pieces(self, size: int) -> list["Parquet"]:
        """Runs of row groups that unpack to about `size` bytes."""
        with self.file.open_seekable() as stream:
            metadata = pq.read_metadata(stream)
        sizes = np.array([metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)], int)
        piece = (np.cumsum(sizes) - sizes) // size
        return [replace(self, groups=np.flatnonzero(piece == number).tolist()) for number in np.unique(piece)] or [self]


def _flat(cells: pa.Array) -> pa.Array:
    if pa.types.is_nested(cells.type):
        written = (
            None if cell is None else json.dumps(cell, ensure_ascii=False, default=str) for cell in cells.to_pylist()
        )
        return pa.array(written, pa.string())
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


class Format(Protocol):
    @property
    def header(self) -> list[str]: ...

    def blocks(self, columns: list[int]) -> Iterator[list[pa.Array]]: ...

    def pieces(self, size: int) -> Sequence["Format"]:
        """Of about so many bytes, which can be read side by side."""


Kind = type[Csv | JsonLines | Parquet | Workbook]
_FORMATS: dict[str, Kind] = {"csv": Csv, "tsv": Csv, "parquet": Parquet, "xlsx": Workbook, "xlsm": Workbook}
_FORMATS |= dict.fromkeys(["jsonl", "ndjson", "json"], JsonLines)


def format_of(file: Location, named: bool = False) -> Kind | None:
    """A `.txt` file is a table only if the user has `named` it as one, since data comes with licences and read-mes."""
    ending = file.name.lower().removesuffix(".gz").rpartition(".")[2]
    return Csv if named and ending in ("txt", "psv", "dat") else _FORMATS.get(ending)
