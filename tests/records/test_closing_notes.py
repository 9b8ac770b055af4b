import pyarrow as pa
import pytest

from clinray.records.closing_notes.categories import has_closing_category
from clinray.records.closing_notes.deaths import records_death
from clinray.records.closing_notes.summaries import reads_as_summary
from clinray.records.schema import is_summary


def test_categories():
    summaries = ["Disch Sum", "Discharge/Transfer Summary", "Hospital Course", "LOINC 18842-5", "Discharge Letter"]
    summaries += ["Deceased Patient Summary", "DISCHARGE", "DischargeSummary"]
    first_hand = ["Expiration", "Death Certificate", "Nursing Discharge Note", "Autopsy", "Verification of death"]
    others = ["Discharge planning note", "Transfer Summary", "CDC summary", "Expiratory flow", "Nursing"]
    categories = pa.chunked_array([summaries + first_hand + others])
    assert categories.filter(is_summary(categories)).to_pylist() == summaries
    assert categories.filter(has_closing_category(categories)).to_pylist() == summaries + first_hand


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("St Elsewhere\n** PHYSICIAN DISCHARGE SUMMARY **\nShe did well.", True),
        ("## Hospital course\nTreated.\n## Medications on discharge\nNone", True),
        ("Brief Hospital Course: Given antibiotics for three days and improved. She was discharged home.", True),
        ("Per outside discharge summary: EF 20%.", False),
        ("Hospital course: day 3 on the ventilator.\nDisposition: ICU", False),
        ("Ward round.\nDischarge meds: aspirin.\nDischarge instructions: given.", False),
    ],
)
def test_summaries(text, expected):
    assert reads_as_summary(pa.chunked_array([[text]])).tolist() == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Family at bedside. The patient\npassed away peacefully.", True),
        ("No pulse. Time of death: 03:12.", True),
        ("Asystole, pronounced dead by the resident.", True),
        ("Disposition: Expired", True),
        ("Body taken to the mortuary.", True),
        ("Her mother died at 0400 and was pronounced dead at home.", False),
        ("Family to be called if pt expired overnight.", False),
        ("Pt expired tidal volume 400.", False),
        ("High risk of death discussed. Dead space is raised.", False),
    ],
)
def test_deaths(text, expected):
    assert records_death(pa.chunked_array([[text]])).tolist() == [expected]
