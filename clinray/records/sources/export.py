"""A user's own folder: which files make each table, and which would go unread. Each is there for a reason."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from clinray.errors import InputError
from clinray.records.files.formats import format_of
from clinray.records.files.options import ReadOptions
from clinray.records.files.storage import Location
from clinray.records.files.tables import find_table
from clinray.records.sources.source import COHORT_FILE, SYNTHETIC_MARKER

_DATA_FILE = r"\.(csv|tsv|psv|dat|jsonl?|ndjson|parquet|feather|arrow|xls[xmb]?|ods|sas7bdat|dta|sav|rds|zip)(\.\w+)?"
_RUN_RECORD = "run.json"
_OURS = (COHORT_FILE, SYNTHETIC_MARKER, "config.yaml", _RUN_RECORD)


def matching(folder: Location, pattern: str) -> list[Location]:
    """What a pattern of `--table` names. It looks into a subfolder for each `/`."""
    found = [folder]
    for step in pattern.strip("/").split("/"):
        found = [child for parent in found for child in parent.children() if fnmatchcase(child.name, step)]
    return found


def files_under(folder: Location) -> Iterator[Location]:
    """Less hidden ones, and the results of jobs."""
    for child in folder.children():
        if child.name.startswith(".") or child.name in ("mlflow.db", "mlflow-artifacts"):
            continue
        if not child.is_folder():
            yield child
        elif not (child / _RUN_RECORD).exists():
            yield from files_under(child)


@dataclass(frozen=True)
class Export:
    folder: Location
    options: ReadOptions

    def files_of(self, table: str) -> list[Location]:
        """The files, or folders of parts, that make a table."""
        named = {pattern: matching(self.folder, pattern) for pattern in self.options.files_of(table)}
        for pattern, found in named.items():
            if not found:
                raise InputError(f"{self.folder} has no file {pattern}; check --table")
        if named:
            return sorted({file.path: file for found in named.values() for file in found}.values(), key=str)
        where = find_table(self.folder, table)
        for file in files_under(self.folder):
            if where is None or not file.path.lower().startswith(where.path.lower()):
                self._refuse_if_part_of(table, file, where)
        return [where] if where else []

    def _refuse_if_part_of(self, table: str, file: Location, where: Location | None) -> None:
        path = file.path.removeprefix(f"{self.folder.path}/")
        *folders, name = path.split("/")
        stem = rf"(?i)([^.~].*[\W_])?{table}([\W\d_].*)?"
        in_its_folder = bool(folders) and re.fullmatch(stem, folders[0]) and format_of(file)
        if not (re.fullmatch(stem + _DATA_FILE, name) or in_its_folder):
            return
        if folders and all(find_table(file.parent, other) for other in ("notes", "stays")):
            return  # A whole other export, from which no stay here lacks anything.
        if not format_of(file, named=True) and not name.lower().endswith(".zip"):
            remedy = "save it as CSV"
        elif folders:
            patterns = [*([where.name] if where else []), folders[0] if in_its_folder else path]
            remedy = "add " + " ".join(f"--table '{table}={pattern}'" for pattern in patterns)
        else:
            remedy = f"add --table '{table}={f'{table}*' if name.startswith(table) else 'FILE'}'"
        raise InputError(f"{folders[0] if in_its_folder else path} would not be read; move it away, or {remedy}")

    def unread(self, read: Collection[str]) -> Counter[str]:
        """By reason. `read` has the paths of files and of folders of parts. A subfolder's name may be a patient's."""
        found, folders = Counter[str](), tuple(f"{path}/" for path in read)
        for file in files_under(self.folder):
            if file.path in read or file.name in _OURS or file.path.startswith(folders):
                continue
            if file.parent.path != self.folder.path:
                found["Files in subfolders, which are not read"] += 1
            elif format_of(file):
                found[f"File {file.name}, which is not read"] = 1
            else:
                found["Files in the folder that are not tables, and are not read"] += 1
        return found
