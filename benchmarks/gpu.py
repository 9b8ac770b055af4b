"""python benchmarks/gpu.py [--device cuda] [--encoder NAME] [--stays 15000]

Checks every neural model on a GPU against the CPU, and times it. Each is trained for two epochs on each device, from
the same seed and made-up stays. Its outputs on the GPU must be those that the same weights give on the CPU, and the
losses of the two trainings must be close. Then an epoch of TM-HGNN is timed at MIMIC-III's size; the aim is 1 s on an
H100. The exit status is 1 if any check fails. `--device cpu` tries the script itself.
"""

import argparse
import sys
import time
from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from train_step import SIZES, hypergraphs, untrained

from clinray.pipelines.runtime.capacity import gpu_fault
from clinray.records.vitals import BENCHMARK_VARIABLES
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.events import Events
from clinray.risk.learning import fit_features, train_model
from clinray.risk.outcomes.classes import Classes
from clinray.risk.settings import MODELS, TmHgnnSettings
from clinray.risk.training.loop import Trainer
from clinray.text.clinical.lexicon import load_lexicon

SAME_WEIGHTS, SAME_TRAINING = 2e-3, 0.02  # the most by which outputs, and losses, may differ
IN_BFLOAT16 = 0.1  # outputs of the transformer, which a GPU fine-tunes and a CPU does not
HEART_RATE = next(name for name in BENCHMARK_VARIABLES if name.casefold() == "heart rate")


def stays(count: int, seed: int) -> Corpus:
    random, ids = np.random.default_rng(seed), [f"{seed}-{number}" for number in range(count)]
    labels, notes = np.arange(count) % 2, []
    for stay, label in zip(ids, labels.tolist(), strict=True):
        for hour in range(random.integers(2, 12)):
            words = [f"w{number}" for number in random.zipf(1.3, 80) % 3000] + ["shock"] * (
                random.random() < 0.4 * label
            )
            about = {"stay_id": stay, "note_id": f"{stay}-{hour}", "category": f"c{hour % 3}", "hours": float(hour)}
            notes.append(about | {"text": " ".join(words)})
    table = pa.table({"stay_id": ids, "patient_id": ids, "label": labels})
    rates = 80 + 10 * labels + random.integers(20, size=count)
    corpus = ReadNotes(pa.Table.from_pylist(notes), load_lexicon()).corpus(table, keep_text=True)
    return replace(corpus, events=Events.of(*([(1, HEART_RATE, rate)] for rate in rates)))


def check(name: str, device: str, train: Corpus, val: Corpus, encoder: str) -> bool:
    kind, runs = MODELS[name].settings, []
    settings = kind.parse({"epochs": 2} | ({"encoder": encoder} if "encoder" in kind.model_fields else {}))
    features = fit_features(name, settings, train, 0)
    for where in ("cpu", device):
        points, began = [], time.perf_counter()
        hook = lambda point, _, points=points: points.append((time.perf_counter(), point["train_loss"]))  # noqa: E731
        model = train_model(name, settings, features, train, val, Classes([0, 1]), 0, device=where, on_epoch=hook)
        runs.append((points[-1][0] - (points[-2][0] if len(points) > 1 else began), points[-1][1]))
    outputs = model.scorer.predict(val)
    model.scorer.move_to("cpu")
    apart, losses_apart = abs(outputs - model.scorer.predict(val)).max(), abs(runs[0][1] - runs[1][1])
    agrees = (
        apart <= IN_BFLOAT16
        if MODELS[name].reads == "text"
        else apart <= SAME_WEIGHTS and losses_apart <= SAME_TRAINING
    )
    print(
        f"{name:<26}{runs[0][0]:>10.2f}{runs[1][0]:>10.2f}{apart:>12.1e}{losses_apart:>12.1e}",
        "" if agrees else "DIFFERS",
        flush=True,
    )
    return bool(agrees)


def epoch_seconds(device: str, count: int) -> float:
    settings = TmHgnnSettings()
    network = untrained(settings).to(device)
    inputs = network.place(hypergraphs(*SIZES["MIMIC"][:2], settings, count))
    trainer, targets, seconds = Trainer(network, seed=0), network.tensor(np.arange(count) % 2), []
    with network.running():
        for _ in range(3):
            began = time.perf_counter()
            trainer.run_epoch(inputs, targets)  # It ends by reading the losses, and so waits for the device.
            seconds.append(time.perf_counter() - began)
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="for the transformer")
    parser.add_argument(
        "--stays", type=int, default=15_000, help="in the timed epoch; a 64th as many are in the checks"
    )
    options = parser.parse_args()
    if options.device != "cpu" and (fault := gpu_fault()):
        sys.exit(f"No GPU can be used: {fault}")
    print("CPU only" if options.device == "cpu" else torch.cuda.get_device_name(options.device))
    train, val = stays(max(options.stays // 64, 16), 0), stays(16, 1)
    print(f"{'an epoch':<26}{'CPU, s':>10}{'device, s':>10}{'outputs':>12}{'losses':>12}")
    agreed = [check(name, options.device, train, val, options.encoder) for name in MODELS if MODELS[name].neural]
    print(f"TM-HGNN, {options.stays:,} stays: {epoch_seconds(options.device, options.stays):.2f} s an epoch")
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
