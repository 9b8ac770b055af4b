"""Training, validation and test stays. No patient is on two sides, and neither are two stays with the same input."""

from collections import Counter, defaultdict
from datetime import date, datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clinray.errors import InputError
from clinray.records.columns import counts_of, has_any, look_up, with_column
from clinray.risk.cohort.eligibility import Flow

TRAIN, VAL, TEST = SPLITS = ("train", "val", "test")
SPARE = "spare"  # in one fold of sites, a stay that has a test stay's very notes
PARTS = 5  # A fifth is held out for testing, and a fifth of the rest for validation.


def stratified_parts(stays: pa.Table, parts: int, seed: int, purpose: str) -> np.ndarray:
    """A part for each stay, int[S], stratified by label. It depends on no order of rows.

    Stays that share a patient or a `digest` stay together. Each such group counts under its rarest label, and goes,
    in random order with the largest first, to the part that has fewest stays of that label.
    """
    patients, labels = stays["patient_id"].to_pylist(), strata(stays["label"])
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


def strata(labels: pa.ChunkedArray) -> list[Any]:
    """Classes as they are, numbers by their fifth, and a list by its rarest label that every part could have."""
    if pa.types.is_floating(labels.type):
        return np.searchsorted(np.quantile(labels, np.arange(1, PARTS) / PARTS), labels).tolist() if len(labels) else []
    if not pa.types.is_list(labels.type):
        return labels.to_pylist()
    counts = counts_of(pc.list_flatten(labels))
    common = ([(counts[name], name) for name in own if counts[name] >= 2 * PARTS] for own in labels.to_pylist())
    return [min(own, default=(0, ""))[1] for own in common]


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


def of_one_site(stays: pa.Table, site: str, flow: Flow) -> pa.Table:
    """The stays whose patients can be held out with a site, with that column as names."""
    stays = flow.drop(with_column(stays, site, stays[site].cast(pa.string())), stays[site].is_null(), f"No {site}")
    sites = stays.group_by("patient_id").aggregate([(site, "count_distinct")])
    several = pc.greater(look_up(stays["patient_id"], sites, "patient_id")[f"{site}_count_distinct"], 1)
    return flow.drop(stays, several, "Patient was seen at several sites")


def site_parts(stays: pa.Table, site: str, parts: int | None, seed: int) -> np.ndarray:
    """A part for each stay, by its site: five, unless there are fewer sites or `parts` says otherwise."""
    if (count := pc.count_distinct(stays[site]).as_py()) < max(parts or 0, 2):
        raise InputError(
            f"{site} has {count} values, too few to hold {parts or 'any'} out in turn; check --site and --folds"
        )
    sites = pa.table({"patient_id": stays[site], "digest": stays[site], "label": pa.repeat(0, len(stays))})
    return stratified_parts(sites, parts or min(PARTS, count), seed, "site")


def site_folds(stays: pa.Table, site: str, folds: int | None, seed: int) -> list[np.ndarray]:
    """As `folds_of`, with whole sites."""
    fold, digests, splits = site_parts(stays, site, folds, seed), stays["digest"].to_numpy(), []
    for tested in (fold == number for number in range(fold.max() + 1)):
        splits.append(with_validation(stays, held := np.isin(digests, digests[tested]), seed))
        splits[-1][held & ~tested] = SPARE
    return splits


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


def has_variety(labels: pa.ChunkedArray) -> bool:
    return len((pc.list_flatten(labels) if pa.types.is_list(labels.type) else labels).unique()) > 1


def check_sides(stays: pa.Table, split: np.ndarray) -> None:
    for side in SPLITS:
        labels = stays["label"].filter(split == side)
        if not len(labels) or (side == TRAIN and not has_variety(labels)):
            held = "one class only" if side in split else "no stays"
            raise InputError(f"the {side} split has {held}; give more patients, or another split")
