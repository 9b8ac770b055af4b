"""One table of a source: found by name, its header checked, and its columns read as the values that were asked for."""

import errno
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.files import values
from clinray.records.files.archives import unzipped
from clinray.records.files.attached import Attached, is_text
from clinray.records.files.formats import Csv, Format, Parquet, encoding_of, format_of
from clinray.records.files.options import ReadOptions, column_key
from clinray.records.files.storage import Location
from clinray.records.files.times import BadValue, Clock, UnsettledOrder, refuse_any
from clinray.records.schema import SUMMARY, UNCATEGORISED, is_summary

Convert = Callable[[pa.Array], pa.Array]
Columns = Mapping[str, Convert]
NO_COLUMNS: Columns = {}
_READ_MES = 3  # Over so many files of text are meant to be notes.
_FILE_COLUMNS = ("file", "filename", "file_name", "path", "file_path", "filepath")  # in place of `text`


def filled(convert: Convert) -> Convert:
    """For a column in which no cell may be empty."""
    return partial(_none_empty, convert)


def _none_empty(convert: Convert, cells: pa.Array) -> pa.Array:
    found = convert(cells)
    refuse_any(found.is_null(), "empty, but every row needs a value here")
    return found


KEY = filled(values.ids)


@contextmanager
def _explained(file: Location, encoding: str) -> Iterator[None]:
    """Arrow's and Python's own messages quote the row, so none of them is passed on."""
    try:
        yield
    except UnicodeError:
        raise InputError(f"{file.name} is not {encoding} text; name its encoding, as in --encoding cp1252") from None
    except PermissionError:
        raise InputError(f"{file} may not be read by this user; check its permissions") from None
    except (pa.ArrowException, OSError, zipfile.BadZipFile, zlib.error) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        raise InputError(f"{file.name} is damaged, cut short or not what its name says; copy it again") from None


def _one_ahead(blocks: Iterator[list[pa.Array]]) -> Iterator[list[pa.Array]]:
    """Parse the next block in another thread while this one is used."""
    with ThreadPoolExecutor(max_workers=1) as thread:
        coming = thread.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = thread.submit(next, blocks, None)
            yield block


@dataclass(frozen=True)
class Part:
    """One file of a table, or a piece of one, which any process can read."""

    file: Location
    cells: Format  # those of the file, of a piece of it, or of an unpacked copy
    encoding: str
    positions: dict[str, int]
    columns: Columns
    is_users: bool = False  # laid out by the user, and not by a source's publisher
    beside: int = 0  # bytes of other files that it reads

    @property
    def size(self) -> int:
        """About how many bytes it holds. A packed file holds about four times its own."""
        return self.file.size() * (4 if self.file.name.endswith((".gz", ".parquet", ".xlsx")) else 1) + self.beside

    def blocks(self) -> Iterator[pa.Table]:
        """The file's rows, less empty ones. A column that the file lacks is null."""
        read, rows_before = sorted(set(self.positions.values())), getattr(self.cells, "lines_before", 0)
        with _explained(self.file, self.encoding):
            for cells in _one_ahead(self.cells.blocks(read)):
                block = dict(zip(read, cells, strict=True))
                self._refuse_swallowed_rows(block, rows_before)
                yield self._convert(block, rows_before)
                rows_before += len(cells[0])

    def pieces(self, size: int) -> list["Part"]:
        return [replace(self, cells=cells) for cells in self.cells.pieces(size)]

    def unpacked(self, copy: Location) -> "Part":
        """Read from `copy`, which `unpack` has written."""
        assert isinstance(self.cells, Csv)
        return replace(self, cells=replace(self.cells, file=copy))

    def unpack(self, copy: Location) -> None:
        with _explained(self.file, self.encoding), self.file.open() as packed, copy.writer() as stream:
            stream.upload(packed, buffer_size=1 << 20)

    def _refuse_swallowed_rows(self, block: dict[int, pa.Array], rows_before: int) -> None:
        if self.is_users and isinstance(self.cells, Csv) and "text" in self.positions:
            for row in self.cells.swallowed_rows(block, self.positions["text"]):
                raise InputError(
                    f"{self.file.name} row {rows_before + row + 1} opens a quote that runs on through the next rows; "
                    "if quotes in the file are just text, add --no-quoting"
                )

    def _settled(self, name: str, cells: pa.Array) -> pa.Array:
        """A block's values. Whether days or months come first may be told only by a later block."""
        convert = self.columns[name]
        with suppress(UnsettledOrder):
            return convert(cells)
        for [later] in self.cells.blocks([self.positions[name]]):
            with suppress(BadValue):
                convert(later)
        return convert(cells)

    def _convert(self, block: dict[int, pa.Array], rows_before: int) -> pa.Table:
        blanks = [
            pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)) if cells.type == pa.string() else cells.is_null()
            for cells in block.values()
        ]
        blank = np.asarray(reduce(pc.and_, [blank.fill_null(True) for blank in blanks]))
        rows = np.flatnonzero(~blank)
        if blank.any():
            block = {position: cells.take(rows) for position, cells in block.items()}
        converted = {}
        for name in self.columns:
            cells = block[self.positions[name]] if name in self.positions else pa.nulls(len(rows), pa.string())
            try:
                converted[name] = self._settled(name, cells)
            except BadValue as bad:
                row = rows_before + rows[bad.index] + 1
                option = f"; {bad.option}" if bad.option else ""
                raise InputError(f"{self.file.name} row {row}, column {name}: {bad.problem}{option}") from None
        return pa.table(converted)


