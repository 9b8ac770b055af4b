import os
import pickle
import subprocess
import sys

import numpy as np

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features, fit_word_vectors
from clinray.risk.learning import feature_key
from clinray.risk.models.tm_hgnn.hypergraph import Hypergraphs, words_past_cap


def test_vocabulary_is_by_frequency_then_spelling(written):
    features = Features.count(written(["b a c c c", ("ECG ", "b a d")], [("ecg", "e"), ("ECG ", "e e e")]), min_count=2)
    assert features.words == ["e", "c", "a", "b"]
    assert features.categories == ["ECG", "Nursing"]
    assert features.note_categories(written([(" E C G", "x"), ("Echo", "x"), "x"])).tolist() == [0, 2, 1]


def test_words_of_stays_left_out_are_not_in_the_vocabulary(written):
    assert Features.count(written(["seen"], ["unseen"]).take([0]), min_count=1).words == ["seen"]


def test_a_note_has_a_node_for_each_of_its_first_distinct_known_words(written):
    features = Features(["the", "a", "b", "c"], ["Nursing"])
    corpus = written(["the c rare c b a", "the"], ["a a"])
    graphs = Hypergraphs.build(corpus, features, skip_commonest=1, words_per_note=2)
    assert graphs.words.tolist() == [3, 2, 1]
    assert graphs.note_offsets.tolist() == [0, 2, 2, 3]
    assert list(words_past_cap(corpus, features, 1, 2).values()) == [1]


def test_word_vectors_depend_on_neither_process_nor_sharding(ward, small, tmp_path):
    settings, corpus = small("tm-hgnn"), ward()
    # This shard brings the words in another order, and is then left out.
    renumbered = Corpus.concatenate([ward(9, seed=4), corpus]).take(np.arange(9, 9 + len(corpus)))
    (tmp_path / "job").write_bytes(pickle.dumps((settings, renumbered, 3)))
    program = (
        "import pickle, numpy; from clinray.risk.features import fit_word_vectors;"
        "numpy.save('vectors', fit_word_vectors(*pickle.load(open('job', 'rb'))).arrays['vectors'])"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    vectors = fit_word_vectors(settings, corpus, 3).arrays["vectors"]
    assert np.array_equal(vectors, np.load(tmp_path / "vectors.npy"))
    assert not np.allclose(vectors, fit_word_vectors(settings, corpus, 4).arrays["vectors"])


def test_features_are_shared_until_a_setting_that_they_read_changes(small):
    key = feature_key("tm-hgnn", small("tm-hgnn"))
    assert key == feature_key("t-hgnn", small("t-hgnn", hidden=32, learning_rate=0.01))
    assert key != feature_key("tm-hgnn", small("tm-hgnn", min_count=3))
    assert key != feature_key("tfidf", small("tfidf"))
