"""The same notes in each form that a hospital may export them in."""

import gzip
import html
import json
import shutil
import zipfile

import openpyxl
import pytest

import clinray
from clinray.errors import InputError
from clinray.records.files import archives, attached
from tests.fhir import as_resources, write_bulk, write_bundles
from tests.tables import hour, note, rows, stay, write_csv, write_tables

STAYS = [stay(f"s{n}", label=n % 2) for n in range(6)]
TEXTS = ["Sepsis & AKI.\nK < 3.5, replete.\nCafé au lait spots {old}.", "BP 90/60\nPlan: wean <2 mcg, then stop"]
NOTES = [
    note(f"n{n}x{hours}", f"s{n}", hours, text=f"Bed {n}. {TEXTS[n % 2]}") for n in range(6) for hours in (2, 30, 90)
]


def rtf(text):
    text = text.replace("{", r"\{").replace("}", r"\}").replace("é", r"\'e9").replace("\n", "\\par\n")
    return r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}{\*\generator Riched20;}\f0\fs20 " + text + "}"


def web_page(text):
    body = "".join(f"<div><span>{html.escape(line)}</span></div>" for line in text.split("\n"))
    return f"<html><head><title>Chart</title><style>p {{color: red}}</style></head><body>{body}</body></html>"


def retyped(change):
    return lambda folder: write_tables(folder, stays=STAYS, notes=[r | {"text": change(r["text"])} for r in NOTES])


def retimed(form):
    def change(table):
        return [{k: v.strftime(form).upper() if hasattr(v, "hour") else v for k, v in row.items()} for row in table]

    return lambda folder: write_tables(folder, stays=change(STAYS), notes=change(NOTES))


def workbook(file, table):
    (book := openpyxl.Workbook()).active.append(list(table[0]))
    for row in table:
        book.active.append(list(row.values()))
    book.save(file)
    return file


def workbooks(folder):
    workbook(folder / "notes.xlsx", NOTES), workbook(folder / "stays.xlsx", STAYS)
    return folder


def arrays(folder):
    for name, table in {"notes": NOTES, "stays": STAYS}.items():
        (folder / f"{name}.json").write_text(json.dumps(table, default=str, indent=2))
    return folder


def utf16(folder):
    for file in write_tables(folder, stays=STAYS, notes=NOTES).iterdir():
        file.write_bytes(file.read_bytes().decode().encode("utf-16"))
    return folder


def text_files(folder):
    (folder / "texts").mkdir()
    for row in NOTES:
        (folder / "texts" / f"{row['note_id']}.txt").write_text(row["text"], "utf-8")
    return write_tables(folder, stays=STAYS, notes=[{k: v for k, v in r.items() if k != "text"} for r in NOTES])


def zipped(write):
    return lambda folder: shutil.make_archive(folder, "zip", folder.parent, write(folder).name)


