import csv
import json
from collections import defaultdict

import pyarrow.parquet as pq
import pytest

import clinray
from clinray.pipelines.provenance import results, tracer
from clinray.records.hashes import hashes_of, pack
from tests.browser import opened
from tests.tables import metrics, rows

STOCK = "Side rails are up and the call bell is within reach."
HOSTILE = "=cmd </script><img src=x onerror=alert(1)> 😀 $x^$ was typed here."


def write(file, rows):
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def finding(number):
    return f"Radiographs showed a fracture of the left wrist with {number + 10} degrees of angulation."


@pytest.fixture
def ward(tmp_path):
    """Six admissions, whose summaries each copy one finding."""
    notes, matches = [], []
    for n in range(6):
        texts = {
            "Radiology": f"😀 {finding(n)}",
            "Nursing": f"{STOCK} Calm. {finding(n)}",
            "Discharge summary": finding(n),
        }
        for day, (category, text) in enumerate(texts.items(), 1):
            note = {"note_id": f"{n}-{day}", "admission_id": f"a{n}", "patient_id": f"p{n}", "category": category}
            notes.append(note | {"time": f"2100-01-0{day} 08:00", "text": text})
        summary = {
            "admission_id": f"a{n}",
            "summary_note_id": f"{n}-3",
            "summary_start": 0,
            "summary_end": len(finding(n)),
        }
        matches.append(summary | {"source_note_id": f"{n}-1", "source_start": 2, "source_end": 2 + len(finding(n))})
    write(tmp_path / "ward" / "matches.jsonl", matches)
    event = {"admission_id": "a0", "time": "2100-01-02 06:00", "variable": "Sodium", "value": "131", "unit": "mEq/L"}
    write(tmp_path / "ward" / "events.jsonl", [event])
    return write(tmp_path / "ward" / "notes.jsonl", notes).parent


@pytest.fixture
def audited(clinray_without_ray, ward, tmp_path):
    drafts = [{"admission_id": f"a{n}", "group": "faithful", "text": finding(n)} for n in range(3)]
    wrong = f"{HOSTILE} {finding(0).replace('left', 'right')} Sodium 131."
    drafts += [
        {"admission_id": "a0", "group": "=$careless^$", "text": wrong},
        {"admission_id": "absent", "text": "Well."},
    ]
    return clinray_without_ray("provenance", "--data", ward, "--summaries", write(tmp_path / "drafts.jsonl", drafts))


def test_the_job_scores_itself_and_agrees_with_trace(clinray_without_ray, ward):
    out = clinray_without_ray("provenance", "--data", ward)
    found = metrics(out)
    assert (found["link_f1"], found["top_match"]["source"]["exact"], found["flagged_sentences"]) == (1, 100, 0)
    radiology = found["tables"]["predicted"]["by_category"]["Radiology"]
    assert (radiology["count"], radiology["summary_portion"], radiology["levenshtein"]) == (6, 100, 100)
    *notes, summary = map(json.loads, (ward / "notes.jsonl").read_text().splitlines()[:3])
    own = clinray.trace(summary, notes).drop_columns(["summary_text", "source_text"]).to_pylist()
    assert own == [link for link in rows(out, "matches") if link["admission_id"] == "a0"]
    copies = [
        (row["kind"], row["start"], row["source_note_id"]) for row in rows(out, "copies") if row["note_id"] == "0-2"
    ]
    assert copies == [("template", 0, None), ("copied", len(STOCK) + 7, "0-1")]


def test_a_bad_admission_is_skipped_and_its_text_kept_quiet(clinray_without_ray, ward, monkeypatch, capsys):
    def failing(notes, *arguments, real=tracer.trace_admission, **options):
        if notes["admission_id"][0].as_py() == "a2":
            raise ValueError(notes["text"][0].as_py())
        return real(notes, *arguments, **options)

    monkeypatch.setattr(tracer, "trace_admission", failing)
    out = clinray_without_ray("provenance", "--data", ward)
    ((admission, reason),) = (row.values() for row in rows(out, "skipped"))
    said = capsys.readouterr().out
    assert (admission, len(rows(out, "matches"))) == ("a2", 5)
    assert "skipped (see skipped.parquet): 1" in said
    assert "wrist" not in said + reason


def test_chosen_admissions_and_those_that_tuned(clinray_without_ray, ward, tmp_path):
    (tmp_path / "best.yaml").write_text(f"method: dsprov\ntuned_on: '{pack(hashes_of(['a1']))}'")
    out = clinray_without_ray(
        "provenance", "--data", ward, "--config", tmp_path / "best.yaml", "--admissions", "a1,a4,zz"
    )
    assert {link["admission_id"] for link in rows(out, "matches")} == {"a1", "a4"}
    assert metrics(out)["gold"] == {"links": 2, "links_in_data": 2, "links_scored": 1}
    assert metrics(out)["admissions_not_found"] == 1


