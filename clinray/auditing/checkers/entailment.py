"""A natural language inference model from Hugging Face, as a checker."""

import re
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clinray.errors import InputError
from clinray.text.vectors import hub

_PIECES_PER_BATCH = {"cpu": 768, "cuda": 32768}
_LONGEST = 512  # pieces
_SURROGATE = re.compile("[\ud800-\udfff]")
_REMEDY = "give --checker (in Python, checker=) an entailment model's name or folder, a server's URL, or none"


def announce(name: str, say: Callable[[str], None] | None) -> None:
    if not hub.is_here(name):
        message = f"Downloading the checker {name} from Hugging Face, once. No text leaves this machine."
        say(message) if say else print(message, file=sys.stderr)


class Entailment:
    def __init__(self, name: str, gpu: bool) -> None:
        import torch

        try:
            model = hub.load_model(name, "AutoModelForSequenceClassification", "checker")
            self.tokenizer = hub.load_tokenizer(name, "checker")
        except InputError as error:
            raise InputError(f"{str(error).partition(';')[0]}; {_REMEDY}") from None
        labels = {label.casefold(): int(number) for number, label in model.config.id2label.items()}
        self.supported = next((labels[label] for label in labels if label.startswith(("entail", "support"))), None)
        self.contradicted = next(
            (labels[label] for label in labels if label.startswith(("contradict", "refute"))), None
        )
        if self.supported is None:
            raise InputError(f"the checker {name} has no label called entailment; {_REMEDY}")
        self.device = "cuda" if gpu and torch.cuda.is_available() else "cpu"
        self.model = model.to(self.device, _precision(torch, self.device)).eval()
        positions = getattr(model.config, "max_position_embeddings", _LONGEST)
        self.window = min(_LONGEST, self.tokenizer.model_max_length, positions - 2)
        self._distances, self._lock = _Distances(self.model), threading.Lock()

    def check(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """In batches of like length, so that little is padding."""
        import torch

        chances = np.zeros((len(pairs), 2))
        if not pairs:
            return chances
        sides = ([_SURROGATE.sub(" ", text) for text in side] for side in zip(*pairs, strict=True))
        encoded = self.tokenizer(*sides, truncation=True, max_length=self.window)
        lengths = list(map(len, encoded["input_ids"]))
        waiting = sorted(range(len(pairs)), key=lengths.__getitem__, reverse=True)
        while waiting:
            size = max(1, _PIECES_PER_BATCH[self.device] // lengths[waiting[0]])
            batch, waiting = waiting[:size], waiting[size:]
            inputs = self.tokenizer.pad(
                {key: [rows[at] for at in batch] for key, rows in encoded.items()}, return_tensors="pt"
            )
            with self._lock, torch.inference_mode():
                self._distances.keep(lengths[batch[0]])
                found = self.model(**inputs.to(self.device)).logits.float().softmax(1).cpu().numpy()  # [batch, labels]
            chances[batch, 0] = found[:, self.supported]
            chances[batch, 1] = 0 if self.contradicted is None else found[:, self.contradicted]
        return chances


class _Distances:
    """DeBERTa scores every token against all 512 distances, though a short pair has few. This spares it the others.

    The answers are the same, and come a third sooner.
    """

    def __init__(self, model: Any) -> None:
        narrows = model.config.model_type == "deberta-v2" and model.config.relative_attention
        self._encoder = model.base_model.encoder if narrows else None
        self._all = self._encoder.rel_embeddings.weight.data if self._encoder else None  # [2 * reach, width]

    def keep(self, longest: int) -> None:
        if self._encoder and self._all is not None:
            middle = len(self._all) // 2
            reach = min(longest, middle)
            self._encoder.rel_embeddings.weight.data = self._all[middle - reach : middle + reach]
            for layer in self._encoder.layer:
                layer.attention.self.pos_ebd_size = reach


def _precision(torch: Any, device: str) -> Any:
    """bfloat16 where the hardware has it, which is nearly three times as fast; elsewhere it is slower."""
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return torch.bfloat16 if native() else torch.float32
