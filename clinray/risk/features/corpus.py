"""Stays as ordered tokens in flat arrays: all that a model reads, and nothing that depends on a split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from clinray.records.columns import with_column
from clinray.records.schema import TIME, UNCATEGORISED
from clinray.risk.features.events import Events
from clinray.risk.features.runs import offsets_of, ranges
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.segment.tokens import Tokens, tokenize


@dataclass(frozen=True)
class Corpus:
    """S stays, with N notes in order of time, with T tokens. Arrays may be read-only."""

    stays: pa.Table  # the cohort's columns, plus the counts `notes` and `words`
    notes: pa.Table  # note_id, category, hours, and time and text if the text was kept
    words: list[str]  # distinct, in no set order; some may be unused
    tokens: np.ndarray  # int32[T], into words
    note_offsets: np.ndarray  # int64[N + 1], into tokens
    stay_offsets: np.ndarray  # int64[S + 1], into notes
    events: Events | None = None
    absent: np.ndarray | None = None  # bool[T]: denied, over, or said of someone else; None if context was not read
    lexicon: Lexicon | None = None  # by which it was read
    covariates: tuple[str, ...] = ()  # the columns of stays that are inputs

    @classmethod
    def from_notes(cls, stays: pa.Table, notes: pa.Table, keep_text: bool = False) -> Self:
        """Tokenise `notes` (stay_id, note_id, category, hours, text), sorted in the order of `stays`, then by time.

        >>> notes = {"stay_id": ["a", "a"], "note_id": ["1", "2"], "category": ["ECG", None], "hours": [1.0, None]}
        >>> corpus = Corpus.from_notes(pa.table({"stay_id": ["a"]}), pa.table(notes | {"text": ["Paced", "not paced"]}))
        >>> corpus.tokens.tolist(), corpus.note_offsets.tolist(), corpus.stays.to_pylist()
        ([0, 1, 0], [0, 1, 3], [{'stay_id': 'a', 'notes': 2, 'words': 3}])
        """
        return cls.from_tokens(stays, notes, tokenize(notes["text"]), keep_text)

    @classmethod
    def from_tokens(cls, stays: pa.Table, notes: pa.Table, tokens: Tokens, keep_text: bool = False) -> Self:
        owners = pc.index_in(notes["stay_id"], stays["stay_id"]).fill_null(-1).to_numpy()
        if (np.diff(owners, prepend=0) < 0).any():
            raise ValueError("notes must belong to the stays, and be sorted in their order")
        stay_offsets = offsets_of(np.bincount(owners, minlength=len(stays)))
        for name, offsets in {"notes": stay_offsets, "words": tokens.offsets[stay_offsets]}.items():
            stays = with_column(stays, name, pa.array(np.diff(offsets)))
        kept = {
            "note_id": notes["note_id"].cast(pa.string()),
            "category": notes["category"].cast(pa.string()).fill_null(UNCATEGORISED),
            "hours": notes["hours"].cast(pa.float64()),
        }
        if keep_text:
            kept["time"] = notes["time"].cast(TIME) if "time" in notes.column_names else pa.nulls(len(notes), TIME)
            kept["text"] = notes["text"].cast(pa.large_string())
        return cls(stays, pa.table(kept), tokens.words, tokens.ids, tokens.offsets, stay_offsets)

    @classmethod
    def concatenate(cls, shards: Sequence["Corpus"]) -> Self:
        """The shards' stays in order, over one list of words."""
        numbers: dict[str, int] = {}
        note_offsets = offsets_of(np.concatenate([np.diff(shard.note_offsets) for shard in shards]))
        tokens, at = np.empty(note_offsets[-1], np.int32), 0
        for shard in shards:
            renumber = np.array([numbers.setdefault(word, len(numbers)) for word in shard.words], np.int32)
            tokens[at : at + len(shard.tokens)] = renumber[shard.tokens]
            at += len(shard.tokens)
        events = [shard.events for shard in shards if shard.events is not None]
        absent = [shard.absent for shard in shards if shard.absent is not None]
        return cls(
            pa.concat_tables([shard.stays for shard in shards], promote_options="default").combine_chunks(),
            pa.concat_tables([shard.notes for shard in shards]).combine_chunks(),
            list(numbers),
            tokens,
            note_offsets,
            offsets_of(np.concatenate([np.diff(shard.stay_offsets) for shard in shards])),
            Events.concatenate(events) if events else None,
            np.concatenate(absent) if absent else None,
            shards[0].lexicon,
            shards[0].covariates,
        )

    @classmethod
    def from_tables(cls, tables: Mapping[str, pa.Table]) -> Self:
        """The inverse of `to_tables`."""
        lists = tables["notes"]["tokens"].combine_chunks()
        return cls(
            tables["stays"],
            tables["notes"].drop_columns("tokens"),
            tables["words"]["word"].to_pylist(),
            lists.flatten().to_numpy(),
            offsets_of(lists.value_lengths().to_numpy()),
            offsets_of(tables["stays"]["notes"].to_numpy()),
            absent=tables["absent"]["absent"].to_numpy() if "absent" in tables else None,
        )

    def to_tables(self) -> dict[str, pa.Table]:
        """`stays`, `notes` (with their tokens), `words`, and `absent` if context was read."""
        tables = {
            "stays": self.stays,
            "notes": self.notes.append_column("tokens", self._token_lists()),
            "words": pa.table({"word": pa.array(self.words, pa.large_string())}),
        }
        return tables if self.absent is None else tables | {"absent": pa.table({"absent": self.absent})}

    def __len__(self) -> int:
        return len(self.stays)

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        """The stays at these positions, or where this mask is true."""
        rows = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else np.asarray(rows, np.int64)
        notes, stay_offsets = ranges(self.stay_offsets, rows)
        stays, events = self.stays.take(rows), self.events and self.events.take(rows)
        return replace(self.with_notes(notes), stays=stays, stay_offsets=stay_offsets, events=events)

    def with_notes(self, notes: np.ndarray) -> Self:
        """With these notes and their tokens. The caller says whose they are."""
        lists = self._token_lists().take(notes)
        absent = self.absent
        if absent is not None:
            absent = pa.LargeListArray.from_arrays(self.note_offsets, absent.view(np.uint8)).take(notes).values
            absent = absent.to_numpy().view(bool)
        tokens, offsets = lists.values.to_numpy(), lists.offsets.to_numpy()
        return replace(self, notes=self.notes.take(notes), tokens=tokens, note_offsets=offsets, absent=absent)

    @property
    def has_numbers(self) -> bool:
        return self.events is not None or bool(self.covariates)

    def without_numbers(self) -> Self:
        return replace(self, events=None, covariates=())

    def without_unused_words(self) -> Self:
        """For a few stays taken from many, since a model looks up every one of `words`."""
        used, tokens = np.unique(self.tokens, return_inverse=True)
        return replace(self, words=[self.words[word] for word in used.tolist()], tokens=tokens.astype(np.int32))

    def digests(self) -> np.ndarray:
        """A hash of each stay's words in order, uint64[S], whatever its ids, times and word numbering."""
        hashes = np.array([xxhash.xxh3_64_intdigest(word.encode()) for word in self.words], np.uint64)
        stays = np.split(self.tokens, self.token_offsets[1:-1])[: len(self)]
        return np.array([xxhash.xxh3_64_intdigest(hashes[tokens].data) for tokens in stays], np.uint64)

    @property
    def token_offsets(self) -> np.ndarray:
        """Where each stay's tokens begin, int64[S + 1]."""
        return self.note_offsets[self.stay_offsets]

    @property
    def hours(self) -> np.ndarray:
        """Each note's hours since its stay's start, float64[N]; 0 where unknown."""
        return np.nan_to_num(self.notes["hours"].to_numpy())

    def word_counts(self) -> np.ndarray:
        """How often each of `words` occurs, int64[words]."""
        counts = np.zeros(len(self.words), np.int64)
        np.add.at(counts, self.tokens, 1)  # bincount would first copy the tokens to int64
        return counts

    def _token_lists(self) -> pa.LargeListArray:
        return pa.LargeListArray.from_arrays(self.note_offsets, self.tokens)
