"""Any Hugging Face encoder over long notes: windows of word pieces, and the mean of all their states.

A model holds the encoder's configuration, tokeniser and weights, so that predicting downloads nothing.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import offsets_of, owners_of, ranges
from clinray.risk.features.vocabulary import as_array
from clinray.text.vectors import hub

_PIECES_AT_ONCE, _PIECES_ON_A_GPU = 2048, 32768
_WEIGHTS = "encoder."


@dataclass(frozen=True)
class Windows:
    pieces: list[np.ndarray]  # int32, with the tokeniser's special pieces
    offsets: np.ndarray  # int64[S + 1], each stay's windows
    dropped: int  # pieces past the cap


@dataclass(frozen=True)
class Pretrained:
    described: Mapping[str, np.ndarray]  # its `config` and `tokeniser`
    encoder: Any

    @classmethod
    def load(cls, name: str) -> "Pretrained":
        """Frozen, and shared by all in this process who ask for it."""
        return _loaded(name)

    @staticmethod
    def describe(name: str) -> dict[str, np.ndarray]:
        config = hub.load_config(name).to_json_string(use_diff=False)
        return {"config": as_array(config), "tokeniser": as_array(hub.load_tokenizer(name).backend_tokenizer.to_str())}

    @classmethod
    def blank(cls, described: Mapping[str, np.ndarray]) -> Self:
        """With random weights, from one seed for all fits, so that they can share its vectors."""
        import transformers

        config = transformers.AutoConfig.for_model(**json.loads(described["config"].tobytes()))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            encoder = transformers.AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)
        return cls(described, encoder.eval().requires_grad_(False))

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        weights = {key.removeprefix(_WEIGHTS): torch.tensor(arrays[key]) for key in arrays if key.startswith(_WEIGHTS)}
        (blank := cls.blank(arrays)).encoder.load_state_dict(weights)
        return blank

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            **self.described,
            **{_WEIGHTS + name: own.cpu().numpy() for name, own in self.encoder.state_dict().items()},
        }

    def on(self, device: str) -> Self:
        self.encoder.to(device)
        return self

    @cached_property
    def tokeniser(self) -> Tokenizer:
        tokeniser = Tokenizer.from_buffer(self.described["tokeniser"].tobytes())
        tokeniser.no_padding()
        tokeniser.no_truncation()
        return tokeniser

    @property
    def width(self) -> int:
        return self.encoder.config.hidden_size

    def read_ahead(self, corpus: Corpus, settings: Any) -> Corpus:
        """A stay's first note carries its vector, which `take` and `concatenate` then look after."""
        if _column(settings) in corpus.notes.column_names:
            return corpus
        vectors = np.zeros((len(corpus.notes), self.width), np.float32)
        vectors[corpus.stay_offsets[:-1]] = self.frozen_vectors(corpus, settings)
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), self.width)
        return replace(corpus, notes=corpus.notes.append_column(_column(settings), column))

    def frozen_vectors(self, corpus: Corpus, settings: Any) -> np.ndarray:
        """float32[S, width]: those that were read ahead with these settings, or else new ones."""
        if _column(settings) in corpus.notes.column_names:
            vectors = corpus.notes[_column(settings)].take(corpus.stay_offsets[:-1]).combine_chunks()
            return vectors.flatten().to_numpy().reshape(len(corpus), self.width)
        if not len(corpus):
            return np.empty((0, self.width), np.float32)
        return self.stay_vectors(self.windows(corpus, settings), np.arange(len(corpus))).cpu().numpy()

    def word_vectors(self, words: list[str], size: int) -> np.ndarray:
        """The leading principal components of each word's mean input embedding, float32[words, size], of variance 1."""
        table = self.encoder.get_input_embeddings().weight.cpu().numpy()
        pieces = self.tokeniser.encode_batch(words, add_special_tokens=False)
        means = np.array([table[own.ids].sum(axis=0) / max(len(own.ids), 1) for own in pieces]).reshape(
            -1, table.shape[1]
        )
        vectors = np.zeros((len(words), size), np.float32)
        if len(words):
            centred = np.asarray(means - means.mean(axis=0), np.float64)
            axes = np.linalg.eigh(centred.T @ centred)[1][:, : -size - 1 : -1]
            vectors[:, : axes.shape[1]] = centred @ axes
        return vectors / (vectors.std() if vectors.any() else 1)

    def windows(self, corpus: Corpus, settings: Any) -> Windows:
        pieces, counts, dropped, texts = [], [], 0, corpus.notes["text"]
        positions = getattr(self.encoder.config, "max_position_embeddings", -1)  # -1 where there is no limit
        window = min(settings.window, positions - 2) if positions > 0 else settings.window
        for stay in range(len(corpus)):
            text = "\n".join(texts[corpus.stay_offsets[stay] : corpus.stay_offsets[stay + 1]].to_pylist())
            whole = self.tokeniser.encode(text, add_special_tokens=False)
            size, cap = window - self.tokeniser.num_special_tokens_to_add(False), settings.pieces_per_stay
            dropped += max(len(whole) - cap, 0)
            marked = self.tokeniser.post_process(whole)
            ids, real = np.array(marked.ids, np.int32), np.flatnonzero([s is not None for s in marked.sequence_ids])
            first, end = (real[0], real[-1] + 1) if len(real) else (0, 0)
            body = ids[first:end][:cap]
            starts = range(0, max(len(body), 1), size)
            pieces += [np.concatenate([ids[:first], body[start : start + size], ids[end:]]) for start in starts]
            counts.append(len(starts))
        return Windows(pieces, offsets_of(np.array(counts)), dropped)

    def stay_vectors(self, windows: Windows, rows: np.ndarray) -> Tensor:
        """The mean state over all of each stay's pieces, [rows, width]."""
        is_tuned = next(self.encoder.parameters()).requires_grad
        chosen, offsets = ranges(windows.offsets, rows)
        lengths = np.array([len(windows.pieces[i]) for i in chosen])
        order, stays = np.argsort(lengths, kind="stable"), owners_of(offsets)
        at_once = _PIECES_AT_ONCE if self.encoder.device.type == "cpu" else _PIECES_ON_A_GPU
        sums, size = torch.zeros(len(rows), self.width, device=self.encoder.device), -(-at_once // lengths.max())
        for group in np.split(order, range(size, len(order), size)):
            pieces = [windows.pieces[i] for i in chosen[group]]
            # Recomputed in the backward pass, so that memory does not grow with the length of the stays.
            states = checkpoint(self._sums, pieces, use_reentrant=False) if is_tuned else self._sums(pieces)
            sums.index_add_(0, self._tensor(stays[group]), states)
        return sums / self._tensor(np.bincount(stays, lengths).astype(np.float32))[:, None]

    def _sums(self, pieces: Sequence[np.ndarray]) -> Tensor:
        lengths = np.array([len(own) for own in pieces])
        real = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(real.shape, self.encoder.config.pad_token_id or 0, np.int64)
        ids[real] = np.concatenate(pieces)
        mask = self._tensor(real.astype(np.int64))
        halved = self.encoder.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast("cuda", torch.bfloat16) if halved else nullcontext():  # The weights stay in float32.
            states = self.encoder(input_ids=self._tensor(ids), attention_mask=mask)[0]
        return (states.float() * mask[..., None]).sum(dim=1)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.encoder.device)


@lru_cache(maxsize=1)
def _loaded(name: str) -> Pretrained:
    return Pretrained(Pretrained.describe(name), hub.load_model(name).eval().requires_grad_(False))


def _column(settings: Any) -> str:
    return settings.model_dump_json(include={"encoder", "pretrained", "window", "pieces_per_stay"})
