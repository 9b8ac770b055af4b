"""Columns of stays as inputs. Those that hold the outcome, or are known only afterwards, are refused."""

from collections import Counter
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, with_column
from clinray.records.files import values
from clinray.records.schema import LEFT_OUT, STAYS
from clinray.risk.tasks.question import Question

_NEARLY_ALL, _MANY = 0.8, 10


def with_covariates(
    stays: pa.Table, question: Question, hindsight: Collection[str], left_out: Counter[str], training: bool
) -> pa.Table:
    """`hindsight` names the source's columns that are filled in after the stay."""
    outcome = {"label", "end", "death_time", *question.definition.columns}
    hindsight = () if question.after_stay else (*hindsight, "transferred")
    unfit = (
        {*STAYS.names, *outcome, *hindsight, LEFT_OUT} - {"age"} - ({"transferred"} if question.after_stay else set())
    )
    for name in question.covariates:
        if name in outcome or name in hindsight:
            raise InputError(
                f"{name} is not known at the prediction time, so it cannot be an input; take it out of --covariates"
            )
        if name in unfit:
            raise InputError(
                f"{name} says nothing of the patient, so it cannot be an input; take it out of --covariates"
            )
        if name not in stays.column_names or ((training or name in STAYS.names) and not has_any(stays, name)):
            others = [own for own in stays.column_names if own not in unfit and has_any(stays, own)]
            raise InputError(
                f"no stay has the covariate {name}; add that column, or map yours with --column {name}=NAME "
                f"(stays have {', '.join(others) or 'no further columns'})"
            )
        if stays[name].type == pa.string():
            stays = with_column(stays, name, _as_numbers_if_most_are(stays[name].combine_chunks(), name, left_out))
    return stays


def _as_numbers_if_most_are(cells: pa.Array, name: str, left_out: Counter[str]) -> pa.Array:
    """A few cells such as `unknown` or `<5` would otherwise turn a measurement into hundreds of names."""
    numbers = values.map_distinct(
        cells, lambda cell: values.number((values.measurement(cell) or [""])[0]), pa.float64()
    )
    given, read = len(cells) - cells.null_count, len(cells) - numbers.null_count
    if (
        read < _NEARLY_ALL * given
        or pc.count_distinct(numbers).as_py() < _MANY
        or read == given == pc.sum(pc.utf8_is_digit(cells)).as_py()
    ):
        return cells
    left_out[f"Values of {name} that are not numbers"] = given - read
    return numbers
