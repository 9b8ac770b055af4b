"""python benchmarks/fhir.py FOLDER OUT

`prepare` on a FHIR bulk export, against the same stays and notes as CSV. FOLDER is a hospital that `clinray synthesize`
wrote. Both forms, and the results, go in OUT.
"""

import base64
import json
import sys
from pathlib import Path

import pandas as pd
from scale import job_seconds

from clinray.records.files.storage import Location
from clinray.records.sources.registry import open_source


def write_forms(folder: Path, out: Path) -> None:
    source = open_source(Location.of(folder))
    stays = source.stays().to_pandas().dropna(subset=["start", "end", "label"]).drop_duplicates("admission_id")
    stays = stays.assign(stay_id=stays.admission_id)[["stay_id", "patient_id", "start", "end", "label"]]
    notes = pd.concat(block.to_pandas() for part in source.note_parts for block in source.notes(part))
    notes = notes[notes.admission_id.isin(stays.stay_id)][
        ["note_id", "admission_id", "category", "time", "text"]
    ].dropna()
    for name in ("csv", "fhir"):
        (out / name).mkdir(parents=True)
    stays.to_csv(out / "csv/stays.csv", index=False)
    notes.to_csv(out / "csv/notes.csv", index=False)
    with (out / "fhir/Encounter.ndjson").open("w") as file:
        for stay in stays.itertuples():
            own = {"resourceType": "Encounter", "id": stay.stay_id, "status": "finished", "class": {"code": "IMP"}}
            own["subject"] = {"reference": f"Patient/{stay.patient_id}"}
            own["period"] = {"start": f"{stay.start.isoformat()}Z", "end": f"{stay.end.isoformat()}Z"}
            own["hospitalization"] = {"dischargeDisposition": {"coding": [{"code": "exp" if stay.label else "home"}]}}
            print(json.dumps(own), file=file)
    with (out / "fhir/DocumentReference.ndjson").open("w") as file:
        for note in notes.itertuples():
            own = {"resourceType": "DocumentReference", "id": note.note_id, "status": "current"}
            own |= {"type": {"text": note.category}, "date": f"{note.time.isoformat()}Z"}
            own["context"] = {"encounter": [{"reference": f"Encounter/{note.admission_id}"}]}
            data = base64.b64encode(note.text.encode()).decode()
            print(
                json.dumps(own | {"content": [{"attachment": {"contentType": "text/plain", "data": data}}]}), file=file
            )
    print(f"{len(stays):,} stays and {len(notes):,} notes")


if __name__ == "__main__":
    write_forms(Path(sys.argv[1]), out := Path(sys.argv[2]))
    seconds = [
        job_seconds(form, "prepare", "--data", out / form, "--out", out / f"{form}-out") for form in ("csv", "fhir")
    ]
    print(f"FHIR over CSV: {seconds[1] / seconds[0]:.1f}x")
