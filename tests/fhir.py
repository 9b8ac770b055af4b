"""Stays and notes of `tables.py` as FHIR R4 resources."""

import base64
import json
from collections import defaultdict


def instant(time):
    return f"{time.isoformat()}Z"


def encounter(row, **fields):
    return {
        "resourceType": "Encounter",
        "id": row["stay_id"],
        "status": "finished",
        "class": {"code": "IMP"},
        "subject": {"reference": f"Patient/{row['patient_id']}"},
        "period": {"start": instant(row["start"]), "end": instant(row["end"])},
        "hospitalization": {"dischargeDisposition": {"coding": [{"code": "exp" if row["label"] else "home"}]}},
    } | fields


def attachment(text, kind="text/plain"):
    return {"contentType": kind, "data": base64.b64encode(text.encode()).decode()}


def document(row, form=None, **fields):
    return {
        "resourceType": "DocumentReference",
        "id": row["note_id"],
        "status": "current",
        "type": {"text": row["category"]},
        "subject": {"reference": f"Patient/p-{row['admission_id']}"},
        "date": instant(row["time"]),
        "content": [{"attachment": form or attachment(row["text"])}],
        "context": {"encounter": [{"reference": f"Encounter/{row['admission_id']}"}]},
    } | fields


def as_resources(stays, notes):
    patients = [{"resourceType": "Patient", "id": row["patient_id"], "birthDate": "2090-01-01"} for row in stays]
    return [*patients, *map(encounter, stays), *map(document, notes)]


def write_bulk(folder, resources, opener=open):
    folder.mkdir(exist_ok=True)
    lines = defaultdict(str)
    for resource in resources:
        lines[resource["resourceType"]] += json.dumps(resource) + "\n"
    for kind, text in lines.items():
        with opener(folder / f"{kind}.ndjson{'' if opener is open else '.gz'}", "wt") as stream:
            stream.write(text)
    return folder


def write_bundles(folder, resources):
    for number in range(3):
        entries = [{"resource": resource} for resource in resources[number::3]]
        bundle = {"resourceType": "Bundle", "type": "collection", "entry": entries}
        (folder / f"{number}.json").write_text(json.dumps(bundle, indent=1))
    return folder
