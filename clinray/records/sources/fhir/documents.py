"""Notes, from DocumentReference and DiagnosticReport. An attachment is read from the export itself, or not at all."""

import base64
import binascii
import codecs
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from email.message import Message
from functools import cache
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.files.attached import Attached, check_attachment, read_attachment
from clinray.records.schema import LEFT_OUT, REPLACES, SUMMARY, is_summary
from clinray.records.sources.fhir.resources import File, Resource, names_of, referred

KINDS = ("DocumentReference", "DiagnosticReport")
COLUMNS = ["note_id", "encounter", "patient_id", "category", "date", REPLACES, LEFT_OUT, "text"]
COLUMNS += (LATER := ["created", "changed", "signed", "began"])  # times before which a note cannot have been read
_CHANGED, _RETRACTED = {"amended", "corrected", "appended"}, {"entered-in-error", "cancelled"}
_TEXTS = ("text/plain", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf")  # the best first
_PART = " part "  # No id of FHIR has a space.
_REPORT = "DiagnosticReport/"  # Ids are unique only within a kind.
_NOT_TEXT, _ELSEWHERE = "Attachment is not text, such as a scan or a PDF", "Attachment is not in the export"
_BLOCK_CHARACTERS, _BLOCK_ROWS = 16 << 20, 8192


@dataclass(frozen=True)
class Documents:
    """Some files' notes as the cells of a table, so that they are read as any table's are."""

    files: Sequence[File]
    attached: Attached
    binaries: Mapping[str, list[dict[str, Any]]]  # for each Binary of the export, the notes that are waiting for it
    twins: Mapping[str, dict[str, Any]]  # see `twins_of`

    @property
    def header(self) -> list[str]:
        return COLUMNS

    def pieces(self, size: int) -> list["Documents"]:
        return (
            [replace(self, files=[piece]) for piece in self.files[0].pieces(size)] if len(self.files) == 1 else [self]
        )

    def blocks(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        rows, size = [], 0
        for row in self._rows():
            rows.append(row)
            if (size := size + len(row.get("text", ""))) >= _BLOCK_CHARACTERS or len(rows) >= _BLOCK_ROWS:
                yield _cells(rows, columns)
                rows, size = [], 0
        if rows:
            yield _cells(rows, columns)

    def _rows(self) -> Iterator[dict[str, Any]]:
        for resource in (resource for file in self.files for resource in file.resources((*KINDS, "Binary"))):
            if resource["resourceType"] == "Binary":
                yield from (row | _content(resource) for row in self.binaries.get(resource.get("id", ""), []))
            elif (found := self.note_of(resource)) and not found[1]:
                yield found[0]

    def note_of(self, resource: Resource) -> tuple[dict[str, Any], list[str]] | None:
        """Its row, and the ids of any Binary resources that have its text. None for a report that is only results."""
        is_report = resource["resourceType"] == "DiagnosticReport"
        forms = (
            resource.get("presentedForm", [])
            if is_report
            else [own.get("attachment", {}) for own in resource.get("content", [])]
        )
        if is_report and not forms:
            return None
        row, why = _of_report(resource) if is_report else _of_reference(resource), _NOT_TEXT
        row["patient_id"] = referred(resource, resource.get("subject"), "Patient")
        statuses = {resource.get("status"), resource.get("docStatus")}
        if statuses & _CHANGED:  # The export has only the text as it is now.
            row["changed"] = resource.get("meta", {}).get("lastUpdated")
        for form in forms if self.twins else ():
            row |= self.twins.get(_content_key(resource, form), {})
        if statuses & _RETRACTED or LEFT_OUT in row:
            return row | {LEFT_OUT: "Retracted"}, []
        is_timed = is_report or row.get("changed") or not statuses & _CHANGED
        row |= {} if is_timed else dict.fromkeys(["date", *LATER])
        contained = {f"#{own.get('id')}": own for own in resource.get("contained", [])}
        for kind in _TEXTS:  # Attachments of one type are parts of the note, and the other types repeat them.
            parts, binaries = [], []
            for form in (own for own in forms if _kind(own)[0] == kind):
                row["created"], url, why = form.get("creation") if is_timed else None, form.get("url", ""), _ELSEWHERE
                if "data" in form or url in contained:
                    parts.append(_content(form if "data" in form else contained[url]))
                elif (binary := referred(resource, url, "Binary") or "") in self.binaries:
                    binaries.append(binary)
                elif file := self.attached.find(unquote(url)):
                    parts.append(_decoded(read_attachment(file), form))
            if binaries and not any("text" in part for part in parts):
                return row, list(dict.fromkeys(binaries))
            if texts := list(dict.fromkeys(part["text"] for part in parts if "text" in part)):
                return row | {"text": "\n\n".join(texts)}, []
            why = parts[0][LEFT_OUT] if parts else why
        return row | {LEFT_OUT: why}, []


def twins_of(report: Resource) -> dict[str, dict[str, Any]]:
    """If a report was changed or retracted, so was the document that offers the same attachment."""
    if (status := report.get("status")) not in _CHANGED | _RETRACTED:
        return {}
    change = {LEFT_OUT: "Retracted"} if status in _RETRACTED else {"signed": report.get("issued")}
    return {_content_key(report, form): change for form in report.get("presentedForm", [])}


def _content_key(resource: Resource, form: Resource) -> str:
    content = f"{referred(resource, resource.get('subject'), 'Patient')} {form.get('data') or form.get('url')}"
    return hashlib.sha256(content.encode()).hexdigest()


def without_copies(notes: pa.Table) -> pa.Table:
    """Bundles repeat resources, and US Core has a server offer a report both as itself and as a document."""
    notes = notes.sort_by([("time", "ascending")])
    first = notes.take(pc.index_in(notes["note_id"], notes["note_id"]))
    if not pc.all(pc.equal(first["text"], notes["text"]), min_count=0).as_py():
        raise InputError("the export has one document's id with two different texts; keep one export of each resource")
    notes = _with_parts_joined(notes.take(pc.index_in(notes["note_id"].unique(), notes["note_id"])))
    if not pc.any(is_report := pc.starts_with(notes["note_id"], _REPORT)).as_py():
        return notes
    keys = pc.binary_join_element_wise(
        notes["admission_id"].cast(pa.large_string()), notes["text"], pa.scalar("\n", pa.large_string())
    )
    return notes.filter(
        pc.invert(pc.and_(is_report, pc.is_in(keys, keys.filter(pc.invert(is_report)).combine_chunks())))
    )


def waiting_rows(row: dict[str, Any], binaries: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """For each Binary of a note, the row that will take its text."""
    for number, binary in enumerate(binaries):
        yield binary, row | ({"note_id": f"{row['note_id']}{_PART}{number:04}"} if len(binaries) > 1 else {})


def _with_parts_joined(notes: pa.Table) -> pa.Table:
    is_part, wholes = pc.match_substring(notes["note_id"], _PART), dict[str, dict[str, Any]]()
    for part in notes.filter(is_part).sort_by("note_id").to_pylist():
        name = part["note_id"].partition(_PART)[0]
        text = f"{wholes[name]['text']}\n\n{part['text']}" if name in wholes else part["text"]
        wholes[name] = part | {"note_id": name, "text": text}
    if not wholes:
        return notes
    return pa.concat_tables([notes.filter(pc.invert(is_part)), pa.Table.from_pylist([*wholes.values()], notes.schema)])


def _cells(rows: list[dict[str, Any]], columns: list[int]) -> list[pa.Array]:
    return [pa.array([row.get(COLUMNS[column]) for row in rows], pa.string()) for column in columns]


def _of_reference(resource: Resource) -> dict[str, Any]:
    context, signer = resource.get("context", {}), resource.get("authenticator", {})
    replaced = (
        referred(resource, own.get("target"), "DocumentReference")
        for own in resource.get("relatesTo", [])
        if own.get("code") == "replaces"
    )
    is_dated = "date" in resource or any("creation" in own.get("attachment", {}) for own in resource.get("content", []))
    return {
        "note_id": resource.get("id"),
        "encounter": next(
            filter(None, (referred(resource, own, "Encounter") for own in context.get("encounter", []))), None
        ),
        "category": _category(resource.get("type"), resource.get("category", [])),
        "date": resource.get("date") if is_dated else context.get("period", {}).get("end"),
        "signed": max(_signing_times([*resource.get("extension", []), *signer.get("extension", [])]), default=None),
        "began": context.get("period", {}).get("start") if is_dated else None,
        REPLACES: "\n".join(filter(None, replaced)) or None,
    }


def _signing_times(extensions: list[Resource]) -> Iterator[str]:
    """US Core has an extension for when a note was authenticated, and vendors have their own."""
    for own in extensions:
        if "authentication" in own.get("url", "") and (time := own.get("valueDateTime") or own.get("valueInstant")):
            yield time


def _of_report(resource: Resource) -> dict[str, Any]:
    categories = resource.get("category", [])
    return {
        "note_id": resource.get("id") and _REPORT + resource["id"],
        "encounter": referred(resource, resource.get("encounter"), "Encounter"),
        "category": _category(next(iter(categories), None), [resource.get("code")]),
        "date": resource.get("issued")
        or resource.get("effectiveDateTime")
        or resource.get("effectivePeriod", {}).get("end"),
    }


def _category(kind: Resource | None, others: list[Any]) -> str | None:
    names = tuple(name for concept in (kind, *others) for name in names_of(concept))
    return SUMMARY if _names_a_summary(names) else next(iter(names), None)


@cache
def _names_a_summary(names: tuple[str, ...]) -> bool:
    return bool(pc.any(is_summary(pa.array(names, pa.string()))).as_py())


def _kind(form: Resource) -> tuple[str, str]:
    return _media_type(form.get("contentType", "text/plain"))


@cache
def _media_type(written: str) -> tuple[str, str]:
    """And its charset. RTF is ASCII, and names a code page of its own."""
    (header := Message())["content-type"] = written
    return header.get_content_type(), header.get_content_charset("latin-1" if "rtf" in written else "utf-8")


def _content(form: Resource) -> dict[str, str]:
    if _kind(form)[0] not in _TEXTS or "data" not in form:
        return {LEFT_OUT: _NOT_TEXT if "data" in form else _ELSEWHERE}
    check_attachment(len(form["data"]) * 3 // 4)
    try:
        return _decoded(base64.b64decode("".join(form["data"].split()), validate=True), form)
    except (binascii.Error, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError("an attachment's data is not base64, or is cut short; export it again") from None


def _decoded(data: bytes, form: Resource) -> dict[str, str]:
    if data.startswith((b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"PK\3\4")):
        return {LEFT_OUT: _NOT_TEXT}
    try:
        return {
            "text": data.decode(
                "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else _kind(form)[1]
            ).removeprefix("\ufeff")
        }
    except (UnicodeError, LookupError):
        raise InputError(
            "an attachment is not in the charset that its contentType names, or UTF-8; export it again"
        ) from None
