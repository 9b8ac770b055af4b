"""What FHIR R4 and US Core say of documents, encounters and events."""

import gzip
import json
from datetime import datetime

import pytest

from clinray.records.files.storage import Location
from clinray.records.sources.registry import open_source
from tests.fhir import as_resources, attachment, document, encounter, instant, write_bulk
from tests.tables import hour, note, rows, stay, write_csv

STAYS = [stay(f"s{n}", label=n % 2) for n in range(6)]
NOTES = [note(f"n{n}", f"s{n}") for n in range(6)]
OF_S0 = {"subject": {"reference": "Patient/p-s0"}, "encounter": {"reference": "Encounter/s0"}}


@pytest.fixture
def export(tmp_path):
    return lambda *more: write_bulk(tmp_path / "export", [*as_resources(STAYS, NOTES), *more])


def further(found):
    return {name: row["text"] for name, row in found.notes.items() if name not in {own["note_id"] for own in NOTES}}


def test_a_version_counts_until_the_one_that_replaces_it(prepare, export):
    def version(name, hours, older=None, status="superseded"):
        related = [{"code": "replaces", "target": {"reference": f"DocumentReference/{older}"}}] if older else []
        return document(note(name, "s0", hours), status=status, relatesTo=related)

    chain = version("a", 1), version("b", 20, "a"), version("c", 70, "b", "current")
    found = prepare(export(*chain, version("alone", 3), version("wrong", 3, status="entered-in-error")))
    assert set(further(found)) == {"b", "alone"}


