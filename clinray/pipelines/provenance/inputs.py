"""What `provenance`, `audit` and `tune` read besides the notes: headings, the encoder, and which admissions matter."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.options.provenance import ChartOptions
from clinray.provenance.settings import NO_ENCODER, WORD2VEC
from clinray.records.files.storage import Location
from clinray.text.segment.sections import headings
from clinray.text.vectors.encoders import Encoder
from clinray.text.vectors.loading import load_encoder

if TYPE_CHECKING:
    from clinray.pipelines.runtime.runner import Runner
    from clinray.steps.reading import Screen
    from clinray.steps.shards import Shards

SHARD_BYTES = 8 << 20
_WORD2VEC_BYTES = 32 << 20  # about five million words, which one core learns in under a minute


def read_headings(options: ChartOptions) -> str:
    """The text of `--headings`, checked."""
    if not options.headings:
        return ""
    try:
        text = Location.of(options.headings).read_bytes().decode("utf-8-sig")
    except (OSError, UnicodeError):
        raise InputError(f"cannot read {options.headings} as UTF-8 text; check --headings") from None
    headings(text)
    return text


def check_encoder(name: str) -> None:
    """Load a file or model now, so that a wrong one is refused before Ray starts and a new one is downloaded once."""
    if name not in (WORD2VEC, NO_ENCODER):
        load_encoder(name, gpu=False)
        load_encoder.cache_clear()


def only_admissions(ids: pa.Array | None, encoder: str) -> "Screen | None":
    """A screen that gathers just these admissions. There is none for word2vec, which learns from the whole corpus."""

    def screen(notes: pa.Table, dropped: Counter[str]) -> np.ndarray:
        wanted = np.asarray(pc.is_in(notes["admission_id"], ids))
        dropped["Of an admission that was not asked for"] += int((~wanted).sum())
        return wanted

    return None if ids is None or encoder == WORD2VEC else screen


def build_encoder(
    runner: "Runner", shards: "Shards", name: str, device: str, seed: int
) -> tuple[Callable[[], Encoder | None], int]:
    """A function that gives a worker the encoder, loading it only once, and how many GPUs that worker needs."""
    if name == NO_ENCODER:
        return lambda: None, 0
    if name != WORD2VEC:
        gpus = 0 if Path(name).is_file() else runner.cluster.gpus_for(device)
        return partial(load_encoder, name, gpu=bool(gpus)), gpus
    from clinray.text.vectors.word_vectors import train_word2vec

    runner.say("Training word2vec")
    texts = [chunk for notes in sample_notes(shards, _WORD2VEC_BYTES) for chunk in notes["text"].chunks]
    vectors = train_word2vec(pa.chunked_array(texts, pa.large_string()), seed)
    return lambda: vectors, 0


def sample_notes(shards: "Shards", size: int) -> Iterator[pa.Table]:
    """Shards until they make about `size` bytes. Admissions fall into shards by a hash, so this is a fair sample."""
    for number in range(shards.count):
        yield (notes := shards.read(number))
        if (size := size - notes.nbytes) <= 0:
            return
