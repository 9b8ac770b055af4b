import pytest

from clinray.errors import InputError
from tests.tables import hour, note, stay, write_tables

# Creatinine in mg/dL by hour, and the label that KDIGO gives for hours 24 to 72.
CASES = {
    "steady": ({2: 1.0, 30: 1.2, 60: 1.2}, 0),
    "rise-of-exactly-0.3": ({2: 1.1, 30: 1.4}, 1),
    "rise-too-slow": ({2: 1.0, 51: 1.3}, 0),
    "slow-but-half-again": ({-90: 0.8, 20: 1.0, 70: 1.2}, 1),
    "baseline-over-a-week-old": ({-100: 0.8, 20: 1.0, 70: 1.2}, 0),
    "from-the-lowest-not-the-first": ({1: 2.0, 20: 1.0, 40: 1.3}, 1),
    "at-the-horizon": ({30: 1.0, 72: 2.0}, 1),
    "past-the-horizon": ({30: 1.0, 73: 2.0}, 0),
    "falling": ({2: 3.0, 30: 1.0}, 0),
    "already-injured": ({2: 1.0, 24: 1.4, 40: 2.0}, None),
    "never-measured-again": ({2: 1.0}, None),
}


@pytest.mark.parametrize(
    ("unit", "scale"), [("mg/dL", 1), (None, 1), ("mg/L", 10), ("µmol/L", 88.42), ("mmol/L", 0.08842)]
)
def test_kidney_injury_follows_kdigo(prepare, tmp_path, unit, scale):
    events = [
        {"admission_id": name, "time": hour(at), "variable": "creatinine", "value": level * scale, "unit": unit}
        for name, (levels, _) in CASES.items()
        for at, level in levels.items()
    ]
    events.append(events[0] | {"value": "haemolysed"})
    data = write_tables(
        tmp_path / "d", stays=[stay(n) for n in CASES], notes=[note(n, n) for n in CASES], events=events
    )
    prepared = prepare(data, "--task", "aki")
    assert {name: row["label"] for name, row in prepared.stays.items()} == {
        n: y for n, (_, y) in CASES.items() if y is not None
    }
    assert prepared.dropped == {"Already had the outcome within the window": 1, "Outcome unknown": 1}
    assert prepared.cohort["window_hours"] == 24


@pytest.mark.parametrize(("unit", "message"), [(None, "add a unit column"), ("g", "does not know")])
def test_creatinine_in_no_known_unit_is_refused(prepare, tmp_path, unit, message):
    events = [{"admission_id": "a", "time": hour(30), "variable": "Creatinine", "value": 88, "unit": unit}]
    with pytest.raises(InputError, match=message):
        prepare(write_tables(tmp_path / "d", stays=[stay("a")], notes=[note("n", "a")], events=events), "--task", "aki")


def test_kidney_injury_needs_measurements_and_a_window_before_its_horizon(prepare, tmp_path):
    data = write_tables(tmp_path / "d", stays=[stay("a")], notes=[note("n", "a")])
    with pytest.raises(InputError, match="needs measurements"):
        prepare(data, "--task", "aki")
    with pytest.raises(InputError, match="up to hour 72"):
        prepare(data, "--task", "aki", "--window-hours", "72")
