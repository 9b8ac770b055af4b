import re

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinray.text.segment.tokens import normalise, tokenize


def words(text):
    tokens = tokenize([text])
    return [tokens.words[i] for i in tokens.ids]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("B12 500mg, 1,200. 0.5.", ["b12", "500", "mg", "1,200", "0.5"]),
        ("Dr. [**Läst\nName 4**] saw ___ today", ["dr", "saw", "today"]),
        ("[** open and [**shut**] end", ["open", "and", "end"]),
        ("[** " + "kept " * 40 + "**]", ["kept"] * 40),
        ("STRASSE Straße ﬁbrosis ÉTÉ e\u0301te\u0301", ["strasse", "strasse", "fibrosis", "été", "été"]),
        ("肺炎 हिन्दी 😀ok", ["肺", "炎", "हिन्दी", "ok"]),
        ("a\ud800b", ["a", "b"]),
        (" .,[* ", []),
    ],
)
def test_known_tokens(text, expected):
    assert words(text) == expected


@settings(deadline=None)
@given(st.lists(st.text() | st.text("aÉé1.,[*] 肺\n"), max_size=6))
def test_offsets_give_back_each_word(texts):
    tokens = tokenize(texts)
    assert len(set(tokens.words)) == len(tokens.words)
    for i, text in enumerate(texts):
        previous = 0
        for t in range(tokens.offsets[i], tokens.offsets[i + 1]):
            assert previous <= tokens.starts[t] < tokens.ends[t] <= len(text)
            assert normalise(text[tokens.starts[t] : tokens.ends[t]]) == tokens.words[tokens.ids[t]]
            previous = tokens.ends[t]


@settings(deadline=None)
@given(st.text("abC019., -\n", max_size=400))
def test_ascii_agrees_with_a_regular_expression(text):
    assert words(text) == re.findall(r"[a-z][a-z\d]*|\d+(?:[.,]\d+)*", text.lower())


def test_arrow_slices_chunks_and_nulls():
    chunked = pa.chunked_array([["skip", "é one"], [None, "two one"]])[1:]
    for array in (chunked, pa.array(["skip", "é one", "", "two one"], pa.large_string())[1:]):
        tokens = tokenize(array)
        assert (tokens.words, tokens.ids.tolist()) == (["é", "one", "two"], [0, 1, 2, 1])
        assert (tokens.starts.tolist(), tokens.offsets.tolist()) == ([0, 2, 0, 4], [0, 2, 2, 4])
    assert tokenize(chunked[:0]).offsets.tolist() == [0]


def test_the_vocabulary_survives_growing():
    tokens = tokenize([f"w{i} w{i // 2}" for i in range(5000)])
    assert tokens.ids.tolist() == [j for i in range(5000) for j in (i, i // 2)]
