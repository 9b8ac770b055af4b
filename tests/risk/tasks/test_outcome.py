"""Nothing between a task and a network's predictions assumes that an outcome is a class."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from clinray import cli
from clinray.risk.learning import fit_features, train_model
from clinray.risk.tasks.outcome import Outcome
from clinray.risk.tasks.registry import TASKS


class Days(Outcome):
    """A number, under squared error."""

    outputs = 1
    of = restore = describe = check = evaluate = in_words = None

    def targets(self, stays):
        return np.float32(stays["label"])[:, None]

    def prior(self, targets):
        return targets.mean(0)

    def loss(self, outputs, targets):
        return ((outputs - targets) ** 2).sum()

    def plain_scores(self, outputs, targets):
        return {"error": float(np.abs(outputs - targets).mean())}

    def columns(self, stays, outputs, threshold):
        return {"label": stays["label"], "predicted": outputs[:, 0]}


def test_a_network_learns_another_kind_of_outcome(ward, small):
    def with_days(corpus):
        days = pa.array(2.5 + 4.0 * corpus.stays["label"].to_numpy())
        return replace(corpus, stays=corpus.stays.drop_columns("label").append_column("label", days))

    train, val, test = (with_days(ward(70, seed)) for seed in range(3))
    settings, curve = small("tm-hgnn", epochs=40, learning_rate=0.02, dropout=0), []
    features = fit_features("tm-hgnn", settings, train, 0)
    model = train_model("tm-hgnn", settings, features, train, val, Days(), 0, on_epoch=lambda at, _: curve.append(at))
    predictions = model.predictions(test)
    assert np.abs(np.subtract(predictions["predicted"], predictions["label"])).mean() < 1  # The mean alone errs by 2.
    assert "val_error" in curve[0]


def test_the_command_line_offers_every_task():
    assert [cli.parse(["train", "--task", name])[1].task for name in TASKS] == list(TASKS)
    assert all(entry.load().outcome.scores for entry in TASKS.values())
