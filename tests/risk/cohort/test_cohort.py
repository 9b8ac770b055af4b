import shutil
from collections import Counter

import pytest

from clinray.errors import InputError
from clinray.options.risk import TrainOptions
from clinray.pipelines.risk.experiment import begin_experiment
from clinray.pipelines.runtime.job import Launch
from clinray.risk.learning import fit_features, train_model
from clinray.risk.outcomes.classes import Classes
from tests.tables import hour, note, read_csv, stay, write_csv, write_tables


def one_note_each(folder, stays):
    return write_tables(
        folder, stays=stays, notes=[note(s["stay_id"], s.get("admission_id") or s["stay_id"]) for s in stays]
    )


def test_each_rule_drops_and_counts_its_stays(prepare, tmp_path):
    stays = [
        stay("kept", age=18, end=hour(48)),
        stay("dies-later", label=1, death_time=hour(49)),
        stay("moved", transferred="yes"),
        stay("first", admission_id="twice"),
        stay("second", admission_id="twice"),
        stay("child", age=17.9),
        stay("undated", start=None),
        stay("short", end=hour(47.9)),
        stay("dead", label=1, death_time=hour(48), end=hour(50)),
        stay("unknown", label=None),
    ]
    data = one_note_each(tmp_path / "d", stays)
    write_csv(data / "stays.csv", [*stays, stay("silent")])
    prepared = prepare(data)
    assert set(prepared.stays) == {"kept", "dies-later"}
    assert list(prepared.dropped.items()) == [
        ("Transferred between wards or units", 1),
        ("Not the only stay of its admission", 2),
        ("Younger than 18", 1),
        ("No start or prediction time", 1),
        ("Ended before the window did", 1),
        ("Died within the window", 1),
        ("Outcome unknown", 1),
        ("No notes within the window", 1),
    ]


def test_an_outcome_known_within_the_window_is_dropped_for_own_labels_too(prepare, tmp_path):
    data = one_note_each(
        tmp_path / "d", [stay("kept", age=3), stay("short", end=hour(5)), stay("dead", death_time=hour(5))]
    )
    assert set(prepare(data, "--task", "label").stays) == {"kept"}


def test_without_a_label_the_time_of_death_is_the_outcome(prepare, tmp_path):
    stays = [
        {"stay_id": s, "patient_id": s, "start": hour(0), "death_time": t}
        for s, t in {"a": hour(99), "b": None}.items()
    ]
    assert {name: s["label"] for name, s in prepare(one_note_each(tmp_path / "d", stays)).stays.items()} == {
        "a": 1,
        "b": 0,
    }


def test_stays_without_patients_are_refused_until_none_is_said_to_return(prepare, tmp_path):
    data = one_note_each(tmp_path / "d", [{"stay_id": "a", "start": hour(0), "end": hour(99), "label": 1}])
    with pytest.raises(InputError, match="--column patient_id=admission_id"):
        prepare(data)
    assert prepare(data, "--column", "patient_id=admission_id").stays["a"]["patient_id"] == "a"
    write_csv(data / "notes.csv", [note("n", "a", patient_id="007")])
    assert prepare(data).stays["a"]["patient_id"] == "007"


def test_prepared_data_prepares_to_itself(prepare, hospital):
    first = prepare(hospital, "--window-hours", "24")
    second = prepare(first.out, "--seed", "5")
    assert (second.stays, second.notes, second.cohort) == (first.stays, first.notes, first.cohort)
    assert second.cohort["synthetic"]
    with pytest.raises(InputError, match="prepared with --window-hours 24"):
        prepare(first.out, "--window-hours", "48")


@pytest.fixture
def mimic_demo(open_data, tmp_path):
    """The demo's tables, the benchmark's lists, and a made-up note at the start of every stay."""
    folder = tmp_path / "mimic"
    shutil.copytree(
        open_data / "mimic-iii-demo", folder, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns("NOTE*")
    )
    folder.chmod(0o700)
    for name in ("testset.csv", "valset.csv"):
        shutil.copyfile(open_data / "mimic3-benchmarks" / name, folder / name)
    notes = [
        {"ROW_ID": n, "SUBJECT_ID": icu["subject_id"], "HADM_ID": icu["hadm_id"], "CHARTDATE": icu["intime"][:10]}
        | {"CHARTTIME": icu["intime"], "CATEGORY": "Nursing", "TEXT": f"made up, number {n}"}
        for n, icu in enumerate(read_csv(folder / "ICUSTAYS.csv"))
    ]
    write_csv(folder / "NOTEEVENTS.csv", notes)
    return folder


