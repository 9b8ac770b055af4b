"""Whatever `--encoder` names, as an encoder."""

from functools import lru_cache
from pathlib import Path

from clinray.text.vectors.encoders import Encoder


@lru_cache(maxsize=2)
def load_encoder(name: str, *, gpu: bool = True) -> Encoder:
    """A GloVe or word2vec file, or a Hugging Face model by folder or name. A process loads each only once.

    A model runs on a GPU if there is one and `gpu` allows it.
    """
    if Path(name).is_file():
        from clinray.text.vectors.word_vectors import read_word_vectors

        return read_word_vectors(Path(name))
    from clinray.text.vectors.transformer import Transformer

    return Transformer(name, gpu)
