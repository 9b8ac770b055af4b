import dataclasses
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.events import Events


def spelled(corpus):
    notes = [[corpus.words[i] for i in note] for note in np.split(corpus.tokens, corpus.note_offsets[1:-1])]
    return [notes[start:end] for start, end in zip(corpus.stay_offsets, corpus.stay_offsets[1:], strict=False)]


def test_take_keeps_each_stays_notes_and_events(written):
    corpus = written(["a b", "c"], ["d"], ["e f g", "a"])
    corpus = dataclasses.replace(corpus, events=Events.of([(0, "x", 1)], [(0, "y", 2)], [(0, "z", 3)]))
    taken = corpus.take([2, 0])
    assert spelled(taken) == [[["e", "f", "g"], ["a"]], [["a", "b"], ["c"]]]
    assert taken.notes["note_id"].to_pylist() == ["2-0", "2-1", "0-0", "0-1"]
    assert taken.stays["words"].to_pylist() == [4, 3]
    assert taken.events.values.tolist() == [3, 1]
    assert spelled(corpus.take(np.array([False, True, False]))) == [[["d"]]]
    assert len(corpus.take([])) == len(corpus.take([]).digests()) == 0


def test_shards_concatenate_to_the_whole(written):
    stays = [["a b", "c"], ["d c"], ["e b", "a"]]
    joined = Corpus.concatenate([written(stays[0]), written(*stays[1:])])
    assert spelled(joined) == spelled(written(*stays))
    assert sorted(joined.words) == list("abcde")


def test_tables_hold_the_whole_corpus(ward):
    corpus = ward().take([5, 3, 9])
    again = Corpus.from_tables(corpus.to_tables())
    assert spelled(again) == spelled(corpus)
    assert again.notes == corpus.notes
    assert again.stays == corpus.stays


def test_digests_depend_on_words_and_their_order_alone(written):
    first, swapped, same = written(["a b", "c"], ["b a", "c"], [("ECG", "A, b. C")]).digests()
    assert first == same == written(["z c"], ["a b", "c"]).digests()[1]
    assert first != swapped


def test_unsorted_notes_are_refused():
    notes = {"stay_id": ["b", "a"], "note_id": ["1", "2"], "category": ["x"] * 2, "hours": [0, 0], "text": ["t"] * 2}
    with pytest.raises(ValueError, match="sorted"):
        Corpus.from_notes(pa.table({"stay_id": ["a", "b"]}), pa.table(notes))


def test_settings_and_corpus_import_nothing_heavy():
    program = (
        "import sys, clinray.risk.settings; assert 'numpy' not in sys.modules;"
        "import clinray.risk.learning, clinray.risk.evaluation.metrics;"
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
