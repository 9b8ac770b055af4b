"""MIMIC's item numbers for creatinine and for the 17 variables of the benchmark (Harutyunyan et al. 2019)."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.files import values
from clinray.records.schema import EVENTS

CREATININE = "Creatinine"

# The names are the benchmark's, misspelling included, so that its users' tables can be read as they are.
_ITEMS = {
    "Capillary refill rate": [115, 3348, 8377],
    "Diastolic blood pressure": [8368, 8440, 8441, 8502, 8503, 8504, 8506, 8507, 8555, 220051, 220180, 224643, 225310],
    "Fraction inspired oxygen": [189, 727, 3420, 3422, 223835],
    "Glascow coma scale eye opening": [184, 220739],
    "Glascow coma scale motor response": [454, 223901],
    "Glascow coma scale total": [198],
    "Glascow coma scale verbal response": [723, 223900],
    "Glucose": [807, 811, 1529, 3745, 50809, 50931, 51478, 220621, 225664, 226537],
    "Heart Rate": [211, 220045],
    "Height": [1394, 226707, 226730],
    "Mean blood pressure": [52, 224, 456, 3312, 3314, 3316, 3320, 3322, 6702, 220052, 220181, 224322, 225312],
    "Oxygen saturation": [646, 834, 8498, 50817, 220227, 220277],
    "Respiratory rate": [614, 615, 618, 651, 3603, 220210, 224422, 224689, 224690],
    "Systolic blood pressure": [51, 442, 455, 3313, 3315, 3317, 3321, 3323, 6701,
                                220050, 220179, 224167, 225309, 227243],
    "Temperature": [676, 677, 678, 679, 3654, 3655, 223761, 223762],
    "Weight": [763, 3580, 3581, 3582, 3693, 224639, 226512, 226531],
    "pH": [780, 860, 1126, 1673, 3839, 4202, 4753, 50820, 50831, 51094, 51491, 220274, 223830],
    CREATININE: [50912],
}  # fmt: skip
BENCHMARK_VARIABLES = tuple(name for name in _ITEMS if name != CREATININE)

_TO_METRIC = {"1394": 2.54, "226707": 2.54, "3581": 0.453592, "226531": 0.453592, "3582": 0.453592 / 16}
_REFILL = {"brisk": 0.0, "normal <3 secs": 0.0, "delayed": 1.0, "abnormal >3 secs": 1.0}


def _named(variables: Collection[str]) -> dict[str, str]:
    return {str(item): name for name in variables for item in _ITEMS.get(name, [])}


def is_measured(items: pa.ChunkedArray, variables: Collection[str]) -> pa.ChunkedArray:
    return pc.is_in(items, pa.array(list(_named(variables)), pa.string()))


def measurements(results: pa.Table, variables: Collection[str]) -> pa.Table:
    """Rows of a lab or chart table, all of `variables`, as events in °C, cm, kg, per cent saturation and
    fraction of oxygen."""
    items, written = results["itemid"].combine_chunks(), results["value"].combine_chunks()
    variable = values.map_distinct(items, _named(variables).get, pa.string())
    refill = values.map_distinct(written, lambda text: _REFILL.get(text.lower()), pa.float64())
    value = np.asarray(pc.coalesce(refill, results["valuenum"])) * np.asarray(
        values.map_distinct(items, lambda item: _TO_METRIC.get(item, 1.0), pa.float64())
    )

    def of(name: str) -> np.ndarray:
        return np.asarray(pc.equal(variable, name))

    # Staff enter these three on either scale, whatever the item says.
    value = np.where(of("Temperature") & (value >= 79), (value - 32) / 1.8, value)
    value = np.where(of("Fraction inspired oxygen") & (value > 1), value / 100, value)
    value = np.where(of("Oxygen saturation") & (value <= 1), value * 100, value)
    columns = [results["hadm_id"], results["time"], variable, pa.array(value.round(4)).cast(pa.string())]
    return pa.table([*columns, pa.nulls(len(value), pa.string())], names=EVENTS.names).filter(np.isfinite(value))
