"""Which patients a model learnt from. It keeps hashes of their ids and of their stays' words, and never scores them."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.hashes import pack, salted_hashes, unpack
from clinray.records.spellings import unpadded


def remember(stays: pa.Table, names_patients: bool, earlier: Mapping[str, Any]) -> dict[str, Any]:
    """Entries for the model's `about`, beside any `earlier`. Without `names_patients`, ids are only rows' numbers."""
    seen = pack(np.append(stays["digest"].to_numpy(), unpack(earlier.get("seen"))))
    salt = (
        earlier.get("salt") or hashlib.sha256(seen.encode()).hexdigest()[:32]
    )  # so that the same stays give the same model
    patients = np.append(
        salted_hashes(unpadded(stays["patient_id"]).unique().to_pylist(), salt), unpack(earlier.get("patients"))
    )
    return {"seen": seen} | ({"salt": salt, "patients": pack(patients)} if names_patients else {})


def was_seen(about: Mapping[str, Any], stays: pa.Table, by_id: bool) -> np.ndarray:
    """For each stay, whether the model learnt from its patient: going by any stay's words, and `by_id`."""
    patients = unpadded(pc.coalesce(stays["patient_id"], stays["stay_id"]))
    seen = np.isin(stays["digest"].to_numpy(), unpack(about.get("seen")))
    if by_id and "patients" in about:
        seen |= np.isin(salted_hashes(patients.to_pylist(), about["salt"]), unpack(about["patients"]))
    return np.asarray(pc.is_in(patients, patients.filter(seen).combine_chunks()))
