import gzip
import pickle

import numpy as np
import pytest

from clinray.errors import InputError
from clinray.provenance.evaluation.similarity import bert_scores
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose
from clinray.text.vectors.encoders import Embeddings
from clinray.text.vectors.loading import load_encoder
from clinray.text.vectors.word_vectors import train_word2vec


def embed(encoder, text):
    prose = read_prose([text], headings())
    return np.concatenate(Embeddings(encoder).of(prose, prose.sentences_in(0))).astype(float)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", b"Fever 3 4\ncough 0 2\n"),
        ("word2vec.vec.gz", gzip.compress(b"2 2\nfever 3 4\ncough 0 2\n", mtime=0)),
        ("word2vec.bin", b"2 2\nfever " + np.float32([3, 4]).tobytes() + b"cough " + np.float32([0, 2]).tobytes()),
    ],
    ids=["glove", "gzipped", "binary"],
)
def test_files_of_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = embed(load_encoder(str(tmp_path / name)), "FEVER cough unheard unheard")
    np.testing.assert_allclose(vectors[:2], [[0.6, 0.8], [0, 1]], atol=1e-3)
    assert vectors[2] @ vectors[3] == pytest.approx(1, abs=1e-2)


def test_what_is_not_an_encoder_is_refused(tmp_path):
    (tmp_path / "vectors.kv").write_bytes(pickle.dumps({"fever": [1, 2]}))
    for path, cause in (("vectors.kv", "format"), ("", "safetensors"), ("missing.txt", "does not exist")):
        with pytest.raises(InputError, match=cause):
            load_encoder(str(tmp_path / path))


def test_the_seed_fixes_word2vec():
    texts = ["fever and cough with chills", "no fever or chills today"] * 200
    first, again, other = (embed(train_word2vec(texts, seed), "fever chills") for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_transformer_averages_pieces_and_reads_long_sentences_whole(tiny_bert):
    import torch

    encoder = load_encoder(tiny_bert)
    with torch.inference_mode():
        pieces = encoder.model(**encoder.tokenizer("ab c", return_tensors="pt")).last_hidden_state[0].numpy()
    expected = np.stack([pieces[1:3].mean(0), pieces[3]])
    np.testing.assert_allclose(embed(encoder, "ab c"), expected / np.linalg.norm(expected, axis=1)[:, None], atol=2e-3)
    np.testing.assert_allclose(np.linalg.norm(embed(encoder, "fever " * 140), axis=1), np.ones(140), atol=2e-3)


def test_bertscore_is_100_only_for_the_same_text(tiny_bert):
    same, other = bert_scores([("no pain", "no pain"), ("fever " * 50, "cough")], tiny_bert, gpu=False)
    assert same == pytest.approx(100, abs=0.01)
    assert other < 99
