"""A file or folder on any pyarrow file system: a local disk, S3, GCS or HDFS."""

import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.fs as pafs
import xxhash

from clinray.errors import InputError


def without_password(text: str) -> str:
    """Text that is safe to show or log, though it may be a URI.

    >>> without_password("s3://key:secret@bucket/notes")
    's3://bucket/notes'
    """
    return re.sub(r"://[^/@]*@", "://", text)


@dataclass(frozen=True)
class Location:
    """What is written through a location is readable only by its owner, and appears whole or not at all."""

    filesystem: pafs.FileSystem
    path: str
    scheme: str = ""

    @classmethod
    def of(cls, where: str | os.PathLike[str]) -> "Location":
        text = os.fspath(where)
        if "://" not in text:
            return cls(pafs.LocalFileSystem(), Path(text).expanduser().resolve().as_posix())
        try:
            filesystem, path = pafs.FileSystem.from_uri(text)
        except (pa.ArrowException, OSError) as error:
            raise InputError(without_password(f"cannot open {text}: {error}")) from None
        local = isinstance(filesystem, pafs.LocalFileSystem)
        return cls(filesystem, path.rstrip("/"), "" if local else text.partition("://")[0] + "://")

    def __str__(self) -> str:
        return self.scheme + self.path

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, f"{self.path}/{name}" if self.path or self.is_local else name, self.scheme)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.filesystem, self.path.rpartition("/")[0], self.scheme)

    @property
    def is_local(self) -> bool:
        return not self.scheme

    @property
    def is_packed(self) -> bool:
        """Whether it can be read only from its start."""
        return self.name.lower().endswith(".gz") or self.scheme.lower().endswith(".zip/")

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != pafs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.filesystem.get_file_info(self.path).type == pafs.FileType.Directory

    def size(self) -> int:
        return self.filesystem.get_file_info(self.path).size

    def children(self) -> list["Location"]:
        """What lies directly in this folder, by name; nothing if it is not a folder."""
        found = self.filesystem.get_file_info(pafs.FileSelector(self.path)) if self.is_folder() else []
        return [self / name for name in sorted(info.base_name for info in found)]

    def files(self) -> list["Location"]:
        """Every file under this folder, or this file itself."""
        if not self.is_folder():
            return [self]
        found = self.filesystem.get_file_info(pafs.FileSelector(self.path, recursive=True))
        paths = sorted((info.path for info in found if info.is_file), key=lambda path: path.split("/"))
        return [Location(self.filesystem, path, self.scheme) for path in paths]

    def open(self, compression: str | None = "detect") -> pa.NativeFile:
        return self.filesystem.open_input_stream(self.path, compression=compression)

    def open_seekable(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path)

    def read_bytes(self) -> bytes:
        with self.open(None) as stream:
            return stream.read()

    def read_json(self) -> Any:
        return json.loads(self.read_bytes())

    def digest(self) -> str:
        """A hash of the content. Sizes and dates would miss an edit that keeps them."""
        digest, block = xxhash.xxh3_128(), memoryview(bytearray(1 << (18 if self.is_local else 24)))
        for file in self.files():
            digest.update(file.path.removeprefix(self.path).encode())
            with file.open(None) as stream:
                while size := stream.readinto(block):
                    digest.update(block[:size])
        return digest.hexdigest()

    def make_folder(self) -> None:
        if self.is_local:
            Path(self.path).mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def writer(self) -> Iterator[pa.NativeFile]:
        self.parent.make_folder()
        draft = self.parent / f".{self.name}.{secrets.token_hex(4)}"
        if self.is_local:
            Path(draft.path).touch(mode=0o600)
        try:
            with self.filesystem.open_output_stream(draft.path, compression=None) as stream:
                yield stream
        except BaseException:
            draft.remove()
            raise
        draft.move(self)

    def write_bytes(self, content: bytes) -> None:
        with self.writer() as stream:
            stream.write(content)

    def write_json(self, value: Any) -> None:
        self.write_bytes(json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")

    def _counterparts(self, target: "Location") -> Iterator[tuple["Location", "Location"]]:
        for file in self.files():
            yield file, Location(target.filesystem, target.path + file.path.removeprefix(self.path), target.scheme)

    def copy(self, target: "Location") -> None:
        """Copy this file or folder, to any file system."""
        for file, copy in self._counterparts(target):
            with file.open(None) as stream, copy.writer() as written:
                written.upload(stream)

    def move(self, target: "Location") -> None:
        """Move this file or folder within its file system; file by file, since object stores have no folders."""
        for file, moved in self._counterparts(target):
            moved.parent.make_folder()
            self.filesystem.move(file.path, moved.path)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            if self.is_folder():
                self.filesystem.delete_dir(self.path)
            else:
                self.filesystem.delete_file(self.path)