@dataclass(frozen=True)
class Table:
    parts: list[Part]

    def has(self, column: str) -> bool:
        return all(column in part.positions for part in self.parts)

    def blocks(self) -> Iterator[pa.Table]:
        return (block for part in self.parts for block in part.blocks())

    def only(self, *columns: str) -> "Table":
        parts = [
            replace(
                part,
                columns={name: part.columns[name] for name in columns},
                positions={name: position for name, position in part.positions.items() if name in columns},
            )
            for part in self.parts
        ]
        return Table(parts)

    def read(self) -> pa.Table:
        if blocks := list(self.blocks()):
            return pa.concat_tables(blocks, promote_options="default").combine_chunks()
        return pa.table({name: convert(pa.nulls(0, pa.string())) for name, convert in self.parts[0].columns.items()})


@dataclass
class Reader:
    """Opens the tables of one source, all with the same column names and on the same clock."""

    options: ReadOptions = field(default_factory=ReadOptions)
    earlier: Mapping[str, list[str]] = field(default_factory=dict)  # a model's mappings, which apply where they can
    read_labels: Convert = values.labels  # for a whole column, in the form that the task asks for
    own: ReadOptions = field(init=False)  # the options without those
    clock: Clock = field(init=False)
    left_out: Counter[str] = field(init=False, default_factory=Counter)  # what this process passed over, by reason
    headers: set[str] = field(init=False, default_factory=set)
    opened: set[str] = field(init=False, default_factory=set)  # the paths of files
    attached: dict[str, Location] = field(init=False, default_factory=dict)  # notes that are files, by their paths
    categories: set[str] = field(init=False, default_factory=set)  # the mapped ones that this process has met

    def __post_init__(self) -> None:
        self.own, self.options = self.options, self.options.over(self.earlier)
        self.clock = Clock(self.options.date_order, self.options.timezone)

    def check_mapped_columns(self) -> None:
        """Refuse a `--column` that is in none of the tables opened so far."""
        for ours, theirs in self.own.columns:
            if theirs not in self.headers and (ours, theirs) != ("patient_id", "admission_id"):
                raise InputError(f"no table has the column {theirs}; check --column {ours}={theirs}")

    def labels(self, cells: pa.ChunkedArray) -> pa.Array:
        try:
            return self.read_labels(cells.combine_chunks())
        except BadValue as bad:
            raise InputError(f"record {bad.index + 1:,}, column label: {bad.problem}") from None

    def our_categories(self, categories: pa.Array) -> pa.Array:
        """As the user has mapped them, and with one name for summaries."""
        renames = self.options.categories

        def rename(category: str) -> str:
            if (key := column_key(category)) in renames:
                self.categories.add(key)
            return renames.get(key, " ".join(category.split()))

        ours = values.map_distinct(categories.fill_null(UNCATEGORISED), rename, pa.string())
        return pc.if_else(is_summary(ours), SUMMARY, ours)

    def _time(self, cells: pa.Array, **rules: bool) -> pa.Array:
        return self.clock.read(values.timestamps_or_strings(cells), **rules)

    def _stamp(self, cells: pa.Array) -> pa.Array:
        return self.clock.stamps(values.timestamps_or_strings(cells))

    @property
    def time(self) -> Convert:
        """A time; a date alone is the start of that day."""
        return self._time

    @property
    def readable_time(self) -> Convert:
        """When something could first be read; a date alone is the end of that day."""
        return partial(self._time, day_ends=True)

    @property
    def ending_time(self) -> Convert:
        """The same, where a time of just midnight is taken for a date."""
        return partial(self._time, day_ends=True, midnight_is_date=True)

    @property
    def stamp(self) -> Convert:
        """A note's `time`, with whether it is just `midnight`; see `midnights.py`."""
        return self._stamp

    def open(
        self,
        where: Location,
        required: Columns,
        optional: Columns = NO_COLUMNS,
        *,
        rest: bool = False,
        is_users: bool = False,
    ) -> Table:
        """Check the header of a file, or of a folder's parts. With `rest`, other columns are read too, as strings.

        Of a table that `is_users`, the columns that are not read are counted.
        """
        if not where.exists():
            raise InputError(f"{where} does not exist; check the path")
        self.opened.add(where.path)
        named = not (where := unzipped(where)).is_folder()
        shown = [file for file in where.files() if named or not file.name.startswith((".", "_", "~$"))]
        files = [file for file in shown if format_of(file, named)]
        if not files:
            raise InputError(f"{where} is not a table; save it as .csv, .tsv, .json, .jsonl, .xlsx or .parquet")
        table = Table([self._part(file, required, optional, rest, is_users) for file in files])
        if others := sum(file.path not in self.attached for file in shown) - len(files):
            self.left_out[f"Files in {where.name} that are not tables"] = others
        return table

    def _part(self, file: Location, required: Columns, optional: Columns, rest: bool, is_users: bool) -> Part:
        columns, encoding, renames = {**required, **optional}, self.options.encoding, self.options.columns
        kind = format_of(file, named=True)
        assert kind is not None
        with _explained(file, encoding):
            encoding = encoding_of(file, encoding)
            cells: Format = kind.open(
                file,
                encoding,
                {*columns, *(_FILE_COLUMNS if "text" in required else ()), *(theirs for _, theirs in renames)},
            )
        if isinstance(cells, Csv) and self.options.no_quoting:
            cells = replace(cells, quoted=False)
        if isinstance(cells, Parquet):
            cells = cells.with_lists(["label", *(theirs for ours, theirs in renames if ours == "label")])
        keys = [column_key(name) for name in cells.header]
        self.headers.update(keys)
        self.opened.add(file.path)
        found = {key: position for position, key in enumerate(keys) if key}
        for ours, theirs in sorted(renames, key=lambda pair: pair[1] not in keys):  # then those that name one of ours
            if theirs in keys or theirs in found:
                found[ours] = keys.index(theirs) if theirs in keys else found[theirs]
        beside = 0
        if (
            "text" in required
            and "text" not in found
            and (naming := [found[key] for key in (*_FILE_COLUMNS, "note_id") if key in found])
        ):
            attached = Attached(file.parent, self.options.encoding)
            if beside := self._attach(
                Part(file, cells, encoding, {"file": naming[0]}, {"file": partial(_paths, attached)}),
                attached,
                any(key in found for key in _FILE_COLUMNS),
            ):
                found, columns["text"] = {"note_id": naming[0]} | found | {"text": naming[0]}, attached.texts
        if missing := [name for name in required if name not in found]:
            if not any(keys):
                raise InputError(f"{file.name} is empty; it needs a header and rows")
            options = " ".join(f"--column {name}=NAME" for name in missing)
            raise InputError(f"{file.name} has no column {' or '.join(missing)}; to map your own, add {options}")
        if rest:
            renamed = {theirs for _, theirs in renames} | set(_FILE_COLUMNS if beside else ())
            columns |= {
                key: values.as_saved if key == "label" else values.strings
                for key in found
                if key not in columns and key not in renamed
            }
        positions = {name: found[name] for name in columns if name in found}
        if repeated := [keys[n] for n in positions.values() if keys.count(keys[n]) > 1]:
            raise InputError(f"{file.name} has two columns called {repeated[0]}; remove or rename one")
        unread = [key for n, key in enumerate(keys) if key and n not in positions.values()]
        for key in [*unread, *getattr(cells, "nested", [])] if is_users else ():
            self.left_out[f"Column {key} of {file.name}, which is not read"] = 1
        return Part(file, cells, encoding, positions, columns, is_users, beside)

    def _attach(self, naming: Part, attached: Attached, must: bool) -> int:
        """Note the files that a table without texts names, and return their size; 0 if its ids name none."""
        paths: list[str] = []
        try:
            paths += (path for block in naming.blocks() for path in block["file"].to_pylist())
        except InputError:
            if must or sum(map(is_text, attached.folder.files())) > _READ_MES:
                raise
        files = {path: replace(attached.folder, path=path) for path in paths}
        self.attached |= files
        return sum(file.size() + 1 for file in files.values())


