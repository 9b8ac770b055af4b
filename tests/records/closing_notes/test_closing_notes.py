import zlib
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import yaml

from clinray.records.closing_notes.categories import has_closing_category
from clinray.records.closing_notes.deaths import records_death
from clinray.records.closing_notes.summaries import reads_as_summary
from clinray.records.schema import is_summary

EXAMPLES = yaml.safe_load(Path(__file__).with_name("examples.yaml").read_text("utf-8"))


def test_categories():
    summaries = ["Disch Sum", "Discharge/Transfer Summary", "Hospital Course", "LOINC 18842-5", "Discharge Letter"]
    summaries += ["Deceased Patient Summary", "DISCHARGE", "DischargeSummary", "Dschg Summ", "Dchg Smry", "AVS"]
    summaries += ["Transfer Summary", "After Visit Summary", "Summary of Hospitalization", "eDischarge"]
    first_hand = ["Expiration", "Death Certificate", "Nursing Discharge Note", "Autopsy", "Verification of death"]
    first_hand += ["Mortality Note", "Decedent Care"]
    others = ["Discharge planning note", "Outside Transfer Summary", "CDC summary", "Expiratory flow", "Nursing"]
    others += ["Mortality Risk Note", "Transfer Note", "Shift Summary", "DIC note", "Disc report"]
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


@pytest.mark.parametrize(("kind", "rule"), [("deaths", records_death), ("summaries", reads_as_summary)])
def test_many_ways_of_writing_one_and_of_seeming_to(kind, rule):
    closing, others = (pa.chunked_array([EXAMPLES[name]]) for name in (kind, f"not_{kind}"))
    assert closing.filter(~rule(closing)).to_pylist() == []
    assert others.filter(rule(others)).to_pylist() == []


@pytest.mark.parametrize("line_break", ["\r\n", "<br>", "<BR />", "</p><p>", "\\n", "\\.br\\", "~", " ", "&#10;"])
def test_a_summary_is_one_whatever_became_of_its_line_breaks(line_break):
    lines = ["Ward 3", "Hospital Course", "Treated for flu", "Discharge Medications", "Oseltamivir"]
    assert reads_as_summary(pa.chunked_array([[line_break.join(lines), line_break.join(lines[:3])]])).tolist() == [
        True,
        False,
    ]


def test_the_half_of_mtsamples_that_was_set_aside(open_data):
    rows = pd.read_csv(open_data / "mtsamples/mtsamples.csv.gz").dropna(subset="transcription")
    rows = rows[[zlib.crc32(text.encode()) % 2 == 1 for text in rows.transcription]]
    filed = rows.medical_specialty.str.contains("Discharge Summary").groupby(rows.transcription).any()
    texts = pa.chunked_array([list(filed.index)])
    found = reads_as_summary(texts)
    assert (filed.sum(), found[filed].sum(), found[~filed].sum(), records_death(texts).sum()) == (50, 45, 4, 6)
