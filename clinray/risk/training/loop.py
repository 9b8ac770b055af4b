"""The one training loop: Adam, early stopping on validation loss, checkpoints, and data parallelism.

The order of stays and every dropout mask follow from (seed, epoch, step). So a checkpoint's epoch is its random state,
and ranks agree on both without talking.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, distributed
from torch.optim.adamw import adamw

from clinray.errors import InputError
from clinray.risk.training.data import TrainingData
from clinray.risk.training.trainable import Dropout, Trainable

_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "fused": True, "amsgrad": False, "maximize": False}


class Trainer:
    """A network, and all else that a checkpoint must hold."""

    def __init__(self, network: Trainable, seed: int) -> None:
        self.network, self.seed = network, seed
        self.rank, self.ranks = 0, 1
        if distributed.is_available() and distributed.is_initialized():
            self.rank, self.ranks = distributed.get_rank(), distributed.get_world_size()
        self.parameters: list[Tensor] = [parameter for parameter in network.parameters() if parameter.requires_grad]
        saved = network.state_dict(keep_vars=True)
        self.buffers: list[Tensor] = [buffer for name, buffer in network.named_buffers() if name in saved]
        self.learnt = [*self.parameters, *self.buffers]
        self.means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.steps = [torch.zeros((), device=network.device) for _ in self.parameters]
        self.best = [value.detach().clone() for value in self.learnt]
        self.epoch, self.best_epoch, self.best_loss = 0, 0, math.inf

    def gradients(self, inputs: Any, targets: Tensor, batch: np.ndarray, step: int) -> list[Tensor]:
        """The whole batch's mean loss, then its gradients, whatever share of the batch this rank computes."""
        share = slice(self.rank, None, self.ranks)
        if len(rows := batch[share]):
            random = np.random.default_rng([self.seed, self.epoch, step + 1])
            dropout = Dropout(self.network.settings.dropout, random, len(batch), share)
            loss = self.network.outcome.loss(
                self.network(inputs, rows, dropout), targets[self.network.tensor(rows)]
            ) / len(batch)
            parts = [loss.detach(), *torch.autograd.grad(loss, self.parameters, materialize_grads=True)]
        else:
            parts = [torch.zeros((), device=self.network.device), *map(torch.zeros_like, self.parameters)]
        if self.ranks == 1:
            return [part.contiguous() for part in parts]  # The fused Adam ignores strides.
        flat = self.total(torch.cat([part.reshape(-1) for part in parts]))
        pieces = flat.split([part.numel() for part in parts])
        return [piece.view(part.shape) for piece, part in zip(pieces, parts, strict=True)]

    def step(self, inputs: Any, targets: Tensor, batch: np.ndarray, step: int) -> Tensor:
        """One update. Returns the batch's mean loss."""
        loss, *gradients = self.gradients(inputs, targets, batch, step)
        # The functional form: torch.optim's classes import the compiler, which takes longer than a small fit.
        with torch.no_grad():
            rates = {"lr": self.network.learning_rate, "weight_decay": self.network.settings.weight_decay}
            adamw(self.parameters, gradients, self.means, self.squares, [], self.steps, **_ADAM | rates)
        return loss

    def run_epoch(self, inputs: Any, targets: Tensor) -> float:
        """One pass over the stays. Returns their mean loss."""
        self.epoch += 1
        self.network.train()
        order = np.random.default_rng([self.seed, self.epoch]).permutation(len(targets))
        batches = np.split(order, range(0, len(order), self.network.settings.batch_size)[1:])
        losses = [self.step(inputs, targets, batch, step) for step, batch in enumerate(batches)]
        return float(np.average(torch.stack(losses).tolist(), weights=[len(batch) for batch in batches]))

    def validate(self, inputs: Any, stays: int) -> Tensor:
        return self.total(self.network.evaluate(inputs, stays, self.rank, self.ranks)).cpu()

    def keep_if_best(self, loss: float) -> None:
        if loss < self.best_loss:
            self.best_epoch, self.best_loss = self.epoch, loss
            self.best = [value.detach().clone() for value in self.learnt]

    def total(self, values: Tensor) -> Tensor:
        """The sum over ranks."""
        if self.ranks > 1:
            distributed.all_reduce(values)
        return values

    def save(self) -> bytes:
        progress = torch.tensor([self.epoch, self.best_epoch, self.best_loss], dtype=torch.float64)
        return safetensors.torch.save({name: v.cpu() for name, v in self._state().items()} | {"progress": progress})

    def load(self, checkpoint: bytes) -> None:
        saved = safetensors.torch.load(checkpoint)
        for name, value in self._state().items():
            value.copy_(saved[name])
        epoch, best_epoch, self.best_loss = saved["progress"].tolist()
        self.epoch, self.best_epoch = int(epoch), int(best_epoch)

    def _state(self) -> dict[str, Tensor]:
        groups = ("learnt", "means", "squares", "steps", "best")
        return {f"{group}.{i}": value.detach() for group in groups for i, value in enumerate(getattr(self, group))}


def fit(network: Trainable, data: TrainingData) -> np.ndarray:
    """Leave `network` on its device with its best epoch's weights, and return its outputs on the validation stays."""
    settings, outcome = network.settings, network.outcome
    network.initialise(data.seed)
    network.start_from(torch.tensor(outcome.prior(data.train_targets)))
    network.to(data.device)
    trainer = Trainer(network, data.seed)
    if data.resume is not None:
        trainer.load(data.resume)
    with _repeatable(network.device), network.running():
        train, val = network.encode(data.train), network.encode(data.val)
        targets = network.tensor(data.train_targets)
        while trainer.epoch < min(settings.epochs, trainer.best_epoch + settings.patience):
            train_loss = trainer.run_epoch(train, targets)
            outputs = trainer.validate(val, len(data.val))
            val_loss = float(outcome.loss(outputs, torch.tensor(data.val_targets)) / len(outputs))
            if not math.isfinite(val_loss):
                raise InputError("training diverged; set a lower learning_rate")
            trainer.keep_if_best(val_loss)
            if data.on_epoch is not None:
                scores = outcome.plain_scores(outputs.numpy(), data.val_targets)
                losses = {"epoch": trainer.epoch, "train_loss": train_loss, "val_loss": val_loss}
                data.on_epoch(losses | {f"val_{name}": value for name, value in scores.items()}, trainer.save)
        for value, best in zip(trainer.learnt, trainer.best, strict=True):
            value.data.copy_(best)
        outputs = trainer.validate(val, len(data.val))
    return outputs.numpy()


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """On a GPU, sums by index add in no fixed order unless torch is told otherwise."""
    switch = device.type != "cpu" and not torch.are_deterministic_algorithms_enabled()
    if switch:
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        if switch:
            torch.use_deterministic_algorithms(False)
