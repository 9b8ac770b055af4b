"""A user's own model, for `compare`."""

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline


def naive_bayes():
    return make_pipeline(CountVectorizer(), MultinomialNB())
