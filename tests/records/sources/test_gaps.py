"""What an export leaves blank, fills with a placeholder, or keeps in a subfolder."""

from datetime import timedelta

import pytest

from clinray.errors import InputError
from tests.tables import START, hour, note, write_csv, write_tables


def export(folder, **times):
    """A stay for each (end, death_time), with no label."""
    stays = [
        {"stay_id": name, "patient_id": name, "start": START, "end": end, "death_time": death}
        for name, (end, death) in times.items()
    ]
    return write_tables(folder / "d", stays=stays, notes=[note(name, name) for name in times])


def labels(prepared):
    return {name: row["label"] for name, row in prepared.stays.items()}


@pytest.mark.parametrize("end", [None, "9999-12-31", "1900-01-01"])
def test_a_stay_that_has_not_ended_has_no_outcome(prepare, tmp_path, end):
    found = prepare(export(tmp_path, dies=(None, hour(99)), lives=(hour(99), None), stays=(end, None)))
    assert (labels(found), found.dropped) == ({"dies": 1, "lives": 0}, {"Outcome unknown": 1})


@pytest.mark.parametrize("never", ["1900-01-01", "9999-12-31", START - timedelta(days=900)])
def test_a_placeholder_is_no_death(prepare, tmp_path, never):
    found = prepare(export(tmp_path, dies=(hour(99), hour(99)), **dict.fromkeys("abc", (hour(99), never))))
    assert labels(found) == {"dies": 1, "a": 0, "b": 0, "c": 0}
    assert list(found.cohort["other"].values()) == [3]


def test_a_death_before_the_stay_is_a_contradiction(prepare, tmp_path):
    found = prepare(export(tmp_path, odd=(hour(99), hour(-90)), lives=(hour(99), None)))
    assert found.dropped == {"Records of death contradict each other": 1}


@pytest.mark.parametrize(("path", "pattern"), [("2024/notes.csv",) * 2, ("more_notes/a.csv", "more_notes")])
def test_notes_in_a_subfolder_are_refused_until_they_are_named(prepare, tmp_path, path, pattern):
    data = export(tmp_path, a=(hour(99), hour(99)))
    write_csv(data / path, [note("later", "a")])
    with pytest.raises(InputError, match=f"would not be read.*--table 'notes=notes.csv' --table 'notes={pattern}'"):
        prepare(data)
    found = prepare(data, "--table", "notes=notes.csv", "--table", f"notes={pattern}")
    assert (set(found.notes), found.cohort["other"]) == ({"a", "later"}, {})


def test_other_files_in_subfolders_are_counted_but_for_a_jobs_results(prepare, clinray_without_ray, tmp_path):
    data = export(tmp_path, a=(hour(99), hour(99)))
    clinray_without_ray("prepare", "--data", data, "--out", data / "runs/first")
    export(data, b=(hour(99), None))
    write_csv(data / "scans/a.txt", [{"text": "Seen."}])
    assert prepare(data).cohort["other"] == {"Files in subfolders, which are not read": 3}
