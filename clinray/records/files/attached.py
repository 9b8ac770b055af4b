"""Notes that are files of their own, named by a table. Only a file within the table's folder is ever read."""

import posixpath
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from clinray.errors import InputError
from clinray.records.files import values
from clinray.records.files.formats import encoding_of
from clinray.records.files.storage import Location
from clinray.records.files.times import BadValue

ATTACHMENT_BYTES = 16 << 20
_TEXTS = ("", "txt", "text", "rtf", "htm", "html", "md")


@dataclass(frozen=True)
class Attached:
    folder: Location
    encoding: str

    @cached_property
    def _files(self) -> dict[str, Location | None]:
        """By path within the folder, by name, and by name without its ending; None where that is not one file's."""
        found: dict[str, Location | None] = {}
        for file in self.folder.files():
            path = file.path.removeprefix(f"{self.folder.path}/")
            if self.folder.is_local and not Path(file.path).resolve().is_relative_to(self.folder.path):
                continue  # a link that leads out
            found[path] = file
            for key in {file.name, *([Path(file.name).stem] if is_text(file) else [])} - {path}:
                found[key] = None if key in found else file
        return found

    def find(self, name: str) -> Location | None:
        return self._files.get(posixpath.normpath(name.replace("\\", "/")))

    def files(self, cells: pa.Array) -> list[Location]:
        found = [self.find(name) if name else None for name in values.ids(cells).to_pylist()]
        for row, file in enumerate(found):
            if file is None or not is_text(file):
                raise BadValue(row, "names no one file of text, RTF or HTML within this table's folder")
        return [file for file in found if file]

    def texts(self, cells: pa.Array) -> pa.Array:
        try:
            return pa.array([self.text(file) for file in self.files(cells)], pa.large_string())
        except UnicodeError:
            raise InputError(
                f"a note's file is not {self.encoding} text; name its encoding, as in --encoding cp1252"
            ) from None

    def text(self, file: Location) -> str:
        if "\0" in (text := read_attachment(file).decode(encoding_of(file, self.encoding))).rstrip("\0"):
            raise UnicodeError  # UTF-16 without its mark, or no text at all
        return text.removeprefix("\ufeff")


def is_text(file: Location) -> bool:
    return Path(file.name).suffix[1:].lower() in _TEXTS


def check_attachment(size: int) -> None:
    if size > ATTACHMENT_BYTES:
        raise InputError(
            f"a note's file or attachment has over {ATTACHMENT_BYTES >> 20} MiB, which is the most; leave it out"
        )


def read_attachment(file: Location) -> bytes:
    check_attachment(file.size())
    return file.read_bytes()
