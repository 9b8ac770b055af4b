"""Word vectors in context, from any sentence-transformers or Hugging Face model: its word pieces, averaged per word."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clinray.errors import InputError
from clinray.text.encoders import Sentence, unit

_PIECES_PER_BATCH = {"cpu": 1024, "cuda": 32768}
_LONGEST = 512  # pieces; a longer sentence is read in several windows
_SURROGATE = re.compile("[\ud800-\udfff]")


class Transformer:
    def __init__(self, name: str, gpu: bool) -> None:
        import torch

        self.device = "cuda" if gpu and torch.cuda.is_available() else "cpu"
        self.tokenizer, model = _load(name)
        self.model = (model.get_encoder() if model.config.is_encoder_decoder else model).to(self.device).eval()
        positions = getattr(model.config, "max_position_embeddings", _LONGEST)
        self.window = min(_LONGEST, self.tokenizer.model_max_length, positions - 2)  # RoBERTa keeps two for itself.

    def encode(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        windows = self.tokenizer(
            [_SURROGATE.sub(" ", sentence.text) for sentence in sentences],
            truncation=True,
            max_length=self.window,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        vectors = [np.zeros((len(sentence.words), self.model.config.hidden_size), np.float16) for sentence in sentences]
        for window, pieces in self._pieces(windows["input_ids"]):  # float32[pieces, dimensions]
            owner = windows["overflow_to_sample_mapping"][window]
            sentence, (starts, ends) = sentences[owner], np.array(windows["offset_mapping"][window]).T
            inside = (starts < sentence.ends[:, None]) & (ends > sentence.starts[:, None])  # [words, pieces]
            vectors[owner][:] = unit(vectors[owner] + unit(inside @ pieces))
        return vectors

    def _pieces(self, windows: list[list[int]]) -> Iterator[tuple[int, np.ndarray]]:
        """Each window's last hidden states, from batches of like length so that little is padding."""
        import torch

        waiting = sorted(range(len(windows)), key=lambda window: -len(windows[window]))
        at = 0
        while at < len(waiting):
            batch = waiting[at : at + max(1, _PIECES_PER_BATCH[self.device] // len(windows[waiting[at]]))]
            rows = [torch.tensor(windows[window]) for window in batch]
            ids = torch.nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0).to(self.device)
            mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
            with torch.inference_mode():
                states = self.model(input_ids=ids, attention_mask=mask.long().to(self.device)).last_hidden_state
            for window, pieces in zip(batch, states.float().cpu().numpy(), strict=True):
                yield window, pieces[: len(windows[window])]
            at += len(batch)


def quieten_hub() -> None:
    """Stop the model libraries from reporting use, and from asking the hub to convert a model."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def _load(name: str) -> tuple[Any, Any]:
    folder = Path(name).is_dir()
    if folder and not any(Path(name).glob("*.safetensors")):
        raise InputError(f"the encoder {name} has no .safetensors weights; save it again with save_pretrained")
    if not folder and (name.startswith((".", "/", "~")) or Path(name).suffix in (".txt", ".bin", ".gz", ".vec")):
        raise InputError(
            f"the encoder {name} does not exist; give a file of word vectors, a model's folder or its name"
        )
    quieten_hub()
    import torch
    from transformers import AutoModel, AutoTokenizer

    for offline in (True, False):  # The hub is asked only for a model that is not here yet.
        options: dict[str, Any] = {"local_files_only": offline, "trust_remote_code": False}
        try:
            model = AutoModel.from_pretrained(name, dtype=torch.float32, use_safetensors=folder or None, **options)
            return AutoTokenizer.from_pretrained(name, **options), model
        except (OSError, ValueError):
            continue
    raise InputError(f"the encoder {name} could not be loaded or downloaded; check its name, or give its folder")
