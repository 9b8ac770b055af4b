"""One id in two spellings: a spreadsheet strips the leading zeros from any id that looks like a number."""

from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import look_up

Ids: TypeAlias = pa.Array | pa.ChunkedArray


def unpadded(ids: Ids) -> Ids:
    """
    >>> unpadded(pa.array(["000100", "100", "0A1", "00"])).to_pylist()
    ['100', '100', '0A1', '0']
    """
    if not pc.any(pc.starts_with(ids, "0")).as_py():
        return ids
    return pc.replace_substring_regex(ids, r"^0+(\d+)$", r"\1")


def spelled_alike(ids: Ids) -> Ids:
    """With one of its spellings for each id: one that has the zeros, if any has."""
    rows = pa.table({"key": unpadded(ids), "id": ids})
    return look_up(rows["key"], rows.group_by("key").aggregate([("id", "min")]), "key")["id_min"]


def spelled_as(ids: Ids, known: Ids) -> Ids:
    """Each id as `known` spells it, unless that has it in several spellings, and so tells them apart."""
    known = known.unique()
    if pc.all(pc.is_in(ids, known)).as_py():
        return ids
    spellings = pa.table({"key": unpadded(known), "id": known}).group_by("key")
    only = spellings.aggregate([("id", "min"), ("id", "count")]).filter(pc.field("id_count") == 1)
    return pc.coalesce(look_up(unpadded(ids), only, "key")["id_min"], ids)
