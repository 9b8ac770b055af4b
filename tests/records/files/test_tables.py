"""A file as people really save it reads as the clean one does, or the message names the cause."""

import csv
import gzip
import io
import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinray.errors import InputError
from clinray.records.files import formats, values
from clinray.records.files.options import ReadOptions
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Reader, find_table

ROWS = [
    {"note_id": "007", "time": datetime(2024, 3, 25, 13, 5), "text": 'Zoë said "5; maybe 6",\nthen slept. 頭痛'},
    {"note_id": "8", "time": None, "text": "NA"},
]


def saved(header=("note_id", "time", "text"), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n"} | dialect).writerows([header, *(row.values() for row in ROWS)])
    return stream.getvalue()


def read(file, content=None, **reading):
    if content is not None:
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    reader = Reader(ReadOptions(**reading))
    table = reader.open(Location.of(file), {"note_id": KEY, "text": values.texts}, {"time": reader.time}, is_users=True)
    return table.read().to_pylist()


VARIANTS = {
    "clean": saved(),
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "pipes": saved(delimiter="|"),
    "crlf": saved(lineterminator="\r\n"),
    "all-quoted": saved(quoting=csv.QUOTE_ALL),
    "byte-order-mark": "\ufeff" + saved(quoting=csv.QUOTE_ALL),
    "header-spelling": saved([" Note ID", "TIME ", "Text"]),
    "title": "Notes, exported on Monday\n\n" + saved(delimiter=";"),
    "title-padded-by-a-spreadsheet": "Notes,,\n,,\n" + saved(),
    "separator-hint": "sep=;\n" + saved(delimiter=";"),
    "empty-rows": saved().replace("\n8,", "\n\n,,\n  \n8,") + "\n\n,,\n",
    "no-last-line-break": saved().rstrip("\n"),
    "missing-spelled-out": saved().replace("8,,", "8,NULL,"),
    "id-through-pandas": saved().replace("\n8,", "\n8.0,"),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_csv_as_people_save_it(tmp_path, content):
    assert read(tmp_path / "notes.csv", content) == ROWS


def test_every_format_gives_the_same_rows(tmp_path):
    assert read(tmp_path / "notes.csv.gz", gzip.compress(saved().encode())) == ROWS
    lines = [json.dumps(row | {"note_id": note_id}, default=str) for row, note_id in zip(ROWS, ["007", 8], strict=True)]
    assert read(tmp_path / "notes.jsonl", "\ufeff" + "\r\n\r\n".join(lines)) == ROWS
    (parts := tmp_path / "notes.parquet").mkdir()
    for number, row in enumerate(ROWS):
        pq.write_table(pa.Table.from_pylist([row]), parts / f"part-{number}.parquet")
    (parts / "_SUCCESS").touch()
    assert read(parts) == ROWS


@pytest.mark.parametrize("encoding", ["utf-16-le", "gb18030"])
def test_another_encoding_is_named_and_never_guessed(tmp_path, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path / "notes.csv", saved().encode(encoding))
    assert read(tmp_path / "notes.csv", encoding=encoding) == ROWS


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_says_what_it_is_by_its_mark(tmp_path, encoding):
    assert read(tmp_path / "notes.csv", ("\ufeff" + saved()).encode(encoding)) == ROWS


@pytest.mark.parametrize("separator", "\t|,")
def test_a_note_that_opens_with_a_quote_swallows_no_rows(tmp_path, separator):
    rows = [
        "note_id,time,text",
        '1,2024-03-01 09:00,"SECRET per pt',
        "2,2024-03-02 10:00,Died",
        "3,2024-03-02 11:00,5'10\"",
    ]
    content = "\n".join(rows).replace(",", separator)
    with pytest.raises(InputError, match=r"row 2 opens a quote.*--no-quoting"):
        read(tmp_path / "notes.tsv", content)
    assert [row["text"] for row in read(tmp_path / "notes.tsv", no_quoting=True)] == [
        '"SECRET per pt',
        "Died",
        "5'10\"",
    ]


def test_a_table_within_a_note_is_not_taken_for_swallowed_rows(tmp_path):
    text = "Labs\nNa\t140\tnormal\nK\t4.1\tnormal"
    assert read(tmp_path / "n.tsv", f'note_id\ttime\ttext\n1\t2024-03-01 09:00\t"{text}"\n')[0]["text"] == text


def test_a_later_block_can_settle_whether_days_come_first(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_BYTES", 256)
    rows = read(tmp_path / "n.csv", "note_id,time,text\n" + "1,01/02/2024,a\n" * 99 + "2,25/03/2024,b\n")
    assert rows[0]["time"] == datetime(2024, 2, 1)


def test_ids_that_a_float_has_rounded_are_refused(tmp_path):
    pq.write_table(pa.table({"note_id": [2.0**60], "text": ["a"]}), tmp_path / "notes.parquet")
    with pytest.raises(InputError, match="stored as a float"):
        read(tmp_path / "notes.parquet")


def test_columns_are_mapped_even_over_a_column_of_our_name(tmp_path):
    assert read(tmp_path / "n.csv", "ID,text,Note Body\n1,no,yes\n", column=["note_id=id", "text=note body"]) == [
        {"note_id": "1", "text": "yes", "time": None}
    ]


FILLER = "1,,filler\n" * 5000
FAULTS = {
    "note_id,time\n1,SECRET\n": "has no column text.*--column text=",
    "1,SECRET,x\n2,y,z\n": "has no column note_id",
    "": "is empty",
    "note_id,text,Text\n1,SECRET,b\n": "two columns called text",
    "note_id,time,text\n1,,a\n2,,SECRET, unquoted\n": "row 3 has 4 cells where the header has 3",
    "note_id,time,text\n1,,a\n2,SECRET,b\n": "row 3, column time: not a readable time",
    "note_id,time,text\n,,SECRET\n": "row 2, column note_id: empty",
    "note_id,time,text\n1.23457E+11,,SECRET\n": "scientific notation",
    "note_id;time;text\n9,87654e+12;;SECRET\n": "scientific notation; export",
    'note_id,time,text\n1,,fine\n2,,"SECRET is cut sho': "cut short",
    f"note_id,time,text\n{FILLER}2,,SECRET\udce9\n": "not utf-8 text",
}


@pytest.mark.parametrize(("content", "message"), FAULTS.items(), ids=FAULTS.values())
def test_a_fault_is_named_without_quoting_the_row(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(tmp_path / "notes.csv", content.encode(errors="surrogateescape"))
    assert "SECRET" not in str(refusal.value)
    assert refusal.value.__suppress_context__ or refusal.value.__context__ is None


@pytest.mark.parametrize("name", ["notes.csv.gz", "notes.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"{name} is damaged"):
        read(tmp_path / name, gzip.compress((saved() + FILLER).encode())[:-30])


def test_quoted_line_breaks_on_block_boundaries_and_columns_that_start_empty(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_BYTES", 256)
    text = "line\n" * 7
    content = "note_id,time,text\n" + "".join(f'{n},{"2024-01-02 03:04" * (n == 499)},"{text}"\n' for n in range(500))
    rows = read(tmp_path / "notes.csv", content)
    assert [(row["note_id"], row["text"]) for row in rows] == [(str(n), text) for n in range(500)]
    assert rows[-1]["time"] == datetime(2024, 1, 2, 3, 4)


def test_a_large_file_is_streamed_rather_than_held(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_BYTES", 1 << 16)
    (file := tmp_path / "notes.csv").write_text("note_id,text\n" + f"1,{'word ' * 200}\n" * 40_000)
    before = pa.total_allocated_bytes()
    held = [
        pa.total_allocated_bytes() - before for _ in Reader().open(Location.of(file), {"text": values.texts}).blocks()
    ]
    assert max(held) < file.stat().st_size / 4


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(), min_size=1, max_size=8), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]))
def test_any_text_comes_back_as_it_was_written(tmp_path_factory, texts, separator, ending):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("note_id", "text"), *enumerate(texts)])
    assert [row["text"] for row in read(tmp_path_factory.mktemp("t") / "n.csv", stream.getvalue())] == texts


def test_a_table_is_found_in_any_case_but_not_chosen_from_two(tmp_path):
    for name in ("NOTES.CSV", "NOTES.csv.gz", "notes.txt"):
        (tmp_path / name).touch()
    assert find_table(Location.of(tmp_path), "notes").name == "NOTES.CSV"
    (tmp_path / "notes.parquet").touch()
    with pytest.raises(InputError, match="holds both"):
        find_table(Location.of(tmp_path), "notes")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["yes", "No", " Y", None], [1, 0, 1, None]),
        (["True", "FALSE"], [1, 0]),
        (["1", "0", ".", "?", "None", "n/a", "-", "pending"], [1, 0, *[None] * 6]),
        (["yes", "no", "Unknown"], [1, 0, None]),
        (["yes", "no", "maybe"], ["yes", "no", "maybe"]),
        (["died", "home", "unknown", "?"], ["died", "home", None, None]),
        (["+", "-"], ["+", "-"]),
        (["1", "0", "-1", "99", "Still admitted"], [1, 0, None, None, None]),
        (["Y", "N", "N", "in hospital", "9"], [1, 0, 0, None, None]),
        (["Died", "Died", "alive", "expired", "transferred"], ["Died", "Died", "alive", "Died", None]),
        (["died", "home", "Still admitted", "-99"], ["died", "home", None, None]),
        (["0", "1", "2", "999"], [0, 1, 2, None]),
        (["-1", "1"], [-1, 1]),
        (["-2", "-1", "0", "1", "2"], [-2, -1, 0, 1, 2]),
        (["0", "1", "3"], [0, 1, 3]),
        (["1E+00", "0E+00", "1,00E+00", "0.00"], [1, 0, 1, 0]),
        (["1.2E+11", "flu", "cold"], ["1.2E+11", "flu", "cold"]),
        ([True, False], [1, 0]),
        ([1.0, 0.0, float("nan")], [1, 0, None]),
        (["1.0", "0", "2"], [1, 0, 2]),
        (["Se\u0301psis", "Sépsis", "sépsis ", "None"], ["Sépsis", "Sépsis", "Sépsis", "None"]),
    ],
)
def test_labels_in_any_spelling(cells, labels):
    assert values.labels(pa.array(cells)).to_pylist() == labels
