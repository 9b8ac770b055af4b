from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest

from clinray.errors import InputError
from clinray.risk.cohort.splits import folds_of, stratified_parts
from tests.tables import hour, note, stay, write_tables


@pytest.fixture
def stays():
    random = np.random.default_rng(0)
    patients, digests = random.integers(0, 700, 1000), random.integers(0, 5000, 1000)
    return pa.table(
        {"patient_id": patients.astype(str), "digest": digests, "label": (random.random(1000) < 0.1).astype(int)}
    )


def test_folds_test_every_stay_once_and_keep_patients_and_twins_together(stays):
    folds = folds_of(stays, 5, seed=0)
    assert (np.sum([split == "test" for split in folds], axis=0) == 1).all()
    for split in folds:
        for column in ("patient_id", "digest"):
            sides = defaultdict(set)
            for key, side in zip(stays[column].to_pylist(), split, strict=True):
                sides[key].add(side)
            assert all(len(found) == 1 for found in sides.values())
        assert Counter(split) == pytest.approx({"train": 640, "val": 160, "test": 200}, abs=12)
    deaths = [stays["label"].to_numpy()[split == "test"].sum() for split in folds]
    assert max(deaths) - min(deaths) <= 1


def test_the_split_follows_the_seed_and_not_the_order_of_rows(stays):
    order = np.random.default_rng(1).permutation(len(stays))
    assert (stratified_parts(stays.take(order), 5, 0, "test") == stratified_parts(stays, 5, 0, "test")[order]).all()
    assert (stratified_parts(stays, 5, 1, "test") != stratified_parts(stays, 5, 0, "test")).mean() > 0.5


def test_stays_with_the_same_words_share_a_side(prepare, tmp_path):
    names = [str(n) for n in range(60)]
    notes = [note(n, n, text=f"Twin {int(n) // 2}" if int(n) % 2 else f"twin\n{int(n) // 2}.") for n in names]
    prepared = prepare(write_tables(tmp_path / "d", stays=[stay(n, label=int(n) % 2) for n in names], notes=notes))
    assert all(prepared.stays[str(n)]["split"] == prepared.stays[str(n + 1)]["split"] for n in range(0, 60, 2))
    assert "at random by patient" in prepared.cohort["split"]


def test_a_given_split_that_shares_a_patient_is_refused(prepare, tmp_path):
    stays = [stay("a", patient_id="p", split="train"), stay("b", patient_id="p", split="test")]
    with pytest.raises(InputError, match="patient on two sides"):
        prepare(write_tables(tmp_path / "d", stays=stays, notes=[note("a", "a"), note("b", "b")]))


def test_a_given_split_is_kept_less_training_twins_of_test_stays_and_gains_validation(prepare, tmp_path):
    stays = [stay(str(n), split="test" if n < 5 else "Train", label=n % 2) for n in range(31)]
    notes = [note(str(n), str(n), text=f"note {n % 30}") for n in range(31)]
    prepared = prepare(write_tables(tmp_path / "d", stays=stays, notes=notes))
    assert {name for name, row in prepared.stays.items() if row["split"] == "test"} == set("01234")
    assert prepared.dropped == {"Same notes as a held-out stay": 1}
    assert prepared.cohort["splits"] == {"train": 20, "val": 5, "test": 5}


def test_a_split_by_date_tests_on_later_patients_and_drops_those_who_straddle_it(prepare, tmp_path):
    def admitted(name, day, days=3, **columns):
        return stay(name, start=hour(24 * day), end=hour(24 * (day + days)), **columns)

    stays = [admitted(f"early{n}", n) for n in range(5)] + [admitted("late", 12), admitted("across", 9)]
    stays += [admitted("before", 1, patient_id="returns"), admitted("after", 20, patient_id="returns")]
    notes = [note(s["stay_id"], s["stay_id"], time=s["start"]) for s in stays]
    prepared = prepare(write_tables(tmp_path / "d", stays=stays, notes=notes), "--split-after", "2150-03-30")
    assert {name for name, row in prepared.stays.items() if row["split"] == "test"} == {"late"}
    assert prepared.dropped == {"Patient's stays straddle 2150-03-30": 3}
