"""A `.zip` as the folder or the one file that it holds. It is read in place, so nothing is unpacked onto a disk."""

import zipfile

import pyarrow.fs as pafs

from clinray.errors import InputError
from clinray.records.files.storage import Location

ARCHIVE_BYTES, ARCHIVE_FILES = 200 << 30, 1_000_000
_MOST_PACKED, _HARMLESS = 200, 100 << 20  # Notes pack to about a fifth.


def check_archive(file: Location, most: int = ARCHIVE_BYTES) -> None:
    """By its directory alone, so at once. Python's reader never gives more of a file than that declares."""
    try:
        with file.open_seekable() as stream, zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise InputError(
            f"{file.name} is damaged, locked with a password, or not what its name says; copy it again"
        ) from None
    size = sum(member.file_size for member in members)
    if any(
        member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        for member in members
    ):
        raise InputError(f"{file.name} has a password or an unusual packing; unpack it yourself, and give the folder")
    if size > most or size > max(_MOST_PACKED * file.size(), _HARMLESS) or len(members) > ARCHIVE_FILES:
        raise InputError(
            f"{file.name} unpacks to {size >> 20:,} MiB in {len(members):,} files, and the most is {most >> 20:,} MiB, "
            f"{_MOST_PACKED} times its own size and {ARCHIVE_FILES:,} files; give its tables as CSV files in a folder"
        )


def unzipped(where: Location) -> Location:
    """Anything else stays as it is."""
    if not where.name.lower().endswith(".zip") or not where.exists() or where.is_folder():
        return where
    from fsspec.core import OpenFile
    from fsspec.implementations.arrow import ArrowFSWrapper
    from fsspec.implementations.zip import ZipFileSystem

    check_archive(where)
    archive = ZipFileSystem(OpenFile(ArrowFSWrapper(where.filesystem), where.path), skip_instance_cache=True)
    inside = Location(pafs.PyFileSystem(pafs.FSSpecHandler(archive)), "", f"{where}/")
    while len(children := [own for own in inside.children() if not own.name.startswith((".", "__MACOSX"))]) == 1:
        inside = children[0]
    return inside
