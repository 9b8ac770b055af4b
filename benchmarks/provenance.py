"""How fast both provenance methods are, on one thread, beside the nearest sentence by TF-IDF and by BM25.

    python benchmarks/provenance.py [--data FOLDER]

Admissions are built from MTSamples transcriptions. A summary has 100 sentences: a fifth copied, three fifths reworded
and a fifth from other patients. The cascade runs with its default settings, which are those that are scored for F1.
`--slow` needs sentence-transformers/all-MiniLM-L6-v2, which is downloaded if it is not here.
"""

import argparse
import os
import resource
import textwrap
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from random import Random

for _threads in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[_threads] = "1"

import pyarrow as pa  # noqa: E402
from provenance_baselines import BASELINES, nearest  # noqa: E402
from provenance_corpus import add_data_option, admission, sentences, transcriptions  # noqa: E402

from clinray.api.tracing import audit, trace  # noqa: E402
from clinray.provenance.chart import read_charts  # noqa: E402
from clinray.provenance.dsprov import linking as dsprov  # noqa: E402
from clinray.provenance.methods import link, prepare  # noqa: E402
from clinray.provenance.settings import METHODS, DsprovSettings  # noqa: E402
from clinray.text.segment.sections import headings  # noqa: E402
from clinray.text.vectors.encoders import Embeddings, Encoder  # noqa: E402
from clinray.text.vectors.loading import load_encoder  # noqa: E402
from clinray.text.vectors.word_vectors import train_word2vec  # noqa: E402

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SIZES = (5, 40, 1200)


def reword(sentence: str, random: Random) -> str:
    """Drop a quarter of the words, and move the first part to the end."""
    words = [word for word in sentence.rstrip(".").split() if random.random() > 0.25] or ["Unchanged"]
    cut = random.randrange(len(words))
    return " ".join(["Overall", *words[cut:], "as", "before", *words[:cut]]) + "."


def build(data: Path, size: int) -> tuple[str, list[str]]:
    random = Random(size)
    texts = random.sample(transcriptions(data), size + 20)
    own, foreign = ([s for text in part for s in sentences(text)] for part in (texts[:size], texts[size:]))
    lines = random.choices(own, k=20) + [reword(s, random) for s in random.choices(own, k=60)]
    lines += random.sample(foreign, 20)
    random.shuffle(lines)
    return textwrap.fill(" ".join(lines), 72), texts[:size]


def seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """The median of several runs, after one that loads and compiles."""
    work()
    return sorted(once(work) for _ in range(repeats))[repeats // 2]


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def linked(notes: pa.Table, method: str, encoder: Encoder | None = None) -> pa.Table:
    return link(prepare(notes, method, encoder), METHODS[method]())


def peak(data: Path, options: dict) -> tuple[float, float]:
    """Seconds and GiB for the largest admission, in a process of its own."""
    taken = once(partial(trace, *build(data, SIZES[-1]), **options))
    status = Path("/proc/self/status")  # Unlike Linux's rusage, this leaves out the process that started this one.
    if status.exists():
        return taken, int(status.read_text().split("VmHWM:")[1].split()[0]) / 2**20
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30


def two_notes(data: Path) -> float:
    """dsprov's flows, clusters and matches for two notes of 2,500 words, whose vectors are already there."""
    words = " ".join(transcriptions(data)[:40]).split()
    (chart,) = read_charts(admission(" ".join(words[:2500]), [" ".join(words[1250:3750])]), headings())
    embeddings = Embeddings(load_encoder(MODEL, gpu=False))
    return seconds(lambda: dsprov.link(dsprov.prepare(chart, embeddings), DsprovSettings()), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_option(parser)
    parser.add_argument("--slow", action="store_true", help="also memory, and MiniLM, which take minutes")
    arguments = parser.parse_args()
    data, columns = arguments.data, ("cascade", *BASELINES, "dsprov", "audit's rules")
    print(f"{'notes':>6} {'MB':>6}", *(f"{name + ', ms':>18}" for name in columns))
    for size in SIZES:
        summary, notes = build(data, size)
        table, vectors = admission(summary, notes), train_word2vec(pa.array(notes[:40]), seed=0)
        works = [partial(linked, table, "cascade"), *(partial(nearest, each, table) for each in BASELINES.values())]
        works += [partial(linked, table, "dsprov", vectors), partial(audit, summary, notes, checker="none")]
        taken = (seconds(work, 1 if size == SIZES[-1] else 7) for work in works)
        print(f"{size:>6} {table['text'].nbytes / 1e6:>6.2f}", *(f"{1000 * each:>18.0f}" for each in taken), flush=True)
    if not arguments.slow:
        return

    methods = {"cascade": {}, "dsprov with word2vec": {"method": "dsprov"}}
    methods |= {"dsprov with MiniLM": {"method": "dsprov", "encoder": MODEL}}
    for name, options in methods.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            cold, memory = process.submit(peak, data, options).result()
        print(f"{name}, {SIZES[-1]:,} notes, from cold: {cold:.1f} s and {memory:.2f} GiB", flush=True)
    print(f"dsprov, two embedded notes of 2,500 words: {two_notes(data):.2f} s")
    assisted = seconds(partial(trace, *build(data, 40), encoder=MODEL), 1)
    print(f"The cascade with that encoder, 40 notes: {assisted:.2f} s")


if __name__ == "__main__":
    main()
