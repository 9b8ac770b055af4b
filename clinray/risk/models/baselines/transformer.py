"""Any Hugging Face encoder over long notes: windows of word pieces, the mean of all their states, and a small head.

On a CPU the encoder is frozen, so each stay is embedded once. On a GPU it is fine-tuned, in bfloat16. The
model holds the encoder's configuration, tokeniser and weights, so that predicting downloads nothing.
"""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from clinray.risk.features.corpus import Corpus, offsets_of, owners_of, ranges
from clinray.risk.features.vocabulary import Features, as_array
from clinray.risk.models.network import Network
from clinray.risk.tasks.classes import Classes
from clinray.risk.training.data import TrainingData
from clinray.risk.training.trainable import Dropout
from clinray.text.vectors import hub

_PIECES_AT_ONCE, _PIECES_ON_A_GPU = 2048, 32768


@dataclass(frozen=True)
class Windows:
    pieces: list[np.ndarray]  # int32, with the tokeniser's special pieces
    offsets: np.ndarray  # int64[S + 1], each stay's windows
    dropped: int  # pieces past the cap


class Transformer(Network):
    feature_kind, feature_settings = "tokeniser", ("encoder",)

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        config = hub.load_config(settings.encoder).to_json_string(use_diff=False)
        tokeniser = hub.load_tokenizer(settings.encoder).backend_tokenizer.to_str()
        return Features.count(train, min_count=1).adding(config=as_array(config), tokeniser=as_array(tokeniser))

    @classmethod
    def read_ahead(cls, settings: Any, corpus: Corpus) -> Corpus:
        if settings.fine_tune or not len(corpus):
            return corpus
        network = cls(settings, cls.fit_features(settings, corpus.take([]), 0), Classes([0, 1]))
        network.start_encoder(tuned=False)
        network.initialise(0)
        # A stay's first note carries its vector, which `take` and `concatenate` then look after.
        vectors = np.zeros((len(corpus.notes), network.width), np.float32)
        vectors[corpus.stay_offsets[:-1]] = network._stay_vectors(network._windows(corpus), np.arange(len(corpus)))
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), network.width)
        return replace(corpus, notes=corpus.notes.append_column(network.column, column))

    def start_encoder(self, tuned: bool) -> None:
        self.tuned = tuned
        if self.settings.pretrained:
            self.encoder = hub.load_model(self.settings.encoder)
        else:
            self._blank_encoder()

    def build(self) -> None:
        self.encoder.eval().requires_grad_(self.tuned)
        self.tokeniser = Tokenizer.from_buffer(self.features.arrays["tokeniser"].tobytes())
        self.tokeniser.no_padding()
        self.tokeniser.no_truncation()
        self.width, hidden = self.encoder.config.hidden_size, self.settings.hidden
        self.hidden = nn.Sequential(nn.LayerNorm(self.width), nn.Linear(self.width, hidden), nn.ReLU())
        self.head = nn.Linear(hidden, self.outputs)

    def train(self, mode: bool = True) -> Self:
        """The encoder is never in training mode: its own dropout would draw from outside the fit's random state."""
        super().train(mode)
        self.encoder.eval()
        return self

    def learn(self, data: TrainingData) -> np.ndarray:
        self.start_encoder(data.device != "cpu" if self.settings.fine_tune is None else self.settings.fine_tune)
        return super().learn(data)

    def weights(self) -> dict[str, np.ndarray]:
        return super().weights() | {"tuned": np.array([self.tuned])}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.tuned = bool(weights["tuned"][0])
        self._blank_encoder()
        super().restore({name: value for name, value in weights.items() if name != "tuned"})

    @property
    def learning_rate(self) -> float:
        return self.settings.fine_tune_rate if self.tuned else self.settings.learning_rate

    @property
    def column(self) -> str:
        """The column of notes in which `read_ahead` leaves this frozen encoder's vectors."""
        return self.settings.model_dump_json(include={"encoder", "pretrained", "window", "pieces_per_stay"})

    def encode(self, corpus: Corpus) -> Windows | Tensor:
        """Windows if the encoder learns, and otherwise each stay's vector, [S, width]."""
        if self.tuned:
            return self._windows(corpus)
        if self.column in corpus.notes.column_names:
            vectors = corpus.notes[self.column].take(corpus.stay_offsets[:-1]).combine_chunks()
            return self.tensor(vectors.flatten().to_numpy().reshape(len(corpus), self.width))
        return self._stay_vectors(self._windows(corpus), np.arange(len(corpus)))

    def forward(self, inputs: Windows | Tensor, rows: np.ndarray, dropout: Dropout) -> Tensor:
        vectors = self._stay_vectors(inputs, rows) if isinstance(inputs, Windows) else inputs[self.tensor(rows)]
        return self.head(dropout(self.hidden(vectors)))

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        return {f"word pieces past a stay's first {self.settings.pieces_per_stay:,}": self._windows(corpus).dropped}

    def _blank_encoder(self) -> None:
        config = transformers.AutoConfig.for_model(**json.loads(self.features.arrays["config"].tobytes()))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # one for all seeds, so that they can share its vectors
            self.encoder = transformers.AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)

    def _windows(self, corpus: Corpus) -> Windows:
        pieces, counts, dropped, texts = [], [], 0, corpus.notes["text"]
        positions = getattr(self.encoder.config, "max_position_embeddings", -1)  # -1 where there is no limit
        window = min(self.settings.window, positions - 2) if positions > 0 else self.settings.window
        for stay in range(len(corpus)):
            text = "\n".join(texts[corpus.stay_offsets[stay] : corpus.stay_offsets[stay + 1]].to_pylist())
            whole = self.tokeniser.encode(text, add_special_tokens=False)
            size, cap = window - self.tokeniser.num_special_tokens_to_add(False), self.settings.pieces_per_stay
            dropped += max(len(whole) - cap, 0)
            marked = self.tokeniser.post_process(whole)
            ids, real = np.array(marked.ids, np.int32), np.flatnonzero([s is not None for s in marked.sequence_ids])
            first, end = (real[0], real[-1] + 1) if len(real) else (0, 0)
            body = ids[first:end][:cap]
            starts = range(0, max(len(body), 1), size)
            pieces += [np.concatenate([ids[:first], body[start : start + size], ids[end:]]) for start in starts]
            counts.append(len(starts))
        return Windows(pieces, offsets_of(np.array(counts)), dropped)

    def _stay_vectors(self, windows: Windows, rows: np.ndarray) -> Tensor:
        """The mean state over all of each stay's pieces, [rows, width]."""
        chosen, offsets = ranges(windows.offsets, rows)
        lengths = np.array([len(windows.pieces[i]) for i in chosen])
        order, stays = np.argsort(lengths, kind="stable"), owners_of(offsets)
        at_once = _PIECES_AT_ONCE if self.device.type == "cpu" else _PIECES_ON_A_GPU
        sums, size = torch.zeros(len(rows), self.width, device=self.device), -(-at_once // lengths.max())
        for group in np.split(order, range(size, len(order), size)):
            pieces = [windows.pieces[i] for i in chosen[group]]
            # Recomputed in the backward pass, so that memory does not grow with the length of the stays.
            states = checkpoint(self._sums, pieces, use_reentrant=False) if self.tuned else self._sums(pieces)
            sums.index_add_(0, self.tensor(stays[group]), states)
        return sums / self.tensor(np.bincount(stays, lengths).astype(np.float32))[:, None]

    def _sums(self, pieces: Sequence[np.ndarray]) -> Tensor:
        lengths = np.array([len(own) for own in pieces])
        real = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(real.shape, self.encoder.config.pad_token_id or 0, np.int64)
        ids[real] = np.concatenate(pieces)
        mask = self.tensor(real.astype(np.int64))
        halved = self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast("cuda", torch.bfloat16) if halved else nullcontext():  # The weights stay in float32.
            states = self.encoder(input_ids=self.tensor(ids), attention_mask=mask)[0]
        return (states.float() * mask[..., None]).sum(dim=1)
