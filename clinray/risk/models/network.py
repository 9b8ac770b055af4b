"""The frame of a neural model: it encodes a corpus once, and then scores any rows of it."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features, fit_word_vectors
from clinray.risk.models.scorer import Scorer, TrainingData
from clinray.risk.settings import WordVectorSettings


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
        mask = torch.from_numpy(kept / np.float32(1 - self.rate)).to(values.device)
        return values * (mask.view(len(mask), *[1] * (values.dim() - 2), -1) if stays is None else mask[stays])


class Network(nn.Module, Scorer):
    """A subclass makes its layers in `build`, with a last linear layer called `head`."""

    feature_kind: ClassVar[str] = "word2vec"
    feature_settings: ClassVar[tuple[str, ...]] = tuple(WordVectorSettings.model_fields)
    head: nn.Linear

    def __init__(self, settings: Any, features: Features, classes: int) -> None:
        nn.Module.__init__(self)
        Scorer.__init__(self, settings, features, classes)
        self.outputs = 1 if classes == 2 else classes

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        return fit_word_vectors(settings, train, seed)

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
        """Begin at the classes' log frequencies, which a small step size would take many epochs to reach."""
        self.head.bias.data.copy_(prior[1:] - prior[0] if self.classes == 2 else prior)

    def class_logits(self, inputs: Any, rows: np.ndarray, dropout: Dropout) -> Tensor:
        """float32[rows, classes]. With two classes the first logit is 0, so the softmax is the paper's sigmoid."""
        return nn.functional.pad(self(inputs, rows, dropout), (self.classes - self.outputs, 0))

    @torch.no_grad()
    def evaluate(self, inputs: Any, stays: int, rank: int = 0, ranks: int = 1) -> Tensor:
        """float32[stays, classes], with zeros in the batches that are left to other ranks."""
        logits, size = torch.zeros(stays, self.classes, device=self.device), self.settings.batch_size
        for start in range(rank * size, stays, ranks * size):
            rows = np.arange(start, min(start + size, stays))
            logits[start : start + size] = self.class_logits(inputs, rows, Dropout())
        return logits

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
        """A copy on the network's device, since the array may be read-only."""
        return torch.tensor(values, device=self.device)

    def learn(self, data: TrainingData) -> tuple[np.ndarray, np.ndarray]:
        from clinray.risk.training.loop import fit

        return fit(self, data), data.val_targets

    def logits(self, corpus: Corpus) -> np.ndarray:
        with self.running():
            return self.evaluate(self.encode(corpus), len(corpus)).cpu().numpy()

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.state_dict().items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.initialise(0)
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