FORMS = {
    "rtf": retyped(rtf),
    "html": retyped(web_page),
    "hl7": retyped(lambda text: text.replace("&", "\\T\\").replace("\n", "\\.br\\")),
    "escaped": retyped(lambda text: text.replace("\n", "\\n")),
    "xlsx": workbooks,
    "json": arrays,
    "utf-16": utf16,
    "files": text_files,
    "zip": zipped(retyped(str)),
    "zip of files": zipped(text_files),
    "oracle": retimed("%d-%b-%Y %I.%M.%S.000000 %p"),
    "sas": retimed("%d%b%Y:%H:%M:%S"),
    "hl7 times": retimed("%Y%m%d%H%M%S"),
    "fhir": lambda folder: write_bulk(folder, as_resources(STAYS, NOTES)),
    "fhir gzipped": lambda folder: write_bulk(folder, as_resources(STAYS, NOTES), gzip.open),
    "fhir zipped": zipped(lambda folder: write_bulk(folder, as_resources(STAYS, NOTES))),
    "bundles": lambda folder: write_bundles(folder, as_resources(STAYS, NOTES)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_cohort_and_text_of_a_clean_csv(prepare, tmp_path, form):
    def essence(found):
        kept = ("patient_id", "start", "end", "prediction_time", "label")
        return {name: [row[key] for key in kept] for name, row in found.stays.items()}, found.notes

    (tmp_path / "export").mkdir()
    clean = prepare(write_tables(tmp_path / "clean", stays=STAYS, notes=NOTES))
    assert len(clean.notes) == 12
    assert clean.notes["n0x2"]["text"] == NOTES[0]["text"]
    assert essence(prepare(FORMS[form](tmp_path / "export"))) == essence(clean)


@pytest.mark.parametrize("text", ["K < 3.5 and Na > 150", "BP <90 or <b 60> call", r"See C:\notes\new", "a<b, c>d"])
def test_plain_notes_are_left_alone(text):
    assert clinray.plain_text(text) == text


def test_labels_come_in_the_same_forms(prepare, tmp_path):
    labels = workbook(tmp_path / "labels.xlsx", [{"stay_id": f"s{n}", "label": int(n < 2)} for n in range(6)])
    found = prepare(write_tables(tmp_path / "export", stays=STAYS, notes=NOTES), "--labels", labels)
    assert [row["label"] for row in found.stays.values()] == [1, 1, 0, 0, 0, 0]


def test_offsets_refer_to_the_plain_text_that_the_job_writes(clinray_without_ray, tmp_path):
    said = "Vancomycin was started for the cellulitis of the left leg."
    data = write_tables(tmp_path / "export", notes=[note("n", "s0", text=rtf(f"Seen today.\n{said}"))])
    drafts = workbook(
        tmp_path / "drafts.xlsx", [{"admission_id": "s0", "id": "d", "text": web_page(f"Course\n{said}")}]
    )
    out = clinray_without_ray("provenance", "--data", data, "--summaries", drafts)
    texts, (link,) = {row["note_id"]: row["text"] for row in rows(out, "plain_notes")}, rows(out, "matches")
    assert texts["n"][link["source_start"] : link["source_end"]].rstrip(".") == said.rstrip(".")
    assert texts["d"][link["summary_start"] : link["summary_end"]].rstrip(".") == said.rstrip(".")


def test_the_revision_that_stood_at_the_prediction_time_is_read(prepare, tmp_path):
    versions = {2: "first thoughts", 20: "second thoughts", 70: "with hindsight"}
    notes = [note("r", "s0", 2, text=text, saved=hour(hours)) for hours, text in versions.items()]
    data = write_tables(tmp_path / "export", stays=STAYS, notes=[*notes, *(r | {"saved": r["time"]} for r in NOTES)])
    with pytest.raises(InputError, match="--column revision=NAME"):
        prepare(data)
    found = prepare(data, "--column", "revision=saved")
    assert [row["text"] for name, row in found.notes.items() if name.startswith("r")] == ["second thoughts"]


def test_a_numbered_revision_with_no_time_of_its_own_may_hold_hindsight(prepare, tmp_path):
    notes = [note("r", "s0", 2, text=text, revision=n) for n, text in enumerate(["as written", "amended"], 1)]
    found = prepare(write_tables(tmp_path / "export", stays=STAYS, notes=[*notes, *NOTES]))
    assert [row["text"] for name, row in found.notes.items() if name.startswith("r")] == ["as written"]


def test_an_archive_that_unpacks_to_too_much_is_refused_unread(prepare, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_HARMLESS", 1000)
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes.csv", " " * 1_000_000)
    with pytest.raises(InputError, match="200 times its own size"):
        prepare(tmp_path / "export.zip")


def test_a_notes_file_must_be_small_and_within_the_folder(prepare, tmp_path, monkeypatch):
    (tmp_path / "export").mkdir()
    (tmp_path / "outside.txt").write_text("not for reading")
    data = text_files(tmp_path / "export")
    with monkeypatch.context() as patched:
        patched.setattr(attached, "ATTACHMENT_BYTES", 10)
        with pytest.raises(InputError, match="which is the most"):
            prepare(data)
    write_csv(data / "notes.csv", [{"note_id": "n", "admission_id": "s0", "time": hour(1), "file": "../outside.txt"}])
    with pytest.raises(InputError, match="within this table's folder"):
        prepare(data)


FONTS = r"{\rtf1\ansi{\fonttbl{\f0\fcharset0 Arial;}{\f1\froman\fcharset2 Symbol;}{\f2\fcharset2 Wingdings;}}"
BOX = r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres%d}}}{\fldrslt}}"


@pytest.mark.parametrize(
    ("stored", "seen"),
    [
        (FONTS + r"50 {\f1 m}g, K \f1\'b3\f0  5 m}", "50 µg, K ≥ 5 m"),
        (FONTS + r"50 {\f1\u-3987\'6d}g}", "50 µg"),
        (FONTS + r'50 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt}}g}', "50 µg"),
        ('<p>50 <span style="font-family: Symbol">m</span>g</p>', "50 µg"),
        (FONTS + r"Has {\strike no }pain, {\deleted left}{\revised right} leg}", "Has pain, right leg"),
        ("<p>Has <s>no </s>pain</p>", "Has pain"),
        (FONTS + r"12 x10{\super 9}/L on the 3{\super rd}}", "12 x10^9/L on the 3rd"),
        ("<p>10<sup>9</sup>/L</p>", "10^9/L"),
        (FONTS + f"{BOX % 1} DNR {BOX % 0} Full}}", "☒ DNR ☐ Full"),
        ("<p><input type=checkbox checked>DNR <input type=checkbox>Full</p>", "☒ DNR ☐ Full"),
        ("<p>Code <select><option>Full<option selected>DNR</select></p>", "Code DNR"),
        (FONTS + r"First}" + FONTS + "Addendum}ocf_blob", "First\nAddendum"),
        ((FONTS + r"One\par two}").replace("\\", "\\E\\"), "One\ntwo"),
        (r"A\T\P\.sp\5 \XC2B5\g", "A&P\n5 µg"),
        (r"fever\chills\nausea\night sweats", r"fever\chills\nausea\night sweats"),
        ("He typed </script> and <b>.", "He typed </script> and <b>."),
    ],
)
def test_formatting_that_carries_meaning_is_kept(stored, seen):
    assert clinray.plain_text(stored) == seen


@pytest.mark.parametrize(
    "saved", [["20150320120000", "21500321120000", "21500325120000"], ["2150-03-20", "2150-03-21", "2150-03-22 00:00"]]
)
def test_a_time_of_saving_is_never_taken_for_an_earlier_one(prepare, tmp_path, saved):
    notes = [note("r", "s0", 2, text=f"version {n}", revision=time) for n, time in enumerate(saved)]
    found = prepare(write_tables(tmp_path / "export", stays=STAYS, notes=[*notes, *NOTES]))
    assert [row["text"] for name, row in found.notes.items() if name.startswith("r")] == ["version 1"]