def test_drafts_replace_the_charts_summaries(audited):
    links, (first, *others) = rows(audited, "matches"), rows(audited, "summaries")
    assert {link["summary_note_id"] for link in links} == {f"draft-{n}" for n in (1, 2, 3, 4)}
    assert {link["source_note_id"] for link in links} == {"0-1", "1-1", "2-1", "event:a0:0"}
    assert [note["text"] for note in rows(audited, "event_notes")] == ["Sodium: 131 mEq/L"]
    assert (first["summary_note_id"], first["laterality"], first["unsupported"]) == ("draft-4", 1, 1)
    assert [summary["flagged"] for summary in others] == [0, 0, 0]
    assert metrics(audited)["drafts_without_a_chart"] == 1
    listed = list(csv.DictReader((audited / "flags.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["reason"], row["source_text"]) for row in listed] == [("unsupported", ""), ("laterality", finding(0))]
    assert (listed[0]["summary_text"], listed[0]["group"]) == (f"'{HOSTILE}", "'=$careless^$")


def test_results_are_the_same_however_few_rows_the_driver_holds(clinray_without_ray, ward, tmp_path, monkeypatch):
    drafts = [
        {"admission_id": f"a{n}", "text": f"{finding(n + 1)} {HOSTILE * (n % 2)} {finding(n).replace('left', 'right')}"}
        for n in range(6)
    ]
    options = ["provenance", "--data", ward, "--summaries", write(tmp_path / "drafts.jsonl", drafts)]
    whole = clinray_without_ray(*options)
    monkeypatch.setattr(results, "_ROWS", 2)
    dealt = clinray_without_ray(*options)
    listed = list(csv.DictReader((dealt / "flags.csv").read_text("utf-8-sig").splitlines()))
    ranks = {row["summary_note_id"]: row["rank"] for row in rows(dealt, "summaries")}
    assert [int(row["rank"]) for row in listed] == sorted(ranks[row["summary_note_id"]] for row in rows(dealt, "flags"))
    assert len({row["rank"] for row in listed}) == 6
    assert (dealt / "flags.csv").read_bytes() == (whole / "flags.csv").read_bytes()
    assert rows(dealt, "flags") == rows(whole, "flags")
    assert pq.ParquetFile(dealt / "flags.parquet").num_row_groups == 2


def test_the_files_keep_the_columns_of_the_first_release(audited):
    spans = "summary_start summary_end source_note_id source_start source_end"
    reasons = "number negation laterality certainty term superseded unsupported"
    released = {
        "matches": f"{spans} score kind",
        "flags": f"{spans} reason summary_words_start summary_words_end source_words_start source_words_end",
        "summaries": f"rank group sources sentences flagged {reasons} words copied edited paraphrased",
    }
    for name, columns in released.items():
        assert {"admission_id", "summary_note_id", *columns.split()} <= rows(audited, name)[0].keys()
    header = "rank,admission_id,summary_note_id,group,reason,finding,summary_text,source_text,source_category,"
    header += "source_note_id,summary_start,summary_end,source_start,source_end"
    assert (audited / "flags.csv").read_text("utf-8-sig").startswith(header)
    assert set(reasons.split()) <= metrics(audited)["flags"].keys()


def test_no_flags_only_links(clinray_without_ray, ward, tmp_path):
    drafts = write(tmp_path / "drafts.jsonl", [{"admission_id": "a0", "text": finding(0).replace("10", "45")}])
    assert len(rows(clinray_without_ray("provenance", "--data", ward, "--summaries", drafts), "flags")) == 1
    out = clinray_without_ray("provenance", "--data", ward, "--summaries", drafts, "--no-flags")
    assert (len(rows(out, "matches")), rows(out, "flags")) == (1, [])
    assert len((out / "flags.csv").read_text().splitlines()) == 1


def test_the_reader_in_chromium(audited, clinray_without_ray, ward, tmp_path):
    with opened(audited / "report.html") as page:

        def current(pane):
            return "".join(page.locator(f"{pane} .current").all_text_contents())

        assert current("#summary-text").endswith("😀 $x^$ was typed here.")
        assert page.locator("#summary-text").text_content().startswith(HOSTILE)
        page.keyboard.press("f")
        assert (current("#source"), page.locator(".differs").all_text_contents()) == (finding(0), ["right", "left"])
        page.locator("#summary-text").get_by_text("Sodium 131").click()
        assert current("#source") == "Sodium: 131 mEq/L"
        page.locator("#detail").evaluate("bar => bar.scrollIntoView()")
        page.keyboard.press("r")
        page.keyboard.press("n")
        page.keyboard.press("a")
        page.get_by_label("Note", exact=True).select_option("0-2")
        page.locator("#source .old").click()
        assert (page.get_by_label("Note", exact=True).input_value(), current("#source")) == ("0-1", finding(0))
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as(gold := tmp_path / "accepted.jsonl")
    out = clinray_without_ray("provenance", "--data", ward, "--summaries", tmp_path / "drafts.jsonl", "--gold", gold)
    assert (metrics(out)["link_f1"], metrics(out)["gold"]["links"]) == (1, 1)


def test_the_authors_annotations_give_the_papers_counts(clinray_without_ray, open_data, tmp_path):
    """MIMIC's notes are not open, so filler of the right length stands in for them. The counts don't depend on it."""
    file, notes = open_data / "dsprov" / "dsprov-annotations.json", defaultdict(int)
    for admission, annotated in json.loads(file.read_text()).items():
        for match in annotated["matches"].values():
            sides = [(annotated["ds_row_id"], "Discharge summary", match["ds"])]
            for row, category, side in sides + [(each["row_id"], each["note_category"], each) for each in match["ant"]]:
                notes[admission, row, category] = max(notes[admission, row, category], side["note_span"]["end"])
    notes[admission, "addendum", "Discharge summary"] = notes["unannotated", "other", "Discharge summary"] = 9
    table = [
        {"admission_id": admission, "note_id": str(row), "category": category, "text": f"w{row}.".ljust(length)}
        for (admission, row, category), length in notes.items()
    ]
    found = metrics(
        clinray_without_ray(
            "provenance", "--data", write(tmp_path / "notes" / "notes.jsonl", table).parent, "--gold", file
        )
    )
    tables = found["tables"]["gold"]
    assert (found["summaries"], tables["corpus"]["matches"], tables["corpus"]["source"]["notes"]) == (51, 569, 240)
    printed = {
        "by_category": "Physician 310, Radiology 148, Echo 48, General 27, Consult 17, Nursing 8, ECG 5, "
        "Nursing/other 3, Rehab Services 2, Case Management 1",
        "by_summary_section": "Hospital course 125, Labs imaging 194, History of present illness 57, "
        "Physical examination 16, Addendum 2, Past medical history 64, Medication history 11, Imaging 1, "
        "Review of systems 1, Social history 15, Major surgical or invasive procedure 7, Family history 9, Default 1, "
        "Chief complaint 26, Discharge diagnosis 1",
        "by_source_section": "Indication 1, Conclusions 33, Findings 78, Technique 1, Impression 54, "
        "Review of systems 2, Wet read 2, Addendum 3, History 2, Hospital course 12, History of present illness 58, "
        "Comparison 8, Labs imaging 10, Assessment and plan 86, Discharge instructions 1",
    }
    for name, counts in printed.items():
        for group, count in (entry.rsplit(" ", 1) for entry in counts.split(", ")):
            assert tables[name][group]["count"] == int(count)


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("--summaries", [{"admission_id": "zz", "text": "Well."}], "no admission in --summaries"),
        ("--summaries", [{"admission_id": "a0", "id": "d", "text": "Well."}] * 2, "repeats"),
        ("--gold", [{"admission_id": "a0"}], "no column summary_note_id"),
        ("--headings", [["not a mapping"]], "headings must be"),
        ("--encoder", [{}], "format"),
    ],
)
def test_refusals(clinray_without_ray, ward, tmp_path, option, content, cause):
    with pytest.raises(clinray.InputError, match=cause):
        clinray_without_ray("provenance", "--data", ward, option, write(tmp_path / "given.jsonl", content))


@pytest.mark.parametrize(
    "voucher",
    [
        {"category": "Dschg Summ"},
        {"text": "Hospital Course<br>Diuresed.<br>Meds on discharge<br>Lasix 40 mg daily."},
        {"category": "Discharge Letter"},
        {"category": "Death Summary"},
        {"category": "Misc", "text": "Hospital course: Diuresed.\nDischarge medications: Lasix 40 mg daily."},
        {"category": "Physician", "patient_id": "another"},
    ],
)
def test_neither_a_summary_nor_another_patients_note_vouches_for_a_draft(clinray_without_ray, tmp_path, voucher):
    chart = {"admission_id": "a", "patient_id": "p", "category": "Physician", "time": "2024-01-13 10:00"}
    notes = [chart | {"note_id": "1", "text": "Furosemide 20 mg daily."}]
    notes.append(chart | {"note_id": "2", "time": "2024-01-13 20:00", "text": "Lasix 40 mg daily."} | voucher)
    (data := tmp_path / "data").mkdir()
    write(data / "notes.jsonl", notes)
    drafts = write(tmp_path / "drafts.jsonl", [{"admission_id": "a", "text": "Lasix 40 mg daily."}])
    out = clinray_without_ray("provenance", "--data", data, "--summaries", drafts)
    assert pq.read_table(out / "flags.parquet")["source_note_id"].to_pylist() == ["1"]
