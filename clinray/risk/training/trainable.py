"""What the loop asks of a neural network: it encodes a corpus once, and then scores any rows of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from clinray.risk.features.corpus import Corpus
from clinray.risk.outcomes.outcome import Outcome


def on_device(values: np.ndarray, device: torch.device) -> Tensor:
    """A copy, since the array may be read-only. It goes to a GPU through pinned memory, and nothing waits for it: so
    the CPU assembles the next batch while the GPU is still at work on this one."""
    copy = torch.from_numpy(np.array(values))
    return (copy.pin_memory() if device.type == "cuda" else copy).to(device, non_blocking=True)


@dataclass(frozen=True)
class Dropout:
    """Dropout with one mask per stay. Masks are drawn for the whole batch, so sharing it out changes nothing."""

    rate: float = 0
    random: np.random.Generator | None = None
    batch_size: int = 0
    share: slice | None = None  # this worker's stays in the batch

    def __call__(self, values: Tensor, stays: Tensor | None = None) -> Tensor:
        """`values` is [stays, ..., width]; or [nodes, width], and `stays` gives each node's stay in the batch."""
        if self.random is None or not self.rate:
            return values
        kept = self.random.random((self.batch_size, values.shape[-1]), np.float32)[self.share] >= self.rate
        mask = on_device(kept / np.float32(1 - self.rate), values.device)
        return values * (mask.view(len(mask), *[1] * (values.dim() - 2), -1) if stays is None else mask[stays])


class Trainable(nn.Module, ABC):
    """A subclass makes its layers in `build`, with a last linear layer called `head`."""

    settings: Any
    outcome: Outcome
    head: nn.Linear

    @property
    def outputs(self) -> int:
        return self.outcome.outputs

    @abstractmethod
    def build(self) -> None:
        """Make the layers."""

    @abstractmethod
    def encode(self, corpus: Corpus) -> Any:
        """The stays in whatever form `forward` reads, on the network's device."""

    @abstractmethod
    def forward(self, inputs: Any, rows: np.ndarray, dropout: Dropout) -> Tensor:
        """float32[rows, outputs]."""

    def initialise(self, seed: int) -> None:
        """Make the layers from this seed, leaving torch's own random state as it was."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.build()

    def start_from(self, prior: Tensor) -> None:
        """Begin at the outcome's prior, which a small step size would take many epochs to reach."""
        self.head.bias.data.copy_(prior)

    @torch.no_grad()
    def evaluate(self, inputs: Any, stays: int, rank: int = 0, ranks: int = 1) -> Tensor:
        """float32[stays, outputs], with zeros in the batches that are left to other ranks."""
        self.eval()
        outputs, size = torch.zeros(stays, self.outputs, device=self.device), self.settings.batch_size
        for start in range(rank * size, stays, ranks * size):
            rows = np.arange(start, min(start + size, stays))
            outputs[start : start + size] = self(inputs, rows, Dropout())
        return outputs

    @contextmanager
    def running(self) -> Iterator[None]:
        """Surrounds a fit or a prediction."""
        yield

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    @property
    def learning_rate(self) -> float:
        return self.settings.learning_rate

    def tensor(self, values: np.ndarray) -> Tensor:
        return on_device(values, self.device)
