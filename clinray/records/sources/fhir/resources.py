"""The resources in an export's files, streamed, and the few data types that all of them share."""

import codecs
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, Self

import orjson
import pyarrow as pa

from clinray.errors import InputError
from clinray.records.files.formats import encoding_of
from clinray.records.files.storage import Location

Resource = dict[str, Any]
LINE_BYTES, BUNDLE_BYTES = 256 << 20, 1 << 30
_PEEK = 1 << 20
_REFERENCE = re.compile(r"(?:.*/)?([A-Z][A-Za-z]+)/([^/?]+)(?:/_history/.*)?")


@dataclass(frozen=True)
class File:
    location: Location
    kind: str | None  # of every resource in it, where its name and its first line agree on that
    has_lines: bool
    span: tuple[int, int] | None = None  # the lines that begin within these bytes; if not all

    @classmethod
    def of(cls, location: Location) -> Self | None:
        """None for a file that holds no FHIR, such as an export's log or manifest."""
        name = location.name.lower()
        if not (ending := re.search(r"\.(ndjson|jsonl|json)(\.gz)?$", name)) or name.startswith("."):
            return None
        try:
            with location.open() as stream:
                start = stream.read(_PEEK).decode(encoding_of(location, "utf-8"), "ignore").lstrip("\ufeff \r\n")
        except OSError:
            raise InputError(f"{location.name} is damaged or cut short; copy it again") from None
        if not (kinds := re.findall(r'"resourceType"\s*:\s*"(\w+)"', start)) and not (
            len(start) >= _PEEK / 4 and ending[1] == "ndjson"
        ):
            return None
        has_lines = ending[1] != "json" or bool(re.match(r"\{.*\}\s*\n\s*\{", start))
        is_one_kind = has_lines and kinds and kinds[0] != "Bundle" and kinds[0].lower() in name and len(set(kinds)) == 1
        return cls(location, kinds[0] if is_one_kind else None, has_lines)

    def may_hold(self, kinds: Collection[str]) -> bool:
        return self.kind is None or self.kind in kinds

    def pieces(self, size: int) -> list[Self]:
        if not self.has_lines or self.location.is_packed or encoding_of(self.location, "utf-8") != "utf-8":
            return [self]
        total = self.location.size()
        return [replace(self, span=span) for span in pairwise([*range(0, max(total - size // 2, 1), size), total])]

    def resources(self, kinds: Collection[str]) -> Iterator[Resource]:
        """Those within Bundles too, whose references to one another are spelled as `Type/id`."""
        for number, document in enumerate(self._documents(), 1):
            try:
                found = (
                    list(_unbundled(orjson.loads(document.removeprefix(codecs.BOM_UTF8)))) if document.strip() else []
                )
                yield from (resource for resource in found if resource["resourceType"] in kinds)
            except (orjson.JSONDecodeError, KeyError, TypeError, AttributeError):
                where = f"{self.location.name} line {number}" if self.has_lines else self.location.name
                raise InputError(f"{where} is cut short, or is not a FHIR resource in UTF-8; export it again") from None

    def _documents(self) -> Iterator[bytes]:
        place, end = self.span or (0, float("inf"))
        most, encoding = LINE_BYTES if self.has_lines else BUNDLE_BYTES, encoding_of(self.location, "utf-8")
        with self.location.open_seekable() if place else self.location.open() as raw:
            if place:
                raw.seek(place - 1)
            stream = io.BufferedReader(
                raw if encoding == "utf-8" else pa.transcoding_input_stream(raw, encoding, "utf-8"), _PEEK
            )
            place += len(stream.readline(most)) - 1 if place else 0
            while place < end and (
                document := stream.readline(most + 1)
                if self.has_lines
                else b"".join(islice(iter(lambda: stream.read(_PEEK), b""), most // _PEEK + 1))
            ):
                if len(document) > most:
                    raise InputError(
                        f"{self.location.name} has a resource of over {most >> 20:,} MiB, which is the most"
                    )
                place += len(document)
                yield document


def _unbundled(resource: Resource) -> Iterator[Resource]:
    if resource["resourceType"] != "Bundle":
        yield resource
        return
    entries = [entry for entry in resource.get("entry", []) if "resource" in entry]
    for entry in entries:
        entry["resource"].setdefault("id", entry.get("fullUrl", "").rpartition(":")[2])
    names = {
        entry["fullUrl"]: f"{entry['resource']['resourceType']}/{entry['resource']['id']}"
        for entry in entries
        if "fullUrl" in entry
    }
    for entry in entries:
        yield from _unbundled(entry["resource"] | {"": names})


def referred(resource: Resource, reference: Any, kind: str) -> str | None:
    """The id of what a reference, or a URL, points at, if that is of this kind.

    >>> referred({}, {"reference": "https://ehr/fhir/Encounter/7/_history/2"}, "Encounter")
    '7'
    """
    address = (reference if isinstance(reference, str) else (reference or {}).get("reference")) or ""
    if found := _REFERENCE.fullmatch(resource.get("", {}).get(address, address)):
        return found[2] if found[1] == kind else None
    return address.removeprefix("urn:uuid:") if address.startswith("urn:uuid:") else None


def names_of(concept: Resource | None) -> list[str]:
    """A CodeableConcept's text, displays and codes, in that order."""
    codings = (concept or {}).get("coding", [])
    names = [
        (concept or {}).get("text"),
        *(own.get("display") for own in codings),
        *(own.get("code") for own in codings),
    ]
    return [name for name in names if name]


def name_of(concept: Resource | None) -> str | None:
    return next(iter(names_of(concept)), None)
