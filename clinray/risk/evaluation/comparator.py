"""An existing score beside each model, on the stays that have it: the paired difference, and what the model adds."""

from typing import Any

import numpy as np
import pyarrow as pa

from clinray.records.columns import with_column
from clinray.risk.cohort.splits import PARTS, stratified_parts
from clinray.risk.evaluation.bootstrap import Bootstrap, Run
from clinray.risk.models.linear.stack import fit_stack
from clinray.risk.outcomes.number import Number
from clinray.risk.outcomes.outcome import Outcome

_FEWEST_STAYS = 20


def against_comparator(
    runs: dict[str, list[Run]], stays: pa.Table, name: str, bootstrap: Bootstrap, seed: int
) -> dict[str, Any]:
    """A score that is no probability, such as SOFA, only ranks; and one that falls with the risk is turned round.

    What a model adds is that of one layer over both, fitted and scored in five folds of the held-out patients. Wherever
    a scale matters, the score gets such a layer of its own, or merely to rescale it would count as the model's gain.
    """
    outcome, values = bootstrap.outcome, stays[name].cast(pa.float64()).to_numpy()
    if (has := np.isfinite(values)).sum() < _FEWEST_STAYS:
        return {"name": name, "stays": int(has.sum()), "models": {}}
    runs = {model: [run.among(has) for run in own] for model, own in runs.items()}
    first = next(iter(runs.values()))[0]
    is_quantity, is_chance = isinstance(outcome, Number), bool(values[has].min() >= 0 and values[has].max() <= 1)
    ranked = bootstrap.samples([_showing(outcome, first, values[first.rows])], brief=True)
    if is_reversed := bool(not is_quantity and next(iter(ranked.values()))[0, 0] < 0.5):
        values = 1 - values
    linked, models = outcome.linked(values) if is_chance else values, {}
    rescaled = bootstrap.samples([_through_a_layer(outcome, first, stays, [linked[first.rows]], seed)])
    theirs = rescaled if is_quantity else bootstrap.samples([_showing(outcome, first, values[first.rows])])
    theirs = {key: theirs[key] for key in list(outcome.scores)[:2] + ["brier"] * (is_chance and not is_quantity)}
    before = {key: rescaled[key] if key == "brier" else samples for key, samples in theirs.items()}
    for model, own in runs.items():
        pairs = [[linked[run.rows], outcome.linked(outcome.ranking(run.predictions))] for run in own]
        together = [_through_a_layer(outcome, run, stays, pair, seed) for run, pair in zip(own, pairs, strict=True)]
        ours, both = ({key: samples[key] for key in theirs} for samples in map(bootstrap.samples, (own, together)))
        models[model] = {
            "alone": bootstrap.summarise(ours),
            "minus_comparator": bootstrap.differences(ours, theirs),
            "with_comparator": bootstrap.summarise(both),
            "added": bootstrap.differences(both, before),
        }
    return {
        "name": name,
        "reversed": is_reversed,
        **bootstrap.counts([first]),
        "alone": bootstrap.summarise(theirs),
        "models": models,
    }


def _showing(outcome: Outcome, run: Run, values: np.ndarray) -> Run:
    return Run(run.rows, with_column(run.predictions, outcome.ranked_by, pa.array(values)))


def _through_a_layer(outcome: Outcome, run: Run, stays: pa.Table, inputs: list[np.ndarray], seed: int) -> Run:
    own = stays.take(run.rows)
    folds = stratified_parts(with_column(own, "digest", own["patient_id"]), PARTS, seed, "comparator")
    scores = np.stack(inputs, axis=1)[:, None]
    outcome, shown = outcome.for_training(run.predictions), np.zeros(len(folds))
    targets, plain = outcome.targets(run.predictions), outcome.restore(outcome.describe() | {"rule": None})
    for outside in (folds == fold for fold in np.unique(folds)):
        inside = ~outside if not outside.all() else outside
        outputs = fit_stack(scores[inside], outcome, targets[inside], penalty=0.1).outputs(scores)
        shown[outside] = plain.settled(outputs[inside], targets[inside]).shown(outputs[outside], outputs[outside])
    return _showing(outcome, run, shown)
