"""A batch's word nodes, in two forms with one interface. `layers` states what both compute."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag, pad

from clinray.risk.models.tm_hgnn import layers
from clinray.risk.models.tm_hgnn.hypergraph import Batch
from clinray.risk.models.tm_hgnn.lanes import LANES
from clinray.risk.training.trainable import on_device

_PART = 2048  # rows that a thread takes at a time; fixed, so that sums don't depend on the number of threads


class PlainWordNodes:
    """Plain torch, for a GPU and for evidence: the words stay on the device, and a step is a few large kernels."""

    def __init__(self, words: Tensor, batch: Batch, table: Tensor) -> None:
        nodes = int(batch.offsets[-1])
        layout = np.stack([batch.sizes, batch.offsets[:-1], batch.starts - batch.offsets[:-1]])
        sizes, self.offsets, shifts = on_device(layout, words.device)
        self.notes = torch.repeat_interleave(sizes, output_size=nodes)  # int64[W]
        self.nodes = torch.arange(nodes, device=words.device)
        self.words, self.table = words[self.nodes + shifts[self.notes]].long(), table

    def states(self, weights: Sequence[Tensor], contexts: Tensor) -> list[Tensor]:
        """Every node's state after each layer, [W, H]."""
        self.projected = embedding(self.words, self.table @ weights[0])
        states = [(self.projected + embedding(self.notes, contexts[0])).relu()]
        if len(weights) == 2:
            states.append(torch.addmm(embedding(self.notes, contexts[1]), states[0], weights[1]).relu())
        return states

    def sums(self, weights: Sequence[Tensor], contexts: Tensor) -> Tensor:
        """Each note's sum of its nodes' states, [layers, N, H], from weights [D, H] and, for two layers, [H, H]."""
        states = self.states(weights, contexts)
        return torch.stack([embedding_bag(self.nodes, state, self.offsets, mode="sum") for state in states])


class FusedWordNodes:
    """Compiled loops, for a CPU. The results are the same to the bit with any number of threads."""

    def __init__(self, ids: Tensor, batch: Batch, table: Tensor, threads: int) -> None:
        words, present = ids.numpy().take(batch.positions), np.zeros(len(table), bool)
        present[words] = True
        distinct, place_of = np.flatnonzero(present), np.empty(len(table), np.uint32)
        place_of[distinct] = np.arange(len(distinct))
        self.places, self.rows = place_of.take(words), table.index_select(0, torch.from_numpy(distinct))  # [W], [V, D]
        self.threads = threads
        # Parts hold whole notes, so no two threads add to the same row.
        self.offsets, firsts = batch.offsets, np.searchsorted(batch.offsets, np.arange(0, batch.offsets[-1], _PART))
        self.note_parts = list(pairwise([*firsts.tolist(), len(batch.starts)]))
        self.word_parts = [slice(start, start + _PART) for start in range(0, len(distinct), _PART)]

    def sums(self, weights: Sequence[Tensor], contexts: Tensor) -> Tensor:
        if not (spare := -contexts.shape[2] % LANES):
            return _Sums.apply(self, contexts, *weights)
        wider = [pad(weight, (0, spare, 0, spare * layer)) for layer, weight in enumerate(weights)]
        return _Sums.apply(self, pad(contexts, (0, spare)), *wider)[..., :-spare]

    def forward(self, contexts: np.ndarray, weights: list[np.ndarray]) -> np.ndarray:
        self.contexts, self.weights, sums = contexts, weights, np.zeros_like(contexts)
        first = torch.from_numpy(weights[0])
        # One allocation: malloc keeps a block of this size for the next step, but hands smaller ones back in pieces.
        self.projected, self.d_projected = _aligned(2, len(self.rows), contexts.shape[2])
        self.active = np.empty((len(self.places), contexts.shape[2] // LANES), np.uint64)

        def project(part: slice) -> None:
            torch.mm(self.rows[part], first, out=torch.from_numpy(self.projected[part]))

        self._map(project, self.word_parts)
        self._over_notes(layers.forward, weights[-1], sums)
        return sums

    def backward(self, d_sums: np.ndarray) -> list[np.ndarray]:
        """The gradients of the contexts and of each weight."""
        d_contexts, d_projected = np.zeros_like(self.contexts), self.d_projected
        d_projected.fill(0)
        targets, d_targets = self.places, d_projected
        if self.threads > 1:  # Threads share words, so nodes get rows, which are added in order.
            targets = np.arange(len(targets), dtype=np.uint32)
            d_targets = np.zeros((len(targets), d_sums.shape[2]), np.float32)
        seconds = self._over_notes(layers.backward, self.weights[-1].T, d_sums, d_contexts, targets, d_targets)
        if self.threads > 1:
            torch.from_numpy(d_projected).index_add_(0, *map(torch.from_numpy, (self.places.view(np.int32), d_targets)))
        firsts = self._map(
            lambda part: (self.rows[part].T @ torch.from_numpy(d_projected[part])).numpy(), self.word_parts
        )
        pairs = zip([firsts, map(np.transpose, seconds)], self.weights, strict=False)
        return [d_contexts, *(sum(parts, np.zeros_like(weight)) for parts, weight in pairs)]

    def _over_notes(self, loop: Callable[..., Any], weight: np.ndarray, *rest: np.ndarray) -> list[Any]:
        shared = self.places, self.active, self.projected, _aligned_copy(weight), self.contexts
        return self._map(lambda notes: loop(self.offsets, notes, *shared, *rest), self.note_parts)

    def _map(self, work: Callable[[Any], Any], parts: list[Any]) -> list[Any]:
        return list((_pool(self.threads).map if min(self.threads, len(parts)) > 1 else map)(work, parts))


def _aligned(*shape: int) -> np.ndarray:
    """Uninitialised float32s that begin on a cache line."""
    room = np.empty(math.prod(shape) + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][: len(room) - 16].reshape(shape)


def _aligned_copy(matrix: np.ndarray) -> np.ndarray:
    (copy := _aligned(*matrix.shape))[:] = matrix
    return copy


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))


class _Sums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, nodes: FusedWordNodes, *tensors: Tensor) -> Tensor:
        ctx.nodes = nodes
        contexts, *weights = (tensor.detach().contiguous().numpy() for tensor in tensors)
        return torch.from_numpy(nodes.forward(contexts, weights))

    @staticmethod
    def backward(ctx: Any, *d_sums: Tensor) -> tuple[Tensor | None, ...]:
        return None, *map(torch.from_numpy, ctx.nodes.backward(d_sums[0].contiguous().numpy()))
