"""Training, validation and test stays. No patient is on two sides, and neither are two stays with the same input."""

from collections import Counter, defaultdict
from datetime import date, datetime, time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clinray.errors import InputError
from clinray.records.columns import has_any, with_column
from clinray.risk.cohort.eligibility import Flow

TRAIN, VAL, TEST = SPLITS = ("train", "val", "test")
PARTS = 5  # A fifth is held out for testing, and a fifth of the rest for validation.


def stratified_parts(stays: pa.Table, parts: int, seed: int, purpose: str) -> np.ndarray:
    """A part for each stay, int[S], stratified by label. It depends on no order of rows.

    Stays that share a patient or a `digest` stay together. Each such group counts under its rarest label, and goes,
    in random order with the largest first, to the part that has fewest stays of that label.
    """
    patients, labels = stays["patient_id"].to_pylist(), stays["label"].to_pylist()
    frequency, members = Counter(labels), defaultdict(list)
    for row, group in enumerate(_groups(stays)):
        members[group].append(row)

    def turn(rows: list[int]) -> tuple[int, int]:
        return -len(rows), xxhash.xxh3_64_intdigest(f"{seed} {purpose} {min(patients[row] for row in rows)}".encode())

    assigned, held, sizes = np.empty(len(stays), np.int64), {label: [0] * parts for label in frequency}, [0] * parts
    order = np.random.default_rng(seed).permutation(parts)  # so that no part always gets the largest group
    for rows in sorted(members.values(), key=turn):
        rarest = min((labels[row] for row in rows), key=lambda label: (frequency[label], str(label)))
        part = min(zip(held[rarest], sizes, order, range(parts), strict=True))[-1]
        assigned[rows] = part
        sizes[part] += len(rows)
        for row in rows:
            held[labels[row]][part] += 1
    return assigned


def _groups(stays: pa.Table) -> np.ndarray:
    patients, inputs = (
        np.asarray(stays[c].combine_chunks().dictionary_encode().indices) for c in ("patient_id", "digest")
    )
    links = coo_array((np.ones(len(stays)), (patients, len(stays) + inputs)), shape=(2 * len(stays),) * 2)
    return connected_components(links, directed=False)[1][patients]


def with_validation(stays: pa.Table, tested: np.ndarray, seed: int) -> np.ndarray:
    """Each stay's split, given those that are tested."""
    split = np.full(len(stays), TEST, object)
    split[~tested] = np.where(stratified_parts(stays.filter(~tested), PARTS, seed, VAL) == 0, VAL, TRAIN)
    return split


def folds_of(stays: pa.Table, folds: int, seed: int) -> list[np.ndarray]:
    """Each stay's split in each fold. Every stay is tested once."""
    fold = stratified_parts(stays, folds, seed, TEST)
    if len(np.unique(fold)) < folds:
        raise InputError(f"there are too few patients for {folds} folds; lower --folds")
    return [with_validation(stays, fold == number, seed) for number in range(folds)]


def split_by_date(stays: pa.Table, day: date, flow: Flow) -> pa.Table:
    """Test on patients first seen after `day`, and learn from those whose last stay was over by the end of it."""
    began = pc.coalesce(stays["start"], stays["prediction_time"])
    if began.null_count:
        raise InputError("--split-after needs a start or prediction_time for every stay; add it")
    moment = datetime.combine(day, time.max)
    over = pc.max_element_wise(began, stays["end"], stays["prediction_time"], stays["death_time"])
    earlier, later = pc.less_equal(began, moment), pc.greater(over, moment)
    has_earlier, has_later = (
        pc.is_in(stays["patient_id"], stays["patient_id"].filter(side).combine_chunks()) for side in (earlier, later)
    )
    stays = with_column(stays, "split", pc.if_else(earlier, TRAIN, TEST))
    stays = flow.drop(stays, pc.and_(has_earlier, has_later), f"Patient's stays straddle {day}")
    if len(stays["split"].unique()) < 2:
        raise InputError(f"all stays lie on one side of {day}; choose another --split-after")
    return stays


def check_given_split(stays: pa.Table) -> None:
    if not has_any(stays, "split"):
        return
    if stays["split"].null_count:
        raise InputError(f"{stays['split'].null_count:,} stays have no split; fill the column, or remove it")
    pairs = stays.group_by(["patient_id", "split"]).aggregate([])
    if shared := len(pairs) - len(pairs["patient_id"].unique()):
        raise InputError(
            f"the given split puts a patient on two sides ({shared:,} times); split by patient, or remove the column"
        )


def assign_splits(stays: pa.Table, seed: int, flow: Flow) -> pa.Table:
    """`stays` with a whole `split` column: the given one, completed if it lacks a side, or else a new one."""
    if not has_any(stays, "split"):
        split = with_validation(stays, stratified_parts(stays, PARTS, seed, TEST) == 0, seed)
        return with_column(stays, "split", pa.array(split, pa.string()))
    side = pc.index_in(stays["split"], pa.array(SPLITS)).to_numpy()
    inputs = np.unique(stays["digest"].to_numpy(), return_inverse=True)[1]
    last_side = np.zeros(len(stays), side.dtype)
    np.maximum.at(last_side, inputs, side)
    stays = flow.drop(stays, side < last_side[inputs], "Same notes as a held-out stay")
    split = stays["split"].to_numpy()
    for missing in (TEST, VAL):
        if missing not in split and TRAIN in split:
            rows = np.flatnonzero(split == TRAIN)
            split[rows[stratified_parts(stays.take(rows), PARTS, seed, missing) == 0]] = missing
    return with_column(stays, "split", pa.array(split, pa.string()))


def check_sides(stays: pa.Table, split: np.ndarray) -> None:
    for side in SPLITS:
        if len(stays["label"].filter(split == side).unique()) < (2 if side == TRAIN else 1):
            held = "one class only" if side in split else "no stays"
            raise InputError(f"the {side} split has {held}; give more patients, or another split")
