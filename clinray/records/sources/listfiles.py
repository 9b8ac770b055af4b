"""The list files that the MIMIC-III benchmark's scripts write: `stay,y_true`, one file for each split."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Reader, filled, find_table


def find_list_files(where: Location) -> dict[str | None, Location]:
    """Each list file by the split that it holds, in either of the two layouts that the scripts leave."""
    if not where.is_folder():
        return {None: where} if "listfile" in where.name.lower() else {}
    flat = {split: find_table(where, f"{split}_listfile") for split in ("train", "val", "test")}
    nested = {split: find_table(where / split, "listfile") for split in ("train", "test")}
    return {split: file for split, file in (flat if any(flat.values()) else nested).items() if file}


def _episodes(stays: pa.Table) -> dict[str, str]:
    """The stay behind each file name. The scripts number a patient's stays after dropping those of children, those
    with a transfer, and those that share an admission."""
    stays = stays.filter(~pc.field("transferred")).sort_by([("start", "ascending"), ("end", "ascending")])
    in_admission, seen, episodes = Counter(stays["admission_id"].to_pylist()), Counter[str](), {}
    for stay in stays.filter(pc.field("age") >= 18).select(["stay_id", "admission_id", "patient_id"]).to_pylist():
        if in_admission[stay["admission_id"]] == 1:
            patient = stay["patient_id"]
            seen[patient] += 1
            episodes[f"{patient}_episode{seen[patient]}_timeseries.csv"] = stay["stay_id"]
    return episodes


def read_list_files(files: dict[str | None, Location], stays: pa.Table, reader: Reader) -> pa.Table:
    """`stay_id` (null where the data has no such episode), `label` and `split`."""
    episodes, lists = _episodes(stays), []
    for split, file in files.items():
        rows = reader.open(file, {"stay": KEY, "y_true": filled(values.integers)}).read()
        ids = values.map_distinct(rows["stay"].combine_chunks(), episodes.get, pa.string())
        splits = pa.repeat(pa.scalar(split, pa.string()), len(rows))
        lists.append(pa.table({"stay_id": ids, "label": rows["y_true"], "split": splits}))
    return pa.concat_tables(lists)
