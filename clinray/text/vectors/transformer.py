"""Word vectors in context, from any sentence-transformers or Hugging Face model: its word pieces, averaged per word."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from clinray.text.vectors import hub
from clinray.text.vectors.encoders import Sentence, unit

_PIECES_PER_BATCH = {"cpu": 1024, "cuda": 32768}
_LONGEST = 512  # pieces; a longer sentence is read in several windows
_SURROGATE = re.compile("[\ud800-\udfff]")


class Transformer:
    def __init__(self, name: str, gpu: bool) -> None:
        import torch

        self.device = "cuda" if gpu and torch.cuda.is_available() else "cpu"
        model, self.tokenizer = hub.load_model(name), hub.load_tokenizer(name)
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
