"""What a page has no room for, in small files beside it, which `shelf.js` loads when one is wanted.

They are scripts, since a page that is opened from a disk may read no other kind of file. Each is one call with JSON.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

SHELVED = pa.schema({"id": pa.string(), "json": pa.large_string()})
_FILE_CHARACTERS = 1 << 20


def shelved(entries: Mapping[str, Any]) -> pa.Table:
    return pa.table([list(entries), [json.dumps(entry, separators=(",", ":")) for entry in entries.values()]], SHELVED)


def write_shelf(folder: Path, tables: Iterable[pa.Table]) -> dict[str, int]:
    """Returns the number of the file that holds each id."""
    places: dict[str, int] = {}
    number, room = 0, _FILE_CHARACTERS
    for table in tables:
        for name, entry in zip(table["id"].to_pylist(), table["json"].to_pylist(), strict=True):
            if room < min(len(entry), _FILE_CHARACTERS):
                number, room = number + 1, _FILE_CHARACTERS
            if not places:
                folder.mkdir(exist_ok=True)
            with (folder / f"{number}.js").open("a", encoding="ascii") as file:
                file.write(f"shelve({json.dumps(name)},{entry});\n")
            places[name], room = number, room - len(entry)
    return places
