"""A trained model as one that MLflow can load, register and serve. It holds no pickle, and its example is made up."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType, Array

from clinray.api.served import example_of
from clinray.pipelines.runtime.tracking import Tracker
from clinray.risk.model import Model


def log_model(tracker: Tracker, model: Model, folder: Path, scratch: Path) -> None:
    """Ids and times may be of any type, since a table of notes may come from JSON or from pandas."""
    example, outputs = example_of(model)
    inputs: list[Any] = [
        ColSpec("string", name) if name == "text" else ColSpec(AnyType(), name, required=False) for name in example
    ]
    kinds = {"string": "string", "large_string": "string", "double": "double", "int64": "long", "bool": "boolean"}
    results: list[Any] = [
        ColSpec(
            Array(kinds[str(field.type.value_type)]) if field.type.num_fields else kinds[str(field.type)],
            field.name,
            required=False,
        )
        for field in outputs
    ]
    mlflow.pyfunc.save_model(
        str(path := scratch / "logged" / "model"),
        loader_module="clinray.api.served",
        data_path=str(folder),
        signature=ModelSignature(Schema(inputs), Schema(results)),
        input_example=pd.DataFrame({name: [value] for name, value in example.items() if value is not None}),
        pip_requirements=[f"clinray=={version('clinray')}"],
    )
    tracker.artifact(path)
    tracker.directions.append(f"The model is runs:/{tracker.run_id}/model")