def test_the_mimic_demo_gives_the_benchmarks_cohort(prepare, mimic_demo):
    prepared = prepare(mimic_demo)
    assert [step["left"] for step in prepared.cohort["flow"]] == [136, 126, 115, 114, 57]
    assert sum(stay["label"] for stay in prepared.stays.values()) == 17
    assert Counter(stay["split"] for stay in prepared.stays.values()) == {"train": 41, "val": 5, "test": 11}
    assert "testset.csv" in prepared.cohort["split"]
    assert max(stay["age"] for stay in prepared.stays.values()) == 90

    paper = prepare(mimic_demo, "--protocol", "paper")
    assert {s for s in paper.stays if paper.stays[s]["split"] == "test"} == {
        s for s in paper.stays if prepared.stays[s]["split"] == "test"
    }
    assert 8 <= paper.cohort["splits"]["val"] <= 11


def test_the_mimic_demos_kidney_injuries_are_those_worked_out_here(prepare, mimic_demo):
    import pandas as pd

    labs = pd.read_csv(mimic_demo / "LABEVENTS.csv.gz", parse_dates=["charttime"]).query(
        "itemid == 50912 and valuenum > 0"
    )
    visits = pd.read_csv(mimic_demo / "ADMISSIONS.csv", index_col="hadm_id", parse_dates=["admittime", "dischtime"])
    prepared = prepare(mimic_demo, "--task", "aki")
    for row in prepared.stays.values():
        admitted, discharged = visits.loc[int(row["admission_id"]), ["admittime", "dischtime"]]
        nearby = labs.charttime.between(admitted - pd.Timedelta(days=7), discharged)
        own = labs[(labs.hadm_id == int(row["admission_id"])) | (nearby & (labs.subject_id == int(row["patient_id"])))]
        levels = [
            ((lab.charttime - row["start"]).total_seconds() / 3600, round(lab.valuenum * 10))
            for lab in own.itertuples()
        ]
        onsets = [
            t
            for t, v in levels
            for s, u in levels
            if (0 < t - s <= 48 and v - u >= 3) or (0 < t - s <= 168 and 2 * v >= 3 * u)
        ]
        assert min(onsets, default=99) > 24
        assert row["label"] == (min(onsets, default=99) <= 72)
    assert {row["label"] for row in prepared.stays.values()} == {0, 1}
    assert prepared.dropped["Already had the outcome within the window"] > 0


def test_the_eicu_demo_gives_its_cohort_and_nothing_that_reveals_the_outcome(prepare, open_data):
    prepared = prepare(open_data / "eicu-demo", "--window-hours", "24")
    assert (len(prepared.stays), sum(stay["label"] for stay in prepared.stays.values())) == (1246, 102)
    assert {note["category"] for note in prepared.notes.values()}.isdisjoint({"carePlanEOL", "apachePatientResult"})
    assert all(
        note["time"] <= prepared.stays[note["admission_id"]]["prediction_time"] for note in prepared.notes.values()
    )


def test_the_structured_lstm_reads_the_mimic_demos_events_up_to_the_window_only(
    clinray_without_ray, mimic_demo, tmp_path
):
    options = TrainOptions(data=str(mimic_demo), out=str(tmp_path / "out"), model="structured-lstm")
    with Launch("train", options) as launch:
        experiment = begin_experiment(launch, options, options.lineup())
        corpus = experiment.design.corpus
        experiment.job.finish([])
    events = corpus.events.as_table(corpus.stays).to_pandas()
    assert 47 < corpus.events.hours.max() <= 48
    assert events.query("variable == 'Heart Rate'").stay_id.nunique() >= 55
    train, val, test = (corpus.take(corpus.stays["split"].to_numpy() == side) for side in ("train", "val", "test"))
    settings = options.lineup()[options.model].model_copy(update={"epochs": 3})
    model = train_model(
        options.model, settings, fit_features(options.model, settings, train, 0), train, val, Classes([0, 1]), 0
    )
    assert len(set(model.predictions(test)["probability"].to_pylist())) == 11