def test_attachments_come_only_from_the_export(prepare, export, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    urls = {"file": "texts/a.txt", "binary": "Binary/b", "out": "../outside.txt", "web": "https://ehr.invalid/c.txt"}
    notes = [document(note(name, "s0"), {"contentType": "text/plain", "url": url}) for name, url in urls.items()]
    scan = document(note("scan", "s0"), attachment("%PDF-1.4", "application/pdf"))
    folder = export(
        *notes, scan, {"resourceType": "Binary", "id": "b", **attachment("<p>in a binary</p>", "text/html")}
    )
    (folder / "texts").mkdir()
    (folder / "texts" / "a.txt").write_text("in a file")
    found = prepare(folder)
    assert further(found) == {"file": "in a file", "binary": "in a binary"}
    assert found.cohort["notes"]["Attachment is not in the export"] == 2
    assert found.cohort["notes"]["Attachment is not text, such as a scan or a PDF"] == 1


def test_a_report_counts_from_when_it_was_issued_and_only_once(prepare, export):
    def report(name, issued, text):
        own = {"resourceType": "DiagnosticReport", "id": name, "status": "final", "code": {"text": "Radiology"}}
        times = {"effectiveDateTime": instant(hour(1)), "issued": instant(hour(issued))}
        return own | times | OF_S0 | {"presentedForm": [attachment(text)]}

    found = prepare(export(report("early", 5, "clear"), report("late", 60, "bleed"), report("copy", 1, "text n0")))
    assert further(found) == {"DiagnosticReport/early": "clear"}


def test_a_death_comes_from_the_patient_too_and_parts_belong_to_the_whole(prepare, export):
    patient = {"resourceType": "Patient", "id": "p-x", "deceasedDateTime": instant(hour(199))}
    whole = encounter(stay("x"), hospitalization={})
    part = encounter(stay("icu", patient_id="p-x", start=hour(3)), partOf={"reference": "Encounter/x"})
    written = document(note("in-part", "icu", 4), subject={"reference": "Patient/p-x"})
    found = prepare(export(patient, whole, part, written))
    assert (found.stays["x"]["label"], found.notes["in-part"]["admission_id"], len(found.stays)) == (1, "x", 7)


def test_events_are_read_unless_retracted(export):
    def lab(name, status):
        own = {"resourceType": "Observation", "id": name, "status": status, "code": {"text": name}}
        return own | OF_S0 | {"effectiveDateTime": instant(hour(2)), "valueQuantity": {"value": 4.1, "unit": "mmol/L"}}

    order = {"resourceType": "MedicationRequest", "id": "m", "status": "active", "intent": "order", **OF_S0}
    order |= {"authoredOn": instant(hour(3)), "medicationReference": {"reference": "Medication/d"}}
    drug = {"resourceType": "Medication", "id": "d", "code": {"text": "Heparin"}}
    allergy = {"resourceType": "AllergyIntolerance", "id": "a", "code": {"text": "Penicillin"}}
    allergy |= {"patient": OF_S0["subject"], "recordedDate": "2140-01-01"}
    data = export(lab("Potassium", "final"), lab("Sodium", "entered-in-error"), order, drug, allergy)
    events = [row for block in open_source(Location.of(data)).events() for row in block.to_pylist()]
    assert {(row["admission_id"], row["variable"], row["value"], row["time"]) for row in events} == {
        ("s0", "Potassium", "4.1", hour(2)),
        ("s0", "Heparin", None, hour(3)),
        ("s0", "Allergy", "Penicillin", hour(0)),
    }


def test_syntheas_export_is_prepared_and_traced(prepare, clinray_without_ray, open_data, tmp_path):
    data = open_data / "fhir-synthea"
    with gzip.open(data / "Encounter.000.ndjson.gz") as stream:
        encounters = [json.loads(line) for line in stream]
    labels = [{"stay_id": own["id"], "label": own["class"]["code"] == "EMER"} for own in encounters]
    asked = ["--labels", write_csv(tmp_path / "labels.csv", labels), "--task", "label", "--window-hours", "all"]
    found = prepare(data, *asked)
    assert len(found.notes) == len(found.stays) == 1215
    assert all(isinstance(row["time"], datetime) for row in found.notes.values())
    chosen = list(found.notes.values())[:5]
    drafts = write_csv(tmp_path / "drafts.csv", [{k: row[k] for k in ("admission_id", "text")} for row in chosen])
    links = rows(clinray_without_ray("provenance", "--data", data, "--summaries", drafts), "matches")
    assert {link["source_note_id"] for link in links} >= {row["note_id"] for row in chosen}


def test_text_that_was_changed_or_signed_late_is_not_read_early(prepare, export):
    late = instant(hour(90))
    corrected = {"resourceType": "DiagnosticReport", "id": "r", "status": "corrected", "issued": late, **OF_S0}
    signing = [
        {"url": "http://hl7.org/fhir/us/core/StructureDefinition/us-core-authentication-time", "valueDateTime": late}
    ]
    parts = [{"attachment": attachment(text)} for text in ("Findings", "Impression")]
    found = prepare(
        export(
            corrected | {"presentedForm": [attachment("text twin")]},
            document(note("twin", "s0")),
            document(note("amended", "s0"), docStatus="amended", meta={"lastUpdated": late}),
            document(note("untimed", "s0"), docStatus="amended"),
            document(note("signed", "s0"), extension=signing),
            document(note("parts", "s0"), content=[*parts, {"attachment": attachment("<p>Both</p>", "text/html")}]),
        )
    )
    assert further(found) == {"parts": "Findings\n\nImpression"}


@pytest.mark.parametrize(
    ("end", "death", "label"),
    [("30T20:00", "31T15:00:00-05:00", 0), ("30T20:00", "31", 0), ("30T10:00", "30T22:00:00-05:00", 1)],
)
def test_the_last_day_of_a_stay_is_the_hospitals(prepare, export, end, death, label):
    period = {"start": "2150-03-20T05:00:00-05:00", "end": f"2150-03-{end}:00-05:00"}
    patient = {"resourceType": "Patient", "id": "p-x", "deceasedDateTime": f"2150-03-{death}"}
    data = export(patient, encounter(stay("x"), period=period, hospitalization={}), document(note("n", "x")))
    assert prepare(data).stays["x"]["label"] == label


def test_a_note_in_several_binaries_is_read_whole(prepare, export):
    binaries = [{"resourceType": "Binary", "id": name, **attachment(name)} for name in ("Impression", "Findings")]
    parts = [{"attachment": {"contentType": "text/plain", "url": f"Binary/{own['id']}"}} for own in binaries[::-1]]
    found = prepare(export(document(note("parts", "s0"), content=parts), *binaries))
    assert further(found) == {"parts": "Findings\n\nImpression"}
