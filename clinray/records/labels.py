"""The user's own question: labels and prediction times, attached to the stays of any source."""

from collections import defaultdict
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, look_up, with_column
from clinray.records.files import label_forms, values
from clinray.records.files.storage import Location
from clinray.records.files.tables import refuse_repeats
from clinray.records.id_columns import KEYS
from clinray.records.placeholders import without_placeholders
from clinray.records.schema import ONE_LABEL_EACH, STAYS
from clinray.records.sources.listfiles import find_list_files, read_list_files
from clinray.records.sources.source import Source
from clinray.records.spellings import spelled_as, unpadded

_LABELS = ["label", "boolean_value", "categorical_value", "integer_value", "float_value"]


def labelled_stays(source: Source, where: Location) -> tuple[pa.Table, int, list[str]]:
    """A stay for each row of labels, the number of rows that name nothing in the source, and the labels' columns."""
    if list_files := find_list_files(where):
        source.files += list_files.values()
        known = source.stays()
        key, labels = "stay_id", read_list_files(list_files, known, source.reader)
    else:
        source.files.append(where)
        key, labels = _read(source, where)
        known = source.stays() if key == "stay_id" else source.admissions()
    labels = with_column(
        labels, key, spelled_as(labels[key], known["patient_id" if key == "patient_id" else "stay_id"])
    )
    ids = _admissions_at(labels, known, where) if key == "patient_id" else labels[key]
    found = pc.is_in(ids, known["stay_id"].combine_chunks())
    labels, stays = labels.filter(found), look_up(ids.filter(found), known, "stay_id")
    if not len(stays):
        raise InputError(f"no {key} of {where.name} is in the data; check that both write their ids alike")
    columns = dict(zip(stays.column_names, stays.columns, strict=True))
    for name in labels.column_names:
        if name in KEYS and name != key:
            columns[name] = _agreed(source, name, labels[name], stays[name], f"{where.name} gives a {key}")
        elif name == "death_time":
            columns[name] = pc.coalesce(stays[name], labels[name])
        elif name != key and (name != "split" or has_any(labels, name)):
            columns[name] = labels[name]
    if len(stays["stay_id"].unique()) < len(stays):
        when = pc.strftime(columns["prediction_time"].cast(pa.timestamp("s"), safe=False)).fill_null("")
        columns["stay_id"] = pc.binary_join_element_wise(stays["stay_id"], when, "@")
        refuse_repeats(columns["stay_id"], f"{key} and prediction_time", where.name, ONE_LABEL_EACH)
    return without_placeholders(pa.table(columns), source.reader.left_out), len(found) - len(stays), labels.column_names


def _agreed(source: Source, name: str, given: pa.ChunkedArray, known: pa.ChunkedArray, whose: str) -> pa.ChunkedArray:
    """A further id of the labels must be the data's own. Where the data has no patients, it supplies them."""
    if name == "patient_id" and source.reader.options.no_patient_returns:
        return known
    if name == "patient_id" and not source.names_patients:
        source.names_patients = True
        return given
    if count := pc.sum(pc.not_equal(unpadded(given), unpadded(known))).as_py():
        raise InputError(
            f"{whose} another {name} than the data does, in {count:,} rows, so a label may be another patient's; "
            "mend the ids, or remove that column"
        )
    return pc.coalesce(known, given)


def _read(source: Source, where: Location) -> tuple[str, pa.Table]:
    columns = (
        {name: values.ids for names in KEYS.values() for name in names}
        | dict.fromkeys(_LABELS, values.strings)
        | {"label": values.as_saved}
    )
    times = dict.fromkeys(["prediction_time", "death_time"], source.reader.time)
    opened = source.reader.open(where, {}, columns | times | {"split": values.splits}, rest=True, is_users=True)
    keys = [(key, name) for key, names in KEYS.items() for name in names if opened.has(name)]
    if not keys:
        raise InputError(f"{where.name} needs one of the columns {', '.join(KEYS)}; map yours with --column")
    (key, name), rows = keys[0], opened.read()
    label = source.reader.labels(pc.coalesce(*(rows[column] for column in _LABELS)))
    labels = {key: rows[name], "label": label, "split": rows["split"]}
    labels |= {ours: rows[theirs] for ours, theirs in reversed(keys) if ours != key and has_any(rows, theirs)}
    if has_any(rows, "death_time"):
        labels["death_time"] = rows["death_time"]
    if any("prediction_time" in part.positions for part in opened.parts):
        if not has_any(rows, "prediction_time"):
            raise InputError(f"prediction_time is empty throughout {where.name}; fill it in, or remove the column")
        labels["prediction_time"] = rows["prediction_time"]
    for other in (other for other in rows.column_names if other not in {*columns, *labels, *times}):
        if other in STAYS.names:
            source.reader.left_out[f"Column {other} of {where.name}, which only the data can give"] = 1
        elif has_any(rows, other):
            labels[other] = values.subgroups(rows[other].combine_chunks())
    table = pa.table(labels)
    if pa.types.is_list(label.type):  # A stay may have a row for each of its labels.
        asked = table["prediction_time"].cast(pa.string()).fill_null("") if "prediction_time" in labels else ""
        table = label_forms.gathered(table, pc.binary_join_element_wise(table[key], asked, "@"))
    return key, table


def _admissions_at(labels: pa.Table, admissions: pa.Table, where: Location) -> pa.Array:
    """For each patient and prediction time, the last admission to have begun by then."""
    began = defaultdict(list)
    for row in admissions.select(["patient_id", "start", "stay_id"]).to_pylist():
        began[row["patient_id"]].append((row["start"] or datetime.min, row["stay_id"]))
    ids = []
    timed = has_any(labels, "prediction_time")
    times = labels["prediction_time"].to_pylist() if timed else [None] * len(labels)
    for patient, time in zip(labels["patient_id"].to_pylist(), times, strict=True):
        if not timed and len(began[patient]) > 1:
            raise InputError(f"{where.name} labels a patient who has several admissions; add their admission_id")
        ids.append(max((a for a in began[patient] if time is None or a[0] <= time), default=(None, None))[1])
    return pa.array(ids, pa.string())
