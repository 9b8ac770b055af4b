"""A model adapted to a new site: a slope and shifts for its outputs, and its thresholds chosen anew."""

from copy import copy
from dataclasses import replace

import numpy as np
import pyarrow as pa

from clinray.errors import InputError
from clinray.risk.cohort.splits import PARTS, has_variety, stratified_parts
from clinray.risk.model import Model
from clinray.risk.models.linear.stack import fit_stack

_FEWEST_STAYS, _FEWEST_OF_A_CLASS = 50, 10


def recalibrated(
    model: Model, stays: pa.Table, outputs: np.ndarray, known: np.ndarray, seed: int
) -> tuple[Model, pa.Table, float]:
    """The new model, from its `outputs` for the `known` stays; its predictions for all the stays, which for those are
    out of fold; and the factor by which its evidence grows."""
    labelled = stays.filter(known)
    positives = model.outcome.positives(labelled) if len(labelled) else None
    if (
        len(labelled) < _FEWEST_STAYS
        or not has_variety(labelled["label"])
        or (positives is not None and positives < _FEWEST_OF_A_CLASS)
    ):
        raise InputError(
            f"--recalibrate needs {_FEWEST_STAYS} stays with known outcomes, of patients that the model did not learn "
            f"from, and {_FEWEST_OF_A_CLASS} with the outcome; give more, or leave it out"
        )
    folds = np.full(len(stays), -1)
    folds[known] = stratified_parts(labelled, PARTS, seed, "recalibration")
    tables, targets = [], model.outcome.targets(labelled)
    for fold in [*range(PARTS), -1]:  # The last learns from all, and predicts those whose outcome is unknown.
        inside = folds[known] != fold
        stack = fit_stack(outputs[known][inside][..., None], model.outcome, targets[inside], penalty=0.1)
        moved, scorer = stack.outputs(outputs[..., None]), copy(model.scorer)
        scorer.outcome = model.outcome.settled(moved[known][inside], targets[inside])
        (slope, shifts), factor = model.recalibration or (1, 0), float(stack.shares[0])
        adapted = replace(
            model, scorer=scorer, recalibration=(slope * factor, (np.multiply(shifts, factor) + stack.bias).tolist())
        )
        tables.append(adapted.rows(stays.filter(folds == fold), moved[folds == fold], seed, max(fold, 0)))
    return adapted, pa.concat_tables(tables), factor
