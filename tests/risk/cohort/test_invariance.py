"""The cohort depends on neither the order of rows, the size of blocks nor the format, and accounts for every note."""

import json
from itertools import count

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clinray.records.files import formats
from tests.tables import hour, note, stay

TEXTS = ["Slept well.", 'On pressors,\n"anuric".', "...", "Pt expired at 0410.", "Discharge summary:\nWell."]
STAYS = st.lists(
    st.fixed_dictionaries(
        {
            "admission_id": st.sampled_from("ABCDEF"),
            "start": st.integers(0, 30).map(hour),
            "end": st.sampled_from([40, 62, 200]).map(hour),
            "label": st.sampled_from(["0", "1", "?"]),
        }
    ),
    max_size=6,
)
NOTES = st.lists(
    st.tuples(
        st.sampled_from([*"ABCDEFG", None]),
        st.sampled_from([None, -900, 3, 14, 38, 40, 62, 70]),  # 14, 38 and 62 are midnights.
        st.sampled_from(["Nursing", "ECG", "Discharge Note"]),
        st.sampled_from(TEXTS),
    ),
    max_size=40,
)
_FOLDERS = count()


def save(rows, file):
    if file.suffix == ".jsonl":
        file.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    else:
        getattr(pd.DataFrame(rows), f"to_{file.suffix[1:]}")(file, index=False)


@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
@given(STAYS, NOTES, st.randoms(use_true_random=False), st.sampled_from(["csv", "parquet", "jsonl"]), st.integers(1, 9))
def test_any_order_block_size_and_format(prepare, monkeypatch, tmp_path, stays, notes, random, kind, block):
    stays = [
        stay("sure", admission_id="sure"),
        *(stay(f"s{n}", patient_id=row["admission_id"], **row) for n, row in enumerate(stays)),
    ]
    stays = [row | {"label": str(row["label"])} for row in stays]
    notes = [note("sure", "sure"), *(note(str(n), a, at, category=c, text=t) for n, (a, at, c, t) in enumerate(notes))]

    def prepared(kind):
        (folder := tmp_path / f"data-{next(_FOLDERS)}").mkdir()
        save(stays, folder / f"stays.{kind}")
        save(notes, folder / f"notes.{kind}")
        found = prepare(folder, "--task", "label")
        return list(found.stays.values()), list(found.notes.values()), found.cohort

    plain = prepared("csv")
    random.shuffle(stays)
    random.shuffle(notes)
    with monkeypatch.context() as patch:
        patch.setattr(formats, "BLOCK_ROWS", block)
        patch.setattr(formats, "BLOCK_BYTES", 128 + 16 * block)
        assert prepared(kind) == plain
    cohort = plain[2]
    assert len(plain[0]) + sum(step["dropped"] for step in cohort["flow"]) == len(stays)
    assert len(plain[1]) + sum(cohort["notes"].values()) == len(notes)
