"""An Encounter, with all that are part of it, is both the admission and the stay."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import look_up, with_column
from clinray.records.files import values
from clinray.records.files.attached import Attached
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, find_table
from clinray.records.files.times import BadValue
from clinray.records.measurements import Measured, of_variables
from clinray.records.placing import admission_at
from clinray.records.schema import EVENTS, LEFT_OUT, hours_between, reasons
from clinray.records.sources.export import files_under
from clinray.records.sources.fhir import documents, events
from clinray.records.sources.fhir.resources import File, Resource, name_of, names_of, referred
from clinray.records.sources.source import Source
from clinray.records.sources.visits import says_died, stays_of_visits

_INPATIENT, _ELSEWHERE = ["IMP", "ACUTE", "NONAC"], ["AMB", "HH", "VR", "FLD"]
_DIED_CODES = {"20", "40", "41", "42", "371828006"}  # the NUBC's, which US Core uses, and SNOMED CT's
_NEVER_WAS = ("entered-in-error", "cancelled", "planned")
_PART_BYTES, _ROWS = 64 << 20, 65_536
_EVENT_KINDS = ("Observation", "AllergyIntolerance", *events.MEDICATIONS)
_VISITS = ["admission_id", "patient_id", "start", "end", "class", "destination", "admitted"]


class Fhir(Source):
    name = "FHIR"
    pieces_share_ids = True
    if_no_notes = "has no document with text; check --data"

    @staticmethod
    def recognises(folder: Location) -> bool:
        if folder.is_folder() and (find_table(folder, "notes") or find_table(folder, "stays")):
            return False
        return any(map(File.of, files_under(folder) if folder.is_folder() else [folder]))

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        self.files += files_under(folder) if folder.is_folder() else [folder]
        self._files, self.join_pieces = list(filter(None, map(File.of, self.files))), documents.without_copies
        with self._explained():
            binaries = self._survey()
            noted = [
                file for file in self._files if file.may_hold([*documents.KINDS, *(["Binary"] if binaries else [])])
            ]
            if not any(file.may_hold(documents.KINDS) for file in noted):
                raise InputError(f"{folder} has no notes; export DocumentReference or DiagnosticReport too")
            attached = Attached(folder if folder.is_folder() else folder.parent, "utf-8")
            cells = documents.Documents([], attached, binaries, self._twins)
            for resource in self._resources(documents.KINDS) if binaries else ():
                for binary, row in documents.waiting_rows(*found) if (found := cells.note_of(resource)) else ():
                    binaries[binary].append(row)
        columns = dict.fromkeys(documents.COLUMNS, values.strings) | {"note_id": KEY, "text": values.texts}
        columns |= {"date": self._stamps} | dict.fromkeys(documents.LATER, self._readable_times)
        positions = {name: number for number, name in enumerate(documents.COLUMNS)}
        self.note_parts = [
            Part(
                group[0].location,
                replace(cells, files=group),
                "utf-8",
                positions,
                columns,
                beside=sum(own.location.size() for own in group[1:]),
            )
            for group in _grouped(noted)
        ]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BadValue as bad:
            raise InputError(
                f"a time in {self.folder.name or self.folder}: {bad.problem}" + f"; {bad.option}" * bool(bad.option)
            ) from None
        except (AttributeError, TypeError, pa.ArrowException):
            raise InputError(
                f"a resource in {self.folder} is not laid out as FHIR R4 has it; check the export's version"
            ) from None

    def _resources(self, kinds: Collection[str]) -> Iterator[Resource]:
        return (resource for file in self._files if file.may_hold(kinds) for resource in file.resources(kinds))

    def _survey(self) -> dict[str, list[dict[str, Any]]]:
        """Read all that is small. Returns an empty list for each Binary."""
        encounters, patients, binaries = dict[str, dict[str, Any]](), dict[str, Resource](), dict[str, list[Any]]()
        self._drugs, self._twins = dict[str, str | None](), dict[str, dict[str, Any]]()
        for resource in self._resources(("Encounter", "Patient", "Medication", "Binary", "DiagnosticReport")):
            kind, name = resource["resourceType"], resource.get("id", "")
            if kind == "Encounter":
                own = _visit(resource)
                encounters[name] = max(
                    own, encounters.get(name, own), key=lambda copy: (copy["updated"], copy["end"] or "")
                )
            elif kind == "Patient":
                patients[name] = patients.get(name, {}) | {
                    key: resource[key]
                    for key in ("birthDate", "gender", "deceasedDateTime", "deceasedBoolean")
                    if key in resource
                }
            elif kind == "Medication":
                self._drugs[name] = name_of(resource.get("code"))
            elif kind == "Binary":
                binaries[name] = []
            else:
                self._twins |= documents.twins_of(resource)
        real = {name: own for name, own in encounters.items() if own["status"] not in _NEVER_WAS}
        self.reader.left_out["Encounters that were cancelled, planned or entered in error"] = len(encounters) - len(
            real
        )
        if not real:
            raise InputError(f"{self.folder} has no Encounter, so its notes are of no stay; export those too")
        zones = Counter(
            zone for own in real.values() for zone in re.findall(r"T.*(Z|[+-]\d\d:\d\d)$", own["start"] or "")
        )
        self._zone = "" if self.reader.options.timezone or not zones else max(sorted(zones), key=zones.__getitem__)
        wholes = {name: _whole(name, real) for name in real}
        self._admissions = pa.table({"encounter": list(wholes), "admission_id": list(wholes.values())})
        admitted = {wholes[name] for name, own in real.items() if own["class"] in _INPATIENT}
        self._visits = self._as_visits(
            [own | {"inpatient": name in admitted} for name, own in real.items() if wholes[name] == name]
        )
        self._patients = self._as_patients(patients, real.values())
        return binaries

    def _as_visits(self, rows: list[dict[str, Any]]) -> pa.Table:
        """Converters also file admissions under where they began, such as the emergency room. Those last."""
        own = pa.Table.from_pylist(
            rows,
            pa.schema(dict.fromkeys(_VISITS[:-1], pa.string()) | {"admitted": pa.bool_(), "inpatient": pa.bool_()}),
        )
        start, end = self._times(own["start"].combine_chunks()), self._readable_times(own["end"].combine_chunks())
        lasts = pc.greater_equal(end, pc.add(start, timedelta(days=1))).fill_null(True)
        may_be = pc.or_(own["admitted"], pc.invert(pc.is_in(own["class"], pa.array(_ELSEWHERE))))
        days_end = pc.replace_substring_regex(own["end"].combine_chunks(), r"T[\d:.]+", "T23:59:59")
        visits = {"days_end": self._readable_times(days_end)}
        visits |= {"admission_id": own["admission_id"], "patient_id": own["patient_id"], "start": start, "end": end}
        return pa.table(
            visits
            | {
                "inpatient": pc.or_(own["inpatient"], pc.and_(lasts, may_be)),
                "discharged_dead": says_died(own["destination"]),
            }
        )

    def _as_patients(self, patients: dict[str, Resource], visits: Collection[dict[str, Any]]) -> pa.Table:
        """A death that has only its date is put at the end of a visit that ended on that day."""
        ends = {
            (own["patient_id"], own["end"][:10]): own["end"]
            for own in sorted((own for own in visits if own["end"]), key=lambda own: own["end"])
        }
        deaths = [
            ends.get((name, own.get("deceasedDateTime")), own.get("deceasedDateTime")) for name, own in patients.items()
        ]
        births = [
            (own["birthDate"] + "-07-01"[len(own["birthDate"]) - 4 :])[:10] if "birthDate" in own else None
            for own in patients.values()
        ]
        columns = {
            "patient_id": list(patients),
            "sex": [own.get("gender") for own in patients.values()],
            "born": births,
            "death": deaths,
        }
        table = pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))
        for name, read in {"born": self._times, "death": self._readable_times}.items():
            table = with_column(table, name, read(table[name].combine_chunks()))
        return table.append_column(
            "died",
            pa.array(
                ["deceasedDateTime" in own or own.get("deceasedBoolean") is True for own in patients.values()],
                pa.bool_(),
            ),
        )

    def _placed(self, written: pa.Array, time_of_day: str) -> pa.Array:
        """FHIR gives a date no zone, so it gets that of most visits. A year or a month alone is no time."""
        written = pc.if_else(pc.greater_equal(pc.utf8_length(written), 10), written, None)
        return pc.replace_substring_regex(written, r"^([\d-]{10})$", rf"\1T{time_of_day}{self._zone}")

    def _times(self, written: pa.Array) -> pa.Array:
        return self.reader.time(self._placed(written, "00:00:00"))

    def _readable_times(self, written: pa.Array) -> pa.Array:
        return self.reader.time(self._placed(written, "23:59:59"))

    def _stamps(self, written: pa.Array) -> pa.Array:
        return self.reader.stamp(self._placed(written, "23:59:59"))

    def owners(self) -> pa.Table:
        return self._visits

    def _stays(self) -> pa.Table:
        visits, people = self._visits, look_up(self._visits["patient_id"], self._patients, "patient_id")
        stays, left_out = stays_of_visits(
            visits, self._patients.filter(pc.field("died")).select(["patient_id", "death"])
        )
        if len(self._patients):
            left_out["Patient is not in the export"] = people["patient_id"].is_null()
        stays |= {
            "age": pc.floor(pc.divide(hours_between(people["born"], visits["start"]), 24 * 365.2425)),
            "sex": people["sex"],
        }
        return pa.table(stays | {LEFT_OUT: reasons(len(visits), left_out)})

    def _admissions_of(self, rows: pa.Table, times: pa.ChunkedArray) -> pa.ChunkedArray:
        """By its encounter, or if it names none, by its patient and time."""
        named = look_up(rows["encounter"], self._admissions, "encounter")["admission_id"]
        if not rows["encounter"].null_count:
            return named
        inpatient = self._visits.filter(pc.field("inpatient")).select(["admission_id", "patient_id", "start", "end"])
        return pc.coalesce(
            named, admission_at(pc.if_else(rows["encounter"].is_null(), rows["patient_id"], None), times, inpatient)
        )

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        with self._explained():
            for rows in part.blocks():
                dated, midnight = (pc.struct_field(rows["date"], name) for name in ("time", "midnight"))
                time = pc.max_element_wise(dated, *rows.select(documents.LATER).columns)
                rows = rows.append_column("time", time).append_column(
                    "midnight", pc.and_(midnight, pc.equal(time, dated)).fill_null(False)
                )
                yield rows.append_column("admission_id", self._admissions_of(rows, time))

    def event_files(self, variables: Collection[str] | None = None) -> list[Location]:
        return [file.location for file in self._files if file.may_hold(["Observation"] if variables else _EVENT_KINDS)]

    def events(self, variables: Collection[str] | None = None) -> Iterator[pa.Table]:
        for block in self._events(["Observation"] if variables else _EVENT_KINDS):
            yield of_variables(block, variables, self.reader) if variables else block

    def measurements(self) -> list[Measured]:
        has_any = any(file.may_hold(["Observation"]) for file in self._files)
        return [Measured([], "admission_id", partial(self._events, ["Observation"]))] * has_any

    def _events(self, kinds: Collection[str]) -> Iterator[pa.Table]:
        def each() -> Iterator[list[Any]]:
            seen = set[tuple[str, str]]()  # Only Bundles repeat resources.
            for file in (file for file in self._files if file.may_hold(kinds)):
                for resource in file.resources(kinds):
                    key = resource["resourceType"], resource.get("id", "")
                    if events.is_retracted(resource):
                        self.reader.left_out["Events that were retracted, or never happened"] += 1
                    elif file.kind or not key[1] or key not in seen:
                        seen.update([] if file.kind else [key])
                        yield from events.events_of(resource, self._drugs)

        with self._explained():
            found = each()
            while block := list(islice(found, _ROWS)):
                rows = pa.table(
                    [pa.array(cells, pa.string()) for cells in zip(*block, strict=True)], names=events.COLUMNS
                )
                time = pc.max_element_wise(
                    *(self._readable_times(rows[name].combine_chunks()) for name in ("happened", "recorded"))
                )
                rows = rows.append_column("time", time)
                is_allergy = pc.equal(rows["variable"], events.ALLERGY).fill_null(False)
                others = rows.filter(pc.invert(is_allergy))
                others = others.append_column("admission_id", self._admissions_of(others, others["time"])).select(
                    EVENTS.names
                )
                placed = others.filter(
                    pc.field("admission_id").is_valid() & pc.field("time").is_valid() & pc.field("variable").is_valid()
                )
                self.reader.left_out["Events of no admission, time or name"] += len(others) - len(placed)
                yield placed
                # An allergy holds in every admission that had not ended when it was recorded.
                allergies = rows.filter(is_allergy).join(
                    self._visits, "patient_id", join_type="inner", use_threads=False
                )
                allergies = allergies.filter(
                    pc.field("end").is_null() | pc.field("time").is_null() | (pc.field("time") <= pc.field("end"))
                )
                yield with_column(allergies, "time", pc.max_element_wise(allergies["time"], allergies["start"])).select(
                    EVENTS.names
                )


def _visit(encounter: Resource) -> dict[str, Any]:
    period, status, kind = encounter.get("period", {}), encounter.get("status"), encounter.get("class", {})
    destination = names_of(encounter.get("hospitalization", {}).get("dischargeDisposition"))
    return {
        "admission_id": encounter.get("id"),
        "patient_id": referred(encounter, encounter.get("subject"), "Patient"),
        "start": period.get("start"),
        "end": None if status in ("arrived", "triaged", "in-progress", "onleave") else period.get("end"),
        "class": "AMB" if re.search("(?i)outpatient|appointment", kind.get("display", "")) else kind.get("code"),
        "destination": "died" if _DIED_CODES.intersection(destination) else " ".join(destination) or None,
        "admitted": "hospitalization" in encounter,
        "part_of": referred(encounter, encounter.get("partOf"), "Encounter"),
        "status": status,
        "updated": encounter.get("meta", {}).get("lastUpdated", ""),
    }


def _whole(name: str, encounters: dict[str, dict[str, Any]]) -> str:
    passed = {name}
    while (parent := encounters[name]["part_of"]) in encounters and parent not in passed:
        passed.add(name := parent)
    return name


def _grouped(files: list[File]) -> Iterator[list[File]]:
    """A folder may hold a small Bundle for each of thousands of patients."""
    group, size = list[File](), 0
    for file in files:
        if group and size + file.location.size() > _PART_BYTES:
            yield group
            group, size = [], 0
        group, size = [*group, file], size + file.location.size()
    yield group
