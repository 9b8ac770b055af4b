"""Runs of three to five characters within words, which survive typing errors, OCR and inflection.

A stay's runs are those of its words, so its row is kept as a product: stays by words, times words by runs. That is a
tenth of the size, and gives each word its part in a prediction.
"""

import numpy as np
from scipy import sparse

from clinray.risk.features.sparse import View, places_among

_LENGTHS = (3, 4, 5)
_LONGEST_WORD, _MOST_RUNS, _AT_ONCE = 40, 200_000, 2000
_ODD = np.uint64(0x9E3779B97F4A7C15)


def fit_runs(words: list[str], counts: sparse.csr_array) -> dict[str, np.ndarray]:
    """The hashes of the runs that about two stays or more have, and their IDF. `counts` is [stays, words]."""
    stays, having = counts.shape[0], np.bincount(counts.indices, minlength=len(words))
    used = np.flatnonzero(having)
    owners, hashes = _runs([words[word] for word in used.tolist()])
    distinct, places = np.unique(hashes, return_inverse=True)
    # As if words fell independently, which needs no pass over the stays.
    lacking = np.bincount(places, np.log1p(-having[used][owners] / (stays + 1)), len(distinct))
    expected = np.round(-np.expm1(lacking) * (stays + 1), 6)
    kept = np.sort(np.argsort(-expected, kind="stable")[: min(np.count_nonzero(expected > 1.5), _MOST_RUNS)])
    return {
        "runs": distinct[kept].view(np.int64),
        "runs.idf": np.asarray(1 + np.log((1 + stays) / (1 + expected[kept])), np.float32),
    }


def character_view(arrays: dict[str, np.ndarray], words: list[str], counts: sparse.csr_array) -> View:
    """TF-IDF over the runs, with rows of unit length. A word counts 1 + ln count, even one that training never saw."""
    used = np.flatnonzero(np.bincount(counts.indices, minlength=len(words)))
    owners, hashes = _runs([words[word] for word in used.tolist()])
    runs = places_among(arrays["runs"].view(np.uint64), hashes)
    entries = (
        arrays["runs.idf"][runs[runs >= 0]],
        (np.asarray(used[owners[runs >= 0]], np.int32), np.asarray(runs[runs >= 0], np.int32)),
    )
    spelling = sparse.csr_array(entries, shape=(len(words), len(arrays["runs"])))
    rows = sparse.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)
    blocks = (rows[first : first + _AT_ONCE] @ spelling for first in range(0, rows.shape[0], _AT_ONCE))
    squares = [
        sparse.csr_array((own.data.astype(np.float64) ** 2, own.indices, own.indptr), own.shape).sum(axis=1)
        for own in blocks
    ]
    rows.data /= np.repeat(np.sqrt(np.concatenate(squares), dtype=np.float32).clip(1e-12), np.diff(rows.indptr))
    return View(rows, spelling)


def _runs(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each run's word and hash. A space stands before and after the word.

    >>> _runs(["ab", "x"])[0].tolist()
    [0, 0, 1, 0]
    """
    padded = [f" {word[:_LONGEST_WORD]} " for word in words]
    codes = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
    word_of = np.repeat(np.arange(len(words)), np.fromiter(map(len, padded), np.int64, len(padded)))
    hashes, owners, found = codes, [], []
    for length in range(2, max(_LENGTHS) + 1):
        hashes = hashes[:-1] * _ODD + codes[length - 1 :]  # It wraps around, as it should.
        if length in _LENGTHS:
            within = word_of[: len(hashes)] == word_of[length - 1 :]
            owners.append(word_of[: len(hashes)][within])
            found.append(hashes[within])
    return np.concatenate(owners), np.concatenate(found)
