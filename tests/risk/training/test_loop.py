import multiprocessing
import os
import socket
from dataclasses import replace

import numpy as np
import pytest
import torch

from clinray.errors import InputError
from clinray.risk.models.baselines.word2vec_mlp import Word2vecMlp
from clinray.risk.outcomes.classes import Classes
from clinray.risk.training.data import TrainingData


def test_resuming_gives_an_undisturbed_runs_result(trained, ward):
    curve, checkpoints, resumed_curve = [], [], []
    options = {"on_epoch": lambda scores, save: (curve.append(scores), checkpoints.append(save()))}
    whole = trained("tm-hgnn", epochs=4, options=options)
    assert [scores["epoch"] for scores in curve] == [1, 2, 3, 4]
    for done in (2, 4):
        options = {"resume": checkpoints[done - 1], "on_epoch": lambda scores, _: resumed_curve.append(scores)}
        resumed = trained("tm-hgnn", epochs=4, options=options)
        assert np.array_equal(resumed.probabilities(ward(seed=2)), whole.probabilities(ward(seed=2)))
    assert resumed_curve == curve[2:]


def test_training_stops_early_and_keeps_the_best_epoch(trained, ward):
    losses, val = [], ward(30, 1)
    options = {"on_epoch": lambda scores, _: losses.append(scores["val_loss"])}
    # With the classes swapped in training, learning makes the validation loss worse.
    model = trained(
        "tm-hgnn", stays=ward(70, classes=(1, 0)), epochs=50, patience=3, learning_rate=0.02, options=options
    )
    assert len(losses) == np.argmin(losses) + 1 + 3
    kept = -np.log(model.probabilities(val)[np.arange(len(val)), Classes([0, 1]).targets(val.stays)]).mean()
    assert kept == pytest.approx(min(losses), abs=1e-6)


def test_one_class_is_refused(trained, ward):
    with pytest.raises(InputError, match="the same outcome"):
        trained("tm-hgnn", stays=ward(10, classes=(0,)))


# A worker finds this by running it as text, since test modules cannot be imported by name.
WORKER = """
import numpy, torch
from clinray.risk.learning import train_model
from clinray.risk.outcomes.classes import Classes
from clinray.risk.training.loop import Trainer
from clinray.risk.settings import MODELS

if ranks > 1:
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", init_method=(folder / "store").as_uri(), rank=rank, world_size=ranks)
network = MODELS["tm-hgnn"].load()(settings, features, Classes([0, 1]))
network.initialise(0)
trainer, inputs = Trainer(network, 0), network.encode(train)
targets = torch.tensor(Classes([0, 1]).targets(train.stays))
gradients = [trainer.gradients(inputs, targets, numpy.arange(size), 0) for size in (8, 5, 1)]
model = train_model("tm-hgnn", settings, features, train, val, Classes([0, 1]), 0)
torch.save([gradients, torch.tensor(model.probabilities(val))], folder / f"{rank}-of-{ranks}")
if ranks > 1:
    torch.distributed.destroy_process_group()
"""


def test_two_ranks_give_one_ranks_gradients(trained, ward, tmp_path, monkeypatch):
    """With dropout, on an uneven batch, and on one that leaves a rank without a stay."""
    monkeypatch.setitem(
        os.environ, "GLOO_SOCKET_IFNAME", next(n for _, n in socket.if_nameindex() if n.startswith("lo"))
    )
    scorer = trained("tm-hgnn", batch_size=8).scorer
    job = {"settings": scorer.settings, "features": scorer.features, "train": ward(33), "val": ward(20, 1)}
    job["folder"] = tmp_path
    exec(WORKER, job | {"rank": 0, "ranks": 1})
    spawn = multiprocessing.get_context("spawn")
    workers = [
        spawn.Process(target=exec, args=(WORKER, job | {"rank": rank, "ranks": 2}), daemon=True) for rank in (0, 1)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(180)
    alone, first, second = (torch.load(tmp_path / name) for name in ("0-of-1", "0-of-2", "1-of-2"))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    torch.testing.assert_close(first[0], alone[0], atol=1e-6, rtol=1e-4)
    torch.testing.assert_close(first[1], alone[1], atol=1e-4, rtol=0)


def test_layers_know_whether_they_train_and_their_buffers_are_checkpointed(ward, small):
    class Normalised(Word2vecMlp):
        def build(self):
            super().build()
            self.hidden.append(torch.nn.BatchNorm1d(self.settings.hidden))

    settings, train, val, checkpoints = small("word2vec-mlp", epochs=4), ward(64), ward(30, 1), []
    features, outcome = Normalised.fit_features(settings, train, 0), Classes([0, 1])
    data = TrainingData(train, val, outcome.targets(train.stays), outcome.targets(val.stays), 0)
    whole, resumed = (Normalised(settings, features, outcome) for _ in range(2))
    outputs = whole.learn(replace(data, on_epoch=lambda scores, save: checkpoints.append(save())))
    assert whole.hidden[-1].num_batches_tracked in (2, 4, 6, 8)  # two for each epoch, and none for validation
    np.testing.assert_allclose(whole.predict(val.take([3])), outputs.outputs[3:4], atol=1e-6)
    assert np.array_equal(resumed.learn(replace(data, resume=checkpoints[1])).outputs, outputs.outputs)