def _paths(attached: Attached, cells: pa.Array) -> pa.Array:
    return pa.array([file.path for file in attached.files(cells)], pa.string())


def find_table(folder: Location, name: str) -> Location | None:
    """The file or folder of parts called `name`, in any case and format."""
    found = [
        child
        for child in folder.children()
        if re.fullmatch(rf"{re.escape(name)}(\.\w+)?(\.gz|\.zip)?", child.name, re.IGNORECASE)
        and (format_of(child) or child.is_folder() or child.name.lower().endswith(".zip"))
    ]
    if len(found) > 1:  # A folder of the notes' own files may stand beside the table that names them.
        found = [child for child in found if not child.is_folder() or any(map(format_of, child.files()))]
    unpacked = [child for child in found if not child.name.lower().endswith(".gz")]
    if len({child.name.lower().removesuffix(".gz") for child in found}) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}; keep the one that is meant")
    return next(iter(unpacked or found), None)


def refuse_repeats(
    column: pa.Array | pa.ChunkedArray, name: str, table: str, remedy: str = "each needs its own"
) -> None:
    if pc.count_distinct(column, mode="all").as_py() < len(column):
        first: dict[str, int] = {}
        row, value = next((n, v) for n, v in enumerate(column.to_pylist(), 1) if first.setdefault(v, n) != n)
        raise InputError(f"{table} repeats a {name}, in records {first[value]} and {row}; {remedy}")
