import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def texts(corpus):
    notes = corpus.notes["text"].to_pylist()
    return [
        " ".join(notes[start:end]) for start, end in zip(corpus.stay_offsets, corpus.stay_offsets[1:], strict=False)
    ]


def test_probabilities_equal_scikit_learns_pipeline(trained, ward):
    train, test = ward(70), ward(20, seed=2)
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True, token_pattern=r"\S+"), LogisticRegression(C=3))
    expected = peer.fit(texts(train), train.stays["label"].to_numpy()).predict_proba(texts(test))
    np.testing.assert_allclose(trained("tfidf", min_count=1, strength=3).probabilities(test), expected, atol=1e-3)


def test_a_class_without_training_stays_is_not_predicted(trained, ward):
    model = trained("tfidf", classes=("a", "b", "c"), stays=ward(40, classes=("a", "c")))
    assert model.probabilities(ward(9, seed=2))[:, 1].max() < 1e-6
