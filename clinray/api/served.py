"""A model as MLflow calls it: one table of notes in, and a row for each stay out. It needs no MLflow itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from clinray.api.prediction import Predictor, load_model
from clinray.risk.model import Model


@dataclass(frozen=True)
class Served:
    predictor: Predictor

    def predict(self, model_input: Any, params: Any = None) -> Any:
        """For a model that reads events, the rows that have a `variable` are those."""
        notes, events = model_input, None
        if "variable" in model_input.columns:
            notes, events = model_input[model_input["variable"].isna()], model_input[model_input["variable"].notna()]
        return self.predictor.predict(notes, events=events).to_pandas()


def _load_pyfunc(path: str) -> Served:
    """The name that MLflow looks for."""
    return Served(load_model(path))


def example_of(model: Model) -> tuple[dict[str, Any], pa.Schema]:
    """Every column that it reads, with a made-up value where one is needed; and the columns that it gives."""
    question, numbers = model.question, model.scorer.numbers
    example: dict[str, Any] = {"text": "An example note.", "admission_id": "1"}
    example |= dict.fromkeys(
        ["note_id", "stay_id", "patient_id", "category", "time", "start", "end", "prediction_time", "death_time"]
    )
    example |= {name: 0.0 if level is None else "a" for name, level in (numbers.covariates if numbers else ())}
    example |= dict.fromkeys(["variable", "value", "unit"] if question.events else [])
    example |= {
        theirs.partition("=")[2]: None
        for theirs in model.about.get("mappings", {}).get("column", [])
        if theirs.partition("=")[2] not in example
    }
    ids = pa.table(dict.fromkeys(["stay_id", "patient_id"], pa.array(["1"])))
    return example, model.rows(ids, np.zeros((1, model.outcome.outputs))).schema.append(
        pa.field("seen_in_training", pa.bool_())
    )
