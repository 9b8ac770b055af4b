"""python benchmarks/train_step.py [--threads N]

Times one whole training step of TM-HGNN (forward, backward and Adam, on 32 stays) against the same network as three
PyG GCNConv layers. Our time includes assembling each batch; PyG's batches are built beforehand. The two take turns on
the same batches, and the medians are compared. So does our own path in plain torch, which is the one that a GPU takes.
glibc's malloc is told to keep its memory, since PyG would otherwise spend most of its step on page faults. The last
line is the ratio at MIMIC-III's stay size.
"""

import argparse
import os
import sys
import time

import numpy as np
import torch

from clinray.risk.features.runs import offsets_of
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.tm_hgnn.hypergraph import Hypergraphs, distinct_words
from clinray.risk.models.tm_hgnn.network import TmHgnn
from clinray.risk.models.tm_hgnn.pyg import PygTmHgnn
from clinray.risk.outcomes.classes import Classes
from clinray.risk.settings import TmHgnnSettings
from clinray.risk.training.loop import Trainer

MALLOC = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "8000000000"}
VOCABULARY, CATEGORIES, BATCHES = 30_000, 6, 3
SIZES = {"small": (4, 30, 15), "MIMIC": (13.3, 104, 10), "10 x MIMIC": (133, 104, 1)}  # notes, words a note, rounds


def hypergraphs(notes_per_stay: float, words_per_note: float, settings: TmHgnnSettings, stays: int = 0) -> Hypergraphs:
    """Stays with Zipf words and the relative spreads of the paper's Table 1."""
    random = np.random.default_rng(0)

    def lengths(mean: float, spread: float, count: int) -> np.ndarray:
        drawn = random.gamma(spread**-2, size=count)
        return offsets_of(np.maximum(np.round(drawn * mean / drawn.mean()), 1).astype(np.int64))

    stay_offsets = lengths(notes_per_stay, 7.84 / 13.29, stays or BATCHES * settings.batch_size)
    notes = stay_offsets[-1]
    note_offsets = lengths(words_per_note, 66.82 / 104.25, notes)
    zipf = 1 / np.arange(1 + settings.skip_commonest, 1 + settings.skip_commonest + VOCABULARY)
    tokens = random.choice(VOCABULARY, note_offsets[-1], p=zipf / zipf.sum()).astype(np.int32)
    words, offsets = distinct_words(
        tokens, note_offsets, np.arange(VOCABULARY, dtype=np.int32), settings.words_per_note
    )
    hours = random.uniform(0, 48, notes).astype(np.float32)
    return Hypergraphs(words, offsets, stay_offsets, random.integers(CATEGORIES, size=notes), hours)


def untrained(settings: TmHgnnSettings) -> TmHgnn:
    vectors = np.random.default_rng(0).standard_normal((VOCABULARY, settings.vector_size), np.float32)
    features = Features([*map(str, range(VOCABULARY))], [*map(str, range(CATEGORIES))], {"vectors": vectors})
    network = TmHgnn(settings, features, Classes([0, 1]))
    network.initialise(0)
    return network


def epoch_over_steps(graphs: Hypergraphs, settings: TmHgnnSettings) -> float:
    """An epoch also shuffles, validates a quarter as many stays as it learns from, scores them and saves its state."""
    trainer, stays = Trainer(untrained(settings), seed=0), BATCHES * settings.batch_size
    inputs, targets, ratios = trainer.network.place(graphs), torch.arange(stays) % 2, []
    with trainer.network.running():
        for _ in range(20):
            start = time.perf_counter()
            for step, batch in enumerate(np.arange(stays).reshape(BATCHES, -1)):
                trainer.step(inputs, targets, batch, step)
            stepped = time.perf_counter()
            trainer.run_epoch(inputs, targets)
            trainer.network.outcome.plain_scores(
                trainer.validate(inputs, stays // 4).numpy(), targets[: stays // 4].numpy()
            )
            trainer.save()
            ratios.append((time.perf_counter() - stepped) / (stepped - start))
    return float(np.median(ratios))


def compare(graphs: Hypergraphs, rounds: int, settings: TmHgnnSettings) -> list[float]:
    """The median seconds of our step, of the same in plain torch, and of PyG's."""
    network = untrained(settings)
    peer, trainer = PygTmHgnn(network), Trainer(network, seed=0)
    optimiser = torch.optim.Adam(peer.parameters(), settings.learning_rate)
    inputs, targets = network.place(graphs), torch.arange(BATCHES * settings.batch_size) % 2
    batches = np.arange(len(targets)).reshape(BATCHES, -1)
    expanded = [peer.expand(graphs, rows) for rows in batches]
    with torch.no_grad():
        torch.testing.assert_close(network.evaluate(inputs, batches.shape[1]), peer.eval()(expanded[0]))
    peer.train()

    def ours(batch: int) -> None:
        with network.running():
            trainer.step(inputs, targets, batches[batch], batch)

    def plain(batch: int) -> None:
        network.fused = False
        ours(batch)
        network.fused = True

    def theirs(batch: int) -> None:
        optimiser.zero_grad()
        logits = peer(expanded[batch])[:, 0]
        torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[batches[batch]].float()).backward()
        optimiser.step()

    seconds = {ours: [], plain: [], theirs: []}
    for step in seconds:
        step(0)  # compiles, and warms the allocator
    for _ in range(rounds):
        for step, times in seconds.items():
            for batch in range(BATCHES):
                start = time.perf_counter()
                step(batch)
                times.append(time.perf_counter() - start)
    return [float(np.median(times)) for times in seconds.values()]


def main() -> None:
    if not MALLOC.items() <= os.environ.items():  # malloc reads these only as the process starts
        os.execve(sys.executable, sys.orig_argv, os.environ | MALLOC)
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--threads", type=int, default=1, help="for both sides (default: %(default)s)")
    torch.set_num_threads(parser.parse_args().threads)
    settings, ratios = TmHgnnSettings(), {}
    print(
        f"{'stay size':<12}{'nodes a batch':>14}{'bytes a stay':>14}"
        f"{'PyG ms':>10}{'plain ms':>10}{'ours ms':>10}{'ratio':>8}"
    )
    for name, (notes, words, rounds) in SIZES.items():
        graphs = hypergraphs(notes, words, settings)
        ours, plain, theirs = compare(graphs, rounds, settings)
        ratios[name] = theirs / ours
        shape = f"{len(graphs.words) // BATCHES:>14,}{graphs.nbytes // (BATCHES * settings.batch_size):>14,}"
        print(
            f"{name:<12}{shape}{theirs * 1e3:>10.1f}{plain * 1e3:>10.1f}{ours * 1e3:>10.1f}{ratios[name]:>8.1f}",
            flush=True,
        )
    print(f"a whole epoch over its steps: {epoch_over_steps(hypergraphs(*SIZES['MIMIC'][:2], settings), settings):.2f}")
    print(f"{ratios['MIMIC']:.1f}")


if __name__ == "__main__":
    main()
