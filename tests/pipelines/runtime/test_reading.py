"""A large file is read in pieces, which must give what the whole does."""

import gzip
import shutil

import pyarrow.csv as pacsv
import pyarrow.parquet as pq
import pytest

from clinray.errors import InputError
from clinray.steps import reading
from tests.tables import write_csv

STAYS = [
    {
        "stay_id": f"a{n}",
        "admission_id": f"a{n}",
        "patient_id": f"p{n}",
        "start": "2100-01-01 08:00",
        "end": "2100-01-09 08:00",
        "label": n % 2,
    }
    for n in range(40)
]
ROWS_IN_A_NOTE = "".join(f"x{n},a1,Nursing,2100-01-01 09:00,pasted\n" for n in range(400))


def notes(text):
    about = {"category": "Nursing", "time": "2100-01-01 09:00"}
    return [{"note_id": f"n{n}", "admission_id": f"a{n % 40}", **about, "text": text(n)} for n in range(600)]


def plain(number):
    return f'Note {number} says "stable", pulse {number}.\nSecond line, é.'


@pytest.fixture
def pieces(monkeypatch):
    """Makes pieces small from the first call on, and returns how many each reading has had."""
    counts, cut = [], reading._pieces

    def counted(*arguments):
        counts.append(len(found := cut(*arguments)))
        return found

    def begin():
        monkeypatch.setattr(reading, "_PIECE_BYTES", 6000)
        monkeypatch.setattr(reading, "_pieces", counted)
        return counts

    return begin


def export(folder, rows, form="csv"):
    folder.mkdir()
    write_csv(folder / "stays.csv", STAYS)
    write_csv(file := folder / "notes.csv", rows)
    if form == "csv.gz":
        with file.open("rb") as whole, gzip.open(folder / "notes.csv.gz", "wb", compresslevel=0) as packed:
            shutil.copyfileobj(whole, packed)
    elif form == "parquet":
        table = pacsv.read_csv(file, parse_options=pacsv.ParseOptions(newlines_in_values=True))
        pq.write_table(table, folder / "notes.parquet", row_group_size=50)
    if form != "csv":
        file.unlink()
    return folder


@pytest.mark.parametrize("form", ["csv", "csv.gz", "parquet"])
def test_pieces_give_what_the_whole_does(prepare, pieces, tmp_path, form):
    whole, counts = prepare(export(tmp_path / "whole", notes(plain))), pieces()
    cut = prepare(export(tmp_path / "cut", notes(plain), form))
    assert counts[0] > 4
    assert (len(cut.notes), cut.notes, cut.stays) == (600, whole.notes, whole.stays)


def test_a_note_that_holds_what_looks_like_rows_is_not_cut(prepare, pieces, tmp_path):
    rows, counts = notes(lambda n: f"Pasted table:\n\n{ROWS_IN_A_NOTE}The end." if n == 300 else plain(n)), pieces()
    found = prepare(export(tmp_path / "export", rows)).notes
    assert counts[0] > 4
    assert {note_id: note["text"] for note_id, note in found.items()} == {row["note_id"]: row["text"] for row in rows}


def test_a_fault_in_a_late_piece_is_told_by_its_row_in_the_file(prepare, pieces, tmp_path):
    rows, _ = notes(plain), pieces()
    rows[554]["time"] = "soon"
    with pytest.raises(InputError, match="row 556"):
        prepare(export(tmp_path / "export", rows))


def test_an_id_that_two_pieces_have_is_refused(prepare, pieces, tmp_path):
    rows, _ = notes(plain), pieces()
    rows[-1]["note_id"] = rows[0]["note_id"]
    with pytest.raises(InputError, match="note_id"):
        prepare(export(tmp_path / "export", rows))
