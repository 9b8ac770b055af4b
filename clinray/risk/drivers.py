"""What drives a model overall: each word's and value's mean weight in the stays that have it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.model import Model
from clinray.risk.models.scorer import Parts
from clinray.risk.outcomes.outcome import Slopes
from clinray.risk.value_evidence import Values

TALLY = pa.schema(
    {"label": pa.string(), "is_word": pa.bool_(), "name": pa.string(), "stays": pa.int64(), "weight": pa.float64()}
)
_FEWEST_STAYS, _RAREST = 5, 0.01
_MOST, _MOST_OF_A_LABEL, _MOST_LABELS = 15, 5, 20


def tally_drivers(model: Model, corpus: Corpus, slopes: Slopes, parts: Parts) -> pa.Table:
    """Sums that add up over shards. Among several classes or labels, a stay counts for its likeliest."""
    likeliest = np.take_along_axis(slopes.columns, slopes.values.argmax(axis=1)[:, None], axis=1)[:, 0]
    classes = model.outcome.facts().get("classes")
    labels = pa.array(classes).cast(pa.string()) if classes and model.outcome.outputs > 1 else pa.array([""])
    stays, terms = (
        owners_of(corpus.token_offsets),
        2 * corpus.tokens.astype(np.int64) + (0 if corpus.absent is None else corpus.absent),
    )
    words = _summed(pa.table({"label": likeliest[stays], "stay": stays, "name": terms, "weight": parts.tokens}))
    named = pa.array(corpus.words, pa.string()).take(words["name"].to_numpy() // 2)
    tables = {
        True: words.set_column(
            1,
            "name",
            pc.if_else(words["name"].to_numpy() % 2 > 0, pc.binary_join_element_wise(named, "(absent)", " "), named),
        )
    }
    if (numbers := model.scorer.numbers) and parts.numbers is not None:
        found = Values(numbers, corpus)
        stays = np.arange(len(corpus)).repeat((weights := found.totals(parts.numbers)).shape[1])
        tables[False] = _summed(
            pa.table({"label": likeliest[stays], "stay": stays, "name": found.levels(), "weight": weights.ravel()})
        )
    each = (
        [labels.take(own["label"]), pa.repeat(is_word, len(own)), *own.columns[1:]] for is_word, own in tables.items()
    )
    return pa.concat_tables(pa.table(columns, schema=TALLY) for columns in each)


def _summed(rows: pa.Table) -> pa.Table:
    by_stay = rows.group_by(["label", "name", "stay"], use_threads=False).aggregate([("weight", "sum")])
    return by_stay.group_by(["label", "name"], use_threads=False).aggregate([([], "count_all"), ("weight_sum", "sum")])


def strongest_drivers(tallies: Iterable[pa.Table], stays: int) -> list[dict[str, Any]]:
    """Of those that five stays and one in a hundred have: words and then values, by falling weight."""
    sums = pa.concat_tables([TALLY.empty_table(), *tallies]).group_by(TALLY.names[:3], use_threads=False)
    rows = sums.aggregate([("stays", "sum"), ("weight", "sum")]).rename_columns(TALLY.names)
    rows = rows.filter((pc.field("stays") >= max(_FEWEST_STAYS, _RAREST * stays)) & (pc.field("weight") != 0))
    rows = rows.set_column(4, "weight", pc.divide(rows["weight"], rows["stays"])).sort_by(
        [("weight", "descending"), ("name", "ascending")]
    )
    commonest = (
        rows.group_by("label")
        .aggregate([("stays", "max")])
        .sort_by([("stays_max", "descending"), ("label", "ascending")])
    )
    found = []
    for label in commonest["label"].to_pylist()[:_MOST_LABELS]:
        for is_word in (True, False):
            own = rows.filter((pc.field("label") == label) & (pc.field("is_word") == is_word))
            found += own.filter(pc.field("weight") > 0)[: _MOST_OF_A_LABEL if label else _MOST].to_pylist()
            found += [] if label else own.filter(pc.field("weight") < 0).to_pylist()[-_MOST:]
    return found
